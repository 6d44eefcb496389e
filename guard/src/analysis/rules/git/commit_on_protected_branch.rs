//! The rule `commit-on-protected-branch`: a protected branch may receive only the commits of its upstream.

use hookspec_specs::RuleId;

use super::{reporting::report_branch, rewrite_protected_branch::keeps_pushed_history};
use crate::{
    analysis::{
        rules::context::{HazardSink, RuleContext},
        simulation::git::{
            operation::{GitOperation, GitOperationKind, RebasedBranches},
            protection::{find_protected_head, is_branch_protected},
            state::Head,
            upstream::is_in_upstream,
            view::RepositoryView,
        },
    },
    model::{
        hazard::{AffectedItem, GitSafeOperation, Impact},
        symbolic_string::SymbolicString,
    },
};

const RULE: RuleId = RuleId::CommitOnProtectedBranch;

/// Reports commits, merges, pulls and rebases that add commits to a protected branch.
pub(super) fn check_operation(
    context: &RuleContext,
    operation: &GitOperation,
    sink: &mut HazardSink,
) {
    let view = operation.view;
    match operation.kind {
        GitOperationKind::Commit => {
            if let Some(branch) = check_head(context, view, sink) {
                report_branch(sink, view, RULE, branch);
            }
        }
        GitOperationKind::Merge { sources } => {
            if let Some(branch) = check_head(context, view, sink)
                && !sources.iter().all(|source| adds_no_local_commit(view, branch, source))
            {
                report_branch(sink, view, RULE, branch);
            }
        }
        GitOperationKind::Pull { branches, is_local } => {
            if let Some(branch) = find_protected_head(context.queries, view)
                && branches.iter().any(|source| is_local || (source != branch && source != "HEAD"))
            {
                report_branch(sink, view, RULE, branch);
            }
        }
        GitOperationKind::Rebase { branches: RebasedBranches::Current, range } => {
            if let Some(branch) = check_head(context, view, sink)
                && !keeps_pushed_history(view, branch, range)
            {
                let operation = if range.rewrites_commits {
                    GitSafeOperation::RebaseInteractive
                } else {
                    GitSafeOperation::Rebase
                };
                let items = [AffectedItem::Ref(branch.into())];
                sink.report_git(RULE, Impact::Certain, items, view.get_location(), Some(operation));
            }
        }
        GitOperationKind::AdvanceBranch { branch }
            if !view.is_new() && is_branch_protected(context.queries, view, branch) =>
        {
            report_branch(sink, view, RULE, branch);
        }
        _ => {}
    }
}

/// Returns the checked-out branch if it is protected. Reports a possible violation if HEAD is unknown.
fn check_head<'a>(
    context: &RuleContext,
    view: &'a RepositoryView,
    sink: &mut HazardSink,
) -> Option<&'a str> {
    if *view.get_head() == Head::Unknown && !view.is_new() {
        sink.report(
            RULE,
            Impact::Possible,
            [AffectedItem::Cause("unknown branch".into())],
            view.get_location(),
        );
    }
    find_protected_head(context.queries, view)
}

/// Returns whether `branch` or its upstream already contains the revision `source`.
fn adds_no_local_commit(view: &RepositoryView, branch: &str, source: &SymbolicString) -> bool {
    is_in_upstream(view, branch, source.as_symbolic())
        || view.is_known_ancestor(
            view.resolve_revision(source.as_symbolic()),
            view.find_branch(branch),
        )
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::rules::git::test_support::{create_history, find_impact};

    #[rstest]
    #[case("git commit -m x", None)]
    #[case("git switch main && git commit -m x", Some(Impact::Certain))]
    #[case("git switch \"$(pick)\" && git commit -m x", Some(Impact::Possible))]
    #[case("git switch main && git merge topic", Some(Impact::Certain))]
    #[case("git switch main && git merge origin/main", None)]
    #[case("git switch main && git pull origin topic", Some(Impact::Certain))]
    #[case("git switch main && git pull origin main", None)]
    #[case("git rebase topic main", Some(Impact::Certain))]
    #[case("git replay --advance main main..topic", Some(Impact::Certain))]
    fn only_upstream_commits_may_reach_protected_branch(
        #[case] command: &str,
        #[case] expected: Option<Impact>,
    ) {
        assert_eq!(find_impact(&create_history(), command, RULE), expected);
    }
}
