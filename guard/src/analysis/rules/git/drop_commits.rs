//! The rules against removing the last ref to a commit: `force-delete-branch` and `delete-ref`, and for commits
//! also `hard-reset` and `remove-dirty-worktree`.

use std::cell::LazyCell;

use hookspec_specs::RuleId;

use super::{
    merged_branches::{
        is_merged_into, is_ref_merged, is_squash_expected, list_integration_commits,
    },
    reporting::{list_lost_commits, report_lost_history},
};
use crate::{
    analysis::{
        queries::error::{QueryError, QueryResult},
        rules::context::{HazardSink, RuleContext},
        simulation::git::{
            operation::{GitOperation, GitOperationKind, OverwriteCause},
            protection::is_branch_protected,
            state::{Head, RefTarget, WorktreeSource},
            upstream::is_fully_pushed,
            view::RepositoryView,
        },
    },
    model::{
        hazard::{AffectedItem, GitSafeOperation},
        symbolic_string::has_unknown,
    },
};

/// Reports the commits that no branch or tag reaches after a ref or a worktree's HEAD is moved or deleted.
pub(super) fn check_operation(
    context: &RuleContext,
    operation: &GitOperation,
    sink: &mut HazardSink,
) {
    let view = operation.view;
    match operation.kind {
        GitOperationKind::OverwriteRef { name, target, cause } => {
            check_overwrite(context, view, name, target, cause, sink)
        }
        GitOperationKind::ForceDeleteBranch { branch } => {
            if let Some(lost) =
                branch.map_or(Some(Ok(Vec::new())), |it| list_branch_commits(context, view, it))
            {
                let operation = Some(GitSafeOperation::BranchForceDelete);
                report_lost_history(
                    context,
                    sink,
                    view,
                    RuleId::ForceDeleteBranch,
                    lost,
                    operation,
                );
            }
        }
        GitOperationKind::RemoveWorktree { is_forced }
            if let Head::Detached(tip @ (RefTarget::Stored(_) | RefTarget::Simulated(_))) =
                *view.get_head() =>
        {
            let mut lost =
                view.list_other_targets("").and_then(|kept| list_lost_commits(view, [tip], kept));
            if lost.as_ref().is_ok_and(|commits| !commits.is_empty())
                && is_merged_into(
                    view,
                    &list_integration_commits(context.queries, view, |_| true),
                    tip,
                )
            {
                lost = Ok(Vec::new());
            }
            let operation = is_forced.then_some(GitSafeOperation::WorktreeRemoveForce);
            report_lost_history(context, sink, view, RuleId::RemoveDirtyWorktree, lost, operation);
        }
        _ => {}
    }
}

fn check_overwrite(
    context: &RuleContext,
    view: &RepositoryView,
    name: &str,
    target: Option<RefTarget>,
    cause: OverwriteCause,
    sink: &mut HazardSink,
) {
    let (rule, operation) = match cause {
        // `rewrite-protected-branch` covers a reset of a protected branch.
        OverwriteCause::HardReset
            if is_branch_protected(context.queries, view, name.trim_prefix("refs/heads/")) =>
        {
            return;
        }
        OverwriteCause::HardReset => (RuleId::HardReset, Some(GitSafeOperation::ResetHard)),
        OverwriteCause::RemoveWorktree => {
            (RuleId::RemoveDirtyWorktree, Some(GitSafeOperation::WorktreeRemoveForce))
        }
        OverwriteCause::Other(_) if is_expendable(name) => return,
        OverwriteCause::Other(operation) => (RuleId::DeleteRef, operation),
    };
    let lost = if cause == OverwriteCause::HardReset && target == Some(RefTarget::Unknown) {
        Err(QueryError::Unresolved)
    } else {
        list_dropped_commits(view, name, target, |old| {
            is_ref_merged(context.queries, view, name, old)
        })
    };
    report_lost_history(context, sink, view, rule, lost, operation);
}

/// Returns the commits that `git branch -D BRANCH` drops, or `None` if `-d` fails only because of a squash or rebase merge.
fn list_branch_commits(
    context: &RuleContext,
    view: &RepositoryView,
    branch: &str,
) -> Option<QueryResult<Vec<AffectedItem>>> {
    let (queries, name) = (context.queries, &format!("refs/heads/{branch}"));
    let tip = view.find_ref(name);
    let is_merged =
        LazyCell::new(|| tip.is_some_and(|tip| is_ref_merged(queries, view, name, tip)));
    let is_squash_pending = |tip| {
        let remote = view.get_config(&format!("branch.{branch}.remote")).unwrap_or_default();
        is_fully_pushed(view, branch) && is_squash_expected(queries, view, &remote, tip)
    };
    if let Some(tip) = tip
        && !is_branch_protected(queries, view, branch)
        && !view.is_known_ancestor(tip, view.resolve_revision("HEAD"))
        && (view.state.squashed_branches.contains(branch) || *is_merged || is_squash_pending(tip))
    {
        return None;
    }
    Some(list_dropped_commits(view, name, None, |_| *is_merged))
}

/// Returns the commits that become unreachable when the ref `name` moves to `target` or is deleted.
///
/// None is lost if `is_merged` returns true for the ref's old commit.
fn list_dropped_commits(
    view: &RepositoryView,
    name: &str,
    target: Option<RefTarget>,
    is_merged: impl FnOnce(RefTarget) -> bool,
) -> QueryResult<Vec<AffectedItem>> {
    if has_unknown(name) || view.source == WorktreeSource::Unknown {
        return Err(QueryError::Unresolved);
    }
    let Some(old) =
        view.try_find_ref(name)?.filter(|old| old.as_stored().is_none() || target != Some(*old))
    else {
        return Ok(Vec::new());
    };
    let lost =
        list_lost_commits(view, [old], view.list_other_targets(name)?.into_iter().chain(target))?;
    Ok(if lost.is_empty() || is_merged(old) { Vec::new() } else { lost })
}

/// Returns whether the ref `name` mirrors a remote, is a backup of `filter-branch`, or is an unknown tag.
fn is_expendable(name: &str) -> bool {
    name.starts_with("refs/remotes/")
        || name.starts_with("refs/original/")
        || (name.starts_with("refs/tags/") && has_unknown(name))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::{
        analysis::rules::git::test_support::{create_history, find_impact},
        model::hazard::Impact,
    };

    #[rstest]
    #[case("git switch main && git branch -D topic", RuleId::ForceDeleteBranch, Impact::Certain)]
    #[case(
        "git tag keep && git switch main && git branch -D topic",
        RuleId::ForceDeleteBranch,
        Impact::None
    )]
    #[case("git branch -D \"$(pick)\"", RuleId::ForceDeleteBranch, Impact::Possible)]
    #[case("git update-ref refs/heads/topic main", RuleId::DeleteRef, Impact::Certain)]
    #[case("git reset --hard HEAD~1", RuleId::HardReset, Impact::Certain)]
    #[case("git delete-branch topic", RuleId::DeleteRef, Impact::Possible)]
    fn impact_depends_on_remaining_refs(
        #[case] command: &str,
        #[case] rule: RuleId,
        #[case] expected: Impact,
    ) {
        assert_eq!(find_impact(&create_history(), command, rule), Some(expected));
    }

    #[test]
    fn squash_merged_branch_may_be_force_deleted() {
        let fixture = create_history();
        fixture.run_git(&["switch", "-q", "main"]);
        fixture.run_git(&["merge", "-q", "--squash", "topic"]);
        fixture.run_git(&["commit", "-qm", "squash"]);
        assert_eq!(find_impact(&fixture, "git branch -D topic", RuleId::ForceDeleteBranch), None);
    }

    #[test]
    fn corrupt_ref_is_possible_loss() {
        let fixture = create_history();
        fixture.write_file(".git/refs/heads/broken", "corrupt\n");
        let impact =
            find_impact(&fixture, "git update-ref -d refs/heads/broken", RuleId::DeleteRef);
        assert_eq!(impact, Some(Impact::Possible));
    }
}
