//! `cannot-judge`: the analysis hit a limit or a syntax error.

use hookspec_specs::RuleId;

use super::context::{HazardSink, RuleContext};
use crate::{
    analysis::simulation::operation::Operation,
    model::hazard::{AffectedItem, Impact},
};

pub fn check_operation(_context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    if let Operation::AnalysisFailure(cause) = *operation {
        sink.report(
            RuleId::CannotJudge,
            Impact::Certain,
            [AffectedItem::Cause(cause.into())],
            None,
        );
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::Fixture;

    #[rstest]
    #[case("if rm -rf drafts", &[RuleId::CannotJudge])]
    #[case("if echo unfinished", &[])]
    fn syntax_error_is_reported_only_near_a_guarded_program(
        #[case] command: &str,
        #[case] expected: &[RuleId],
    ) {
        let fixture = Fixture::new();

        assert_eq!(fixture.list_violated_rules(command), expected);
    }
}
