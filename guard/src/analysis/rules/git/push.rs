//! The rules for pushes: `push-to-protected-branch`, `force-push-to-protected-branch`, `force-push` and
//! `delete-remote-branch`.

use hookspec_specs::RuleId;

use super::{
    merged_branches::{is_merged_into, is_squash_expected, list_integration_commits},
    reporting::{list_lost_commits, report_branch},
};
use crate::{
    analysis::{
        queries::{
            error::{QueryError, QueryResult},
            git::branches::BranchProtection,
        },
        rules::context::{HazardSink, RuleContext},
        simulation::git::{
            operation::{GitOperation, GitOperationKind, RefUpdate},
            state::WorktreeSource,
            view::RepositoryView,
        },
    },
    model::{
        hazard::{AffectedItem, GitSafeOperation, Impact},
        symbolic_string::{has_unknown, is_marker},
    },
};

/// Reports a push that changes a protected branch, or that overwrites or deletes commits on the remote.
pub(super) fn check_operation(
    context: &RuleContext,
    operation: &GitOperation,
    sink: &mut HazardSink,
) {
    let view = operation.view;
    let (remote, update, has_lease, is_mirror) = match operation.kind {
        GitOperationKind::Push { remote, update, has_lease, is_mirror } => {
            (remote, update, has_lease, is_mirror)
        }
        GitOperationKind::EmptyForcePush => {
            let operation = Some(GitSafeOperation::PushForce);
            return sink.report_git(
                RuleId::ForcePush,
                Impact::None,
                [],
                view.get_location(),
                operation,
            );
        }
        _ => return,
    };
    let branch = update.destination.strip_prefix("refs/heads/");
    let label = format!("{remote}/{}", branch.unwrap_or(&update.destination));
    let overwrites = update.is_forced || has_lease || update.source.is_none();
    let rule =
        if overwrites { RuleId::ForcePushToProtectedBranch } else { RuleId::PushToProtectedBranch };
    match branch.map_or(Some(false), |branch| {
        is_destination_protected(context, view, update, branch, overwrites)
    }) {
        Some(true) => return report_branch(sink, view, rule, &label),
        Some(false) => {}
        None => sink.report(
            rule,
            Impact::Possible,
            [AffectedItem::Ref(label.clone())],
            view.get_location(),
        ),
    }

    let tracking_ref = &format!("refs/remotes/{label}");
    let (rule, git_safe_operation, lost) = match (&update.source, branch) {
        (Some(source), Some(_)) if update.is_forced => {
            let list_overwritten =
                |old| list_lost_commits(view, old, view.resolve_revision(source));
            (
                RuleId::ForcePush,
                GitSafeOperation::PushForce,
                view.try_find_ref(tracking_ref).and_then(list_overwritten),
            )
        }
        (Some(_), None) if update.is_forced => {
            (RuleId::ForcePush, GitSafeOperation::PushForce, Err(QueryError::Unresolved))
        }
        (None, Some(_)) => {
            let lost =
                list_deleted_commits(context, view, remote, &update.destination, tracking_ref);
            (RuleId::DeleteRemoteBranch, GitSafeOperation::PushDelete, lost)
        }
        _ => return,
    };
    let lost = if view.is_new() { Ok(Vec::new()) } else { lost };
    let impact = match lost.as_deref() {
        Ok([]) => Impact::None,
        Ok(_) => Impact::Certain,
        Err(_) => Impact::Possible,
    };
    let items = [AffectedItem::Ref(label)].into_iter().chain(lost.unwrap_or_default());
    let git_safe_operation =
        if is_mirror { GitSafeOperation::PushMirror } else { git_safe_operation };
    sink.report_git(rule, impact, items, view.get_location(), Some(git_safe_operation));
}

/// Returns whether the remote `branch` that `update` changes is protected, or `None` if its name is unknown.
fn is_destination_protected(
    context: &RuleContext,
    view: &RepositoryView,
    update: &RefUpdate,
    branch: &str,
    overwrites: bool,
) -> Option<bool> {
    // Where there is no repository yet, an unmodeled program may have cloned one.
    let is_first_push = view.source == WorktreeSource::Initialized
        && (view.is_created_by_command() || !context.simulation.state.has_unmodeled_effects);
    // A branch that the command could create did not exist, so it is not protected, whatever its name.
    let is_created_branch = || {
        has_unknown(branch)
            && update.source.as_deref() == Some(branch)
            && view.has_ref(&update.destination)
    };
    if (is_first_push && !overwrites) || is_created_branch() {
        return Some(false);
    }
    let config = context.queries.config;
    let allows_project_exceptions = !overwrites && config.is_in_project(&view.root);
    let protection =
        BranchProtection::new(config, view.repository.as_deref(), allows_project_exceptions);
    (!branch.starts_with(is_marker)).then(|| protection.is_protected(branch))
}

/// Returns the commits that are lost with the ref `name` of `remote`, which `tracking_ref` mirrors.
fn list_deleted_commits(
    context: &RuleContext,
    view: &RepositoryView,
    remote: &str,
    name: &str,
    tracking_ref: &str,
) -> QueryResult<Vec<AffectedItem>> {
    let is_cleanup = view.get_changed_ref(name) == Some(None) || view.state.merged_remotely;
    let Some(tip) = view.try_find_ref(tracking_ref)? else {
        let is_missing_on_remote = || {
            !has_unknown(name)
                && view
                    .open_local_remote(remote)
                    .is_some_and(|it| matches!(it.find_ref(name), Ok(None)))
        };
        let has_nothing_to_lose = view.has_ref(name) || is_cleanup || is_missing_on_remote();
        return has_nothing_to_lose.then(Vec::new).ok_or(QueryError::Unresolved);
    };
    let lost = list_lost_commits(view, [tip], view.list_other_targets(tracking_ref)?)?;
    let is_merged = || {
        let prefix = format!("refs/remotes/{remote}/");
        let bases = list_integration_commits(context.queries, view, |it| {
            it.starts_with(&prefix) && it != tracking_ref
        });
        is_merged_into(view, &bases, tip)
            || (is_cleanup && is_squash_expected(context.queries, view, remote, tip))
    };
    Ok(if lost.is_empty() || is_merged() { Vec::new() } else { lost })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::rules::git::test_support::{create_history, find_impact};

    #[rstest]
    #[case("git push origin topic", RuleId::PushToProtectedBranch, None)]
    #[case("git push origin HEAD:main", RuleId::PushToProtectedBranch, Some(Impact::Certain))]
    #[case(
        "git push origin \"HEAD:$(pick)\"",
        RuleId::PushToProtectedBranch,
        Some(Impact::Possible)
    )]
    #[case("git push origin :main", RuleId::ForcePushToProtectedBranch, Some(Impact::Certain))]
    #[case("git push -f origin topic", RuleId::ForcePush, Some(Impact::None))]
    #[case(
        "git push origin topic && git push -f origin main:topic",
        RuleId::ForcePush,
        Some(Impact::Certain)
    )]
    #[case(
        "git push origin topic && git push origin :topic",
        RuleId::DeleteRemoteBranch,
        Some(Impact::None)
    )]
    #[case("git push origin :never-fetched", RuleId::DeleteRemoteBranch, Some(Impact::Possible))]
    fn impact_depends_on_destination(
        #[case] command: &str,
        #[case] rule: RuleId,
        #[case] expected: Option<Impact>,
    ) {
        assert_eq!(find_impact(&create_history(), command, rule), expected);
    }
}
