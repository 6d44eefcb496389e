//! Simulates `git push`.

use super::{
    operation::GitOperationKind,
    refspecs::{find_push_remote, list_ref_updates},
    state::RefTarget,
    transition::{emit_operation, move_branch, record_ref, record_upstream},
    view::RepositoryView,
};
use crate::{
    analysis::simulation::Simulation,
    effects::git::{Force, Push},
};

/// Emits each ref update of `push`, and updates the remote-tracking branches.
pub(super) fn push_refs(simulation: &mut Simulation, view: &RepositoryView, push: &Push) {
    let remote = &find_push_remote(view, push);
    let is_mirror =
        push.mirror || view.get_config_bool(&format!("remote.{remote}.mirror")) == Some(true);
    let updates = list_ref_updates(view, push, remote, is_mirror);
    if updates.is_empty() && (push.force == Force::Yes || is_mirror) {
        emit_operation(simulation, view, GitOperationKind::EmptyForcePush);
    }
    for update in &updates {
        let has_lease = push.force == Force::WithLease;
        let operation = GitOperationKind::Push { remote, update, has_lease, is_mirror };
        let Some(branch) = update.destination.strip_prefix("refs/heads/") else {
            emit_operation(simulation, view, operation);
            continue;
        };
        let source = update.source.as_deref();
        let target = source.and_then(|source| view.resolve_revision(source));
        if remote == "." && source.is_some() {
            move_branch(simulation, view, branch, target.unwrap_or(RefTarget::Unknown), source);
        } else {
            emit_operation(simulation, view, operation);
        }
        record_ref(simulation, view, &format!("refs/remotes/{remote}/{branch}"), target);
        if let Some(source) = source.filter(|_| push.sets_upstream) {
            record_upstream(simulation, view, source.trim_prefix("refs/heads/"), remote, branch);
        }
    }
}
