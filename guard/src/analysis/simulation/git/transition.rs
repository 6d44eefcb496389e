//! The primitive state changes that all git transitions use.

use super::{
    operation::{GitOperation, GitOperationKind},
    state::{Head, RefTarget, RepositoryChanges},
    view::RepositoryView,
};
use crate::analysis::simulation::{Simulation, operation::Operation};

/// Runs the rules on the step `kind` in the worktree of `view`.
pub(super) fn emit_operation(
    simulation: &mut Simulation,
    view: &RepositoryView,
    kind: GitOperationKind,
) {
    simulation.emit(Operation::Git(&GitOperation { view, kind }));
}

fn get_changes_mut<'a>(
    simulation: &'a mut Simulation,
    view: &RepositoryView,
) -> &'a mut RepositoryChanges {
    simulation.state.git_mut().repositories.entry(view.get_repository_key().into()).or_default()
}

/// Points the ref with the full `name` at `target`, or deletes it.
pub(super) fn record_ref(
    simulation: &mut Simulation,
    view: &RepositoryView,
    name: &str,
    target: Option<RefTarget>,
) {
    get_changes_mut(simulation, view).refs.insert_mut(name.into(), target);
}

/// Sets the normalized config `key` to `value`, or unsets it.
pub(super) fn record_config(
    simulation: &mut Simulation,
    view: &RepositoryView,
    key: String,
    value: Option<String>,
) {
    get_changes_mut(simulation, view).config.insert_mut(key, value);
}

/// Sets `remote_branch` of `remote` as the upstream of `branch`.
pub(super) fn record_upstream(
    simulation: &mut Simulation,
    view: &RepositoryView,
    branch: &str,
    remote: &str,
    remote_branch: &str,
) {
    for (variable, value) in
        [("remote", remote.into()), ("merge", format!("refs/heads/{remote_branch}"))]
    {
        record_config(simulation, view, format!("branch.{branch}.{variable}"), Some(value));
    }
}

/// Sets HEAD without moving any branch.
pub(super) fn record_head(simulation: &mut Simulation, view: &RepositoryView, head: Head) {
    simulation.state.git_mut().heads.insert(view.root.clone(), head);
}

/// Points `branch` at `target`, which the command names by `revision`.
pub(super) fn move_branch(
    simulation: &mut Simulation,
    view: &RepositoryView,
    branch: &str,
    target: RefTarget,
    revision: Option<&str>,
) {
    emit_operation(simulation, view, GitOperationKind::MoveBranch { branch, target, revision });
    record_ref(simulation, view, &format!("refs/heads/{branch}"), Some(target));
}
