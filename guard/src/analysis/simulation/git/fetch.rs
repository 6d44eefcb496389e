//! Simulates the effect of `git fetch` and `git pull` on local branches. The fetched commits are unknown.

use super::{
    operation::{GitOperationKind, OverwriteCause},
    protection::{find_protected_head, is_branch_protected},
    state::RefTarget,
    transition::{emit_operation, move_branch, record_ref},
    view::RepositoryView,
};
use crate::{analysis::simulation::Simulation, model::symbolic_string::SymbolicString};

/// Fetches `refspecs` from `remote`, and with `merges` merges them into the checked-out branch.
pub(super) fn fetch_refs(
    simulation: &mut Simulation,
    view: &RepositoryView,
    remote: &str,
    refspecs: &[SymbolicString],
    merges: bool,
    prunes: bool,
) {
    let refspecs = refspecs.iter().map(SymbolicString::as_symbolic);
    let get_source =
        |refspec: &str| to_short_name(refspec.split(':').next().unwrap_or_default()).to_owned();
    let branches: Vec<String> = refspecs.clone().map(get_source).collect();
    simulation.state.git_mut().fetched_ref =
        Some(branches.first().map_or("HEAD", String::as_str).into());
    for (source, destination) in refspecs.filter_map(|refspec| refspec.split_once(':')) {
        if destination == "refs/heads/*" {
            update_all_branches(simulation, view, remote, source.starts_with('+'), prunes);
        } else {
            update_local_branch(simulation, view, remote, source, to_short_name(destination));
        }
    }
    if merges {
        emit_operation(
            simulation,
            view,
            GitOperationKind::Pull { branches: &branches, is_local: remote == "." },
        );
        simulation.state.has_unmodeled_effects = true;
        if find_protected_head(simulation.queries, view).is_some() {
            simulation.state.git_mut().has_pulled_protected_branch = true;
        }
    }
}

fn to_short_name(refspec_side: &str) -> &str {
    refspec_side.trim_start_matches('+').trim_prefix("refs/heads/")
}

/// Applies the refspec `refs/heads/*:refs/heads/*`. With `prunes`, it deletes the branches that `remote` lacks.
fn update_all_branches(
    simulation: &mut Simulation,
    view: &RepositoryView,
    remote: &str,
    is_forced: bool,
    prunes: bool,
) {
    for (name, _) in view.list_refs("refs/heads/").unwrap_or_default() {
        let target = view.find_ref(&format!("refs/remotes/{remote}/{}", to_short_name(name)));
        let is_overwritten = if target.is_some() { is_forced } else { prunes };
        if is_overwritten && !is_unchanged_since_fetch(view, name) {
            let cause = OverwriteCause::Other(None);
            emit_operation(
                simulation,
                view,
                GitOperationKind::OverwriteRef { name, target, cause },
            );
        }
    }
}

/// Applies the refspec `SOURCE:BRANCH`, where `source` may start with `+`.
fn update_local_branch(
    simulation: &mut Simulation,
    view: &RepositoryView,
    remote: &str,
    source: &str,
    branch: &str,
) {
    let (is_forced, source) = (source.starts_with('+'), to_short_name(source));
    let (is_branch, name) = (!branch.starts_with("refs/"), &format!("refs/heads/{branch}"));
    if is_forced && is_branch && !is_unchanged_since_fetch(view, name) {
        let target = match remote {
            "." => view.resolve_revision(source),
            _ => view.find_ref(&format!("refs/remotes/{remote}/{source}")),
        };
        let cause = OverwriteCause::Other(None);
        emit_operation(simulation, view, GitOperationKind::OverwriteRef { name, target, cause });
    }
    if remote == "." {
        let target = view.resolve_revision(source).unwrap_or(RefTarget::Unknown);
        move_branch(simulation, view, branch, target, None);
    } else if source != branch
        && is_branch_protected(simulation.queries, view, branch)
        && !view.is_new()
    {
        emit_operation(simulation, view, GitOperationKind::ReplaceBranch { branch });
    } else if is_branch {
        record_ref(simulation, view, name, Some(RefTarget::Unknown));
    }
}

/// Returns whether a fetch was the last update of the ref `name`, so that it has no local commits.
fn is_unchanged_since_fetch(view: &RepositoryView, name: &str) -> bool {
    let reflog = view.repository.as_ref().and_then(|repository| repository.read_reflog(name).ok());
    reflog.unwrap_or_default().first().is_some_and(|entry| {
        entry.message.starts_with("fetch")
            && view.find_ref(name) == Some(RefTarget::Stored(entry.id))
    })
}
