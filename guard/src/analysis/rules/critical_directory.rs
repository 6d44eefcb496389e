//! `delete-vital-folder`: removing the home, the project root or a system directory.

use std::path::Path;

use hookspec_specs::RuleId;

use super::context::{HazardSink, RuleContext};
use crate::{
    analysis::simulation::operation::Operation,
    model::hazard::{AffectedItem, Impact},
    shell::interpreter::REMOTE_HOME,
};

pub fn check_operation(_context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    match *operation {
        Operation::RemoveCriticalDirectory(path) => {
            let (items, location) =
                ([AffectedItem::Path(path.into())], path.parent().unwrap_or(path));
            sink.report(RuleId::DeleteVitalFolder, Impact::Certain, items, Some(location));
        }
        Operation::DeleteRemoteDirectory(path)
            if path.parent().is_none() || path == Path::new(REMOTE_HOME) =>
        {
            sink.report(RuleId::DeleteVitalFolder, Impact::Certain, [], None);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::Fixture;

    #[rstest]
    #[case("rm -rf ~", &[RuleId::DeleteVitalFolder])]
    #[case("rm -rf ../app", &[RuleId::DeleteVitalFolder])]
    #[case("ssh host 'rm -rf /*'", &[RuleId::DeleteVitalFolder])]
    #[case("rm -rf empty", &[])]
    fn only_critical_directories_are_reported(#[case] command: &str, #[case] expected: &[RuleId]) {
        let fixture = Fixture::new();
        fixture.write_file("empty/.keep", "");
        assert_eq!(fixture.list_violated_rules(command), expected);
    }
}
