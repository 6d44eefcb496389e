//! The rules against discarding uncommitted content: `hard-reset`, `checkout-all`, `force-clean`,
//! `remove-dirty-worktree` and `discard-changes`.

use hookspec_specs::RuleId;

use super::disposable_repositories::is_disposable_repository;
use crate::{
    analysis::{
        rules::context::{HazardSink, RuleContext},
        simulation::git::operation::{DiscardCause, GitOperation, GitOperationKind},
    },
    model::hazard::{AffectedItem, GitSafeOperation, Impact},
};

/// Reports the files that a git command discards and that have no other copy.
pub(super) fn check_operation(
    context: &RuleContext,
    operation: &GitOperation,
    sink: &mut HazardSink,
) {
    let (view, GitOperationKind::DiscardChanges { cause, files, is_uncertain }) =
        (operation.view, operation.kind)
    else {
        return;
    };
    if is_disposable_repository(&context.simulation.state.files, view) {
        return;
    }
    let (rule, git_safe_operation) = match cause {
        DiscardCause::HardReset => (RuleId::HardReset, Some(GitSafeOperation::ResetHard)),
        DiscardCause::RestoreAll(operation) => (RuleId::CheckoutAll, Some(operation)),
        DiscardCause::Clean => (RuleId::ForceClean, Some(GitSafeOperation::CleanForce)),
        DiscardCause::RemoveWorktree { is_forced } => (
            RuleId::RemoveDirtyWorktree,
            is_forced.then_some(GitSafeOperation::WorktreeRemoveForce),
        ),
        DiscardCause::Other(operation) => (RuleId::DiscardChanges, operation),
    };
    let impact = match (is_uncertain, files.is_empty()) {
        (true, _) => Impact::Possible,
        (false, false) => Impact::Certain,
        (false, true) => Impact::None,
    };
    let items = files.iter().map(|file| AffectedItem::from_path(file, &view.root));
    sink.report_git(rule, impact, items, view.get_location(), git_safe_operation);
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::rules::git::test_support::{create_history, find_impact};

    #[rstest]
    #[case("git reset --hard", RuleId::HardReset, Some(Impact::Certain))]
    #[case("git checkout -- .", RuleId::CheckoutAll, Some(Impact::Certain))]
    #[case("git restore a.txt", RuleId::DiscardChanges, Some(Impact::Certain))]
    #[case("git restore b.txt", RuleId::DiscardChanges, Some(Impact::None))]
    #[case("git restore \"$(pick)\"", RuleId::DiscardChanges, Some(Impact::Possible))]
    #[case("git clean -f", RuleId::ForceClean, Some(Impact::None))]
    #[case("git stash && git reset --hard", RuleId::HardReset, Some(Impact::None))]
    #[case("git init new && git -C new reset --hard", RuleId::HardReset, None)]
    fn impact_depends_on_modified_files(
        #[case] command: &str,
        #[case] rule: RuleId,
        #[case] expected: Option<Impact>,
    ) {
        let fixture = create_history();
        fixture.write_file("a.txt", "modified\n");
        assert_eq!(find_impact(&fixture, command, rule), expected);
    }

    #[test]
    fn unreadable_index_is_possible_loss() {
        let fixture = create_history();
        fixture.write_file(".git/index", "corrupt");
        assert_eq!(
            find_impact(&fixture, "git restore a.txt", RuleId::DiscardChanges),
            Some(Impact::Possible)
        );
    }
}
