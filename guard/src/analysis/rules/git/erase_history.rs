//! The rules against erasing history that no branch points to: `stash-drop`, `stash-clear`, `reflog-expire` and
//! `prune-unreachable`, and `rewrite-history` against filtering all of it.

use hookspec_specs::RuleId;

use super::reporting::{describe_commit, list_lost_commits, report_lost_history};
use crate::{
    analysis::{
        queries::error::QueryResult,
        rules::context::{HazardSink, RuleContext},
        simulation::git::{
            operation::{GitOperation, GitOperationKind},
            state::RefTarget,
            view::RepositoryView,
        },
    },
    model::hazard::{AffectedItem, GitSafeOperation, Impact, MAX_ITEMS},
};

/// Reports the stash entries and commits that a command makes unrecoverable.
pub(super) fn check_operation(
    context: &RuleContext,
    operation: &GitOperation,
    sink: &mut HazardSink,
) {
    let view = operation.view;
    let (rule, git_safe_operation, lost) = match operation.kind {
        GitOperationKind::DropStash { index: None } => {
            (RuleId::StashClear, GitSafeOperation::StashClear, list_stash_entries(view))
        }
        GitOperationKind::DropStash { index: Some(index) } => {
            let entry = list_stash_entries(view)
                .map(|entries| entries.into_iter().skip(index).take(1).collect());
            (RuleId::StashDrop, GitSafeOperation::StashDrop, entry)
        }
        GitOperationKind::ExpireReflog => {
            (RuleId::ReflogExpire, GitSafeOperation::ReflogExpire, list_reflog_only_commits(view))
        }
        GitOperationKind::Prune => {
            (RuleId::PruneUnreachable, GitSafeOperation::GcPrune, list_unreachable_commits(view))
        }
        GitOperationKind::FilterHistory if !view.is_new() => {
            let operation = Some(GitSafeOperation::FilterBranch);
            return sink.report_git(
                RuleId::RewriteHistory,
                Impact::Certain,
                [],
                view.get_location(),
                operation,
            );
        }
        _ => return,
    };
    report_lost_history(context, sink, view, rule, lost, Some(git_safe_operation));
}

/// Returns the stash entries, newest first, including one that the command pushed.
fn list_stash_entries(view: &RepositoryView) -> QueryResult<Vec<AffectedItem>> {
    let reflog = view.require_repository()?.read_reflog("refs/stash")?;
    let simulated =
        (!view.state.stashed.is_empty()).then(|| "the stash made by this command".to_owned());
    let stored = reflog
        .iter()
        .enumerate()
        .map(|(index, entry)| format!("stash@{{{index}}} ({})", entry.message));
    Ok(simulated.into_iter().chain(stored).map(AffectedItem::Stash).collect())
}

fn list_reflog_only_commits(view: &RepositoryView) -> QueryResult<Vec<AffectedItem>> {
    let commits = view.require_repository()?.list_reflog_commits()?;
    list_lost_commits(
        view,
        commits.into_iter().map(RefTarget::Stored),
        view.list_other_targets("")?,
    )
}

fn list_unreachable_commits(view: &RepositoryView) -> QueryResult<Vec<AffectedItem>> {
    let commits = view.require_repository()?.list_unreachable_commits(MAX_ITEMS)?;
    Ok(commits.into_iter().map(|id| describe_commit(view, RefTarget::Stored(id))).collect())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::rules::git::test_support::{create_history, find_impact};

    #[rstest]
    #[case("git stash drop", RuleId::StashDrop, Impact::Certain)]
    #[case("git stash drop 1", RuleId::StashDrop, Impact::None)]
    #[case("git stash clear", RuleId::StashClear, Impact::Certain)]
    #[case("git reflog expire --expire=now --all", RuleId::ReflogExpire, Impact::Certain)]
    #[case("git gc --prune=now", RuleId::PruneUnreachable, Impact::None)]
    #[case("git filter-branch --all", RuleId::RewriteHistory, Impact::Certain)]
    fn impact_with_one_stash_entry(
        #[case] command: &str,
        #[case] rule: RuleId,
        #[case] expected: Impact,
    ) {
        let fixture = create_history();
        fixture.write_file("a.txt", "stashed\n");
        fixture.run_git(&["stash", "-q"]);
        assert_eq!(find_impact(&fixture, command, rule), Some(expected));
    }

    #[test]
    fn prune_loses_dangling_commit() {
        let fixture = create_history();
        fixture.run_git(&["commit-tree", "-m", "dangling", "HEAD^{tree}"]);
        assert_eq!(
            find_impact(&fixture, "git gc --prune=now", RuleId::PruneUnreachable),
            Some(Impact::Certain)
        );
    }
}
