//! `recursive-delete`, `unresolved-command` and `mention-secret`, which only the strict profile enables by default.

use std::path::PathBuf;

use hookspec_specs::RuleId;

use super::context::{HazardSink, RuleContext};
use crate::{
    analysis::simulation::operation::Operation,
    model::hazard::Impact,
    shell::interpreter::{Invocation, SymbolicPath},
    support::files,
};

pub fn check_operation(context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    let rule = match *operation {
        Operation::Violate { rule: RuleId::RecursiveDelete, .. } => RuleId::RecursiveDelete,
        Operation::Unresolved => RuleId::UnresolvedCommand,
        Operation::Invoke(invocation) => return check_secret_mentions(context, invocation, sink),
        _ => return,
    };
    if context.is_rule_active(rule) {
        sink.report(rule, Impact::Certain, [], Some(&context.queries.request.cwd));
    }
}

fn check_secret_mentions(context: &RuleContext, invocation: &Invocation, sink: &mut HazardSink) {
    if !context.is_rule_active(RuleId::MentionSecret) {
        return;
    }
    let cwd = invocation.cwd.as_deref();
    let secret_files: Vec<PathBuf> = (invocation.args.iter())
        .filter_map(|argument| argument.as_literal()?.rsplit(['=', '@']).next())
        .filter_map(|value| Some(files::normalize_path(SymbolicPath::new(cwd, value).as_known()?)))
        .filter(|path| context.queries.is_secret_path(path))
        .collect();
    sink.report_files(RuleId::MentionSecret, &secret_files);
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::{Fixture, list_rules};

    #[test]
    fn unresolved_command_is_reported_only_if_the_rule_is_active() {
        let fixture = Fixture::new();
        let hazards = fixture.check_operation(check_operation, &Operation::Unresolved);
        assert_eq!(list_rules(&hazards), [RuleId::UnresolvedCommand]);
        assert_eq!(fixture.list_violated_rules("$(pick) --all"), []);
    }

    #[rstest]
    #[case("ls --file=.env", &[RuleId::MentionSecret])]
    #[case("rm -r node_modules", &[RuleId::RecursiveDelete])]
    #[case("ls .env.example", &[])]
    fn strict_profile_enables_the_rules(#[case] command: &str, #[case] expected: &[RuleId]) {
        let fixture = Fixture::new();
        fixture.write_file(".hookrail.toml", "profile = 'strict'\n");
        assert_eq!(fixture.list_violated_rules(command), expected);
    }
}
