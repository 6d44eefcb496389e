//! Simulates the commands that create, move, rename and delete refs.

use super::{
    operation::{GitOperationKind, OverwriteCause},
    state::{Head, RefTarget},
    transition::{
        emit_operation, move_branch, record_config, record_head, record_ref, record_upstream,
    },
    upstream::is_fully_pushed,
    view::RepositoryView,
};
use crate::{
    analysis::simulation::Simulation,
    model::{
        hazard::GitSafeOperation,
        symbolic_string::{SymbolicString, has_unknown},
    },
};

/// Simulates `git branch -d`, or with `is_forced` `git branch -D`.
pub(super) fn delete_branches(
    simulation: &mut Simulation,
    view: &RepositoryView,
    branches: &[SymbolicString],
    is_forced: bool,
) {
    if is_forced && branches.is_empty() {
        emit_operation(simulation, view, GitOperationKind::ForceDeleteBranch { branch: None });
    }
    for branch in branches.iter().map(SymbolicString::as_symbolic) {
        let view = &view.with_state(&simulation.state.git);
        if is_forced {
            emit_operation(
                simulation,
                view,
                GitOperationKind::ForceDeleteBranch { branch: Some(branch) },
            );
        }
        if is_forced || (is_fully_pushed(view, branch) && view.get_current_branch() != Some(branch))
        {
            record_ref(simulation, view, &format!("refs/heads/{branch}"), None);
        }
    }
}

/// Simulates `git branch -m`, or with `is_copy` `git branch -c`. `from` defaults to the checked-out branch.
pub(super) fn rename_branch(
    simulation: &mut Simulation,
    view: &RepositoryView,
    from: Option<&str>,
    to: &str,
    is_forced: bool,
    is_copy: bool,
) {
    let Some(from) = from.or(view.get_current_branch()).filter(|from| *from != to) else { return };
    if view.find_branch(from).is_some() {
        set_ref(simulation, view, &format!("refs/heads/{to}"), Some(from), is_forced, None);
    }
    for variable in ["remote", "merge"] {
        let value = view.get_config(&format!("branch.{from}.{variable}"));
        record_config(simulation, view, format!("branch.{to}.{variable}"), value);
    }
    if !is_copy && (is_forced || view.find_branch(to).is_none()) {
        record_ref(simulation, view, &format!("refs/heads/{from}"), None);
        if view.get_current_branch() == Some(from) {
            record_head(simulation, view, Head::Branch(to.into()));
        }
    }
}

/// Points the ref with the full `name` at `revision`, or deletes it. An existing ref changes only with `replaces`.
pub(super) fn set_ref(
    simulation: &mut Simulation,
    view: &RepositoryView,
    name: &str,
    revision: Option<&str>,
    replaces: bool,
    operation: Option<GitSafeOperation>,
) {
    let name = &match view.get_current_branch() {
        Some(branch) if name == "HEAD" => format!("refs/heads/{branch}"),
        _ => name.to_owned(),
    };
    if replaces && has_unknown(name) {
        simulation.precision.request_precise_pass();
    }
    if !replaces && view.has_ref(name) {
        return;
    }
    let target =
        revision.map(|revision| view.resolve_revision(revision).unwrap_or(RefTarget::Unknown));
    match (name.strip_prefix("refs/heads/"), target) {
        (Some(branch), Some(target)) => move_branch(simulation, view, branch, target, revision),
        (Some(branch), None) if view.has_ref(name) => {
            emit_operation(simulation, view, GitOperationKind::ReplaceBranch { branch });
        }
        _ => {}
    }
    if name == "refs/stash" {
        emit_operation(simulation, view, GitOperationKind::DropStash { index: None });
    } else if replaces {
        let cause = OverwriteCause::Other(operation);
        emit_operation(simulation, view, GitOperationKind::OverwriteRef { name, target, cause });
    }
    record_ref(simulation, view, name, target);
}

/// Sets `start` as the upstream of the new `branch` if it is a remote-tracking branch, as git does by default.
pub(super) fn track_start_point(
    simulation: &mut Simulation,
    view: &RepositoryView,
    branch: &str,
    start: &str,
) {
    if let Some((remote, remote_branch)) = start.split_once('/')
        && view.has_ref(&format!("refs/remotes/{start}"))
        && !matches!(view.get_config("branch.autoSetupMerge").as_deref(), Some("false" | "simple"))
    {
        record_upstream(simulation, view, branch, remote, remote_branch);
    }
}
