//! Simulates `git switch`, and `git checkout` of a branch or commit.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    discard::{discard_all_changes, discard_changes},
    operation::DiscardCause,
    protection::is_branch_protected,
    refs::{set_ref, track_start_point},
    state::{Head, RefTarget, WorktreeSource},
    status::{PathSelection, list_uncommitted},
    transition::{move_branch, record_head, record_ref},
    view::RepositoryView,
    working_tree::restore_files,
};
use crate::{
    analysis::simulation::Simulation,
    effects::git::{Restore, Switch},
    git::FileStatus,
    model::{
        hazard::GitSafeOperation,
        symbolic_string::{SymbolicString, has_unknown, is_marker},
    },
};

/// Simulates `git checkout OPERANDS` without `--`, where the first operand is a commit if one has that name.
pub(super) fn checkout_operands(
    simulation: &mut Simulation,
    view: &RepositoryView,
    operands: &[SymbolicString],
    switch: &Switch,
    resolves_conflicts: bool,
) {
    let Some((first, rest)) = operands.split_first() else { return };
    let name = first.as_symbolic();
    let is_revision = name != "." && view.resolve_revision(name).is_some();
    let is_path = || {
        let path = first.as_literal().and_then(|path| view.to_relative_path(path));
        name.starts_with(':')
            || name.contains(['*', '?'])
            || path.is_some_and(|it| view.root.join(it).exists())
    };
    if rest.is_empty()
        && name != "."
        && (name == "-" || is_revision || !is_path() || find_remote_branch(view, name).is_some())
    {
        return switch_head(simulation, view, switch);
    }
    let (source, paths, operation) = match rest {
        [_, ..] if is_revision => (Some(first.clone()), rest, GitSafeOperation::CheckoutRefPaths),
        [] if name == "." => (None, operands, GitSafeOperation::CheckoutDot),
        _ => (None, operands, GitSafeOperation::CheckoutPaths),
    };
    let keeps_index = source.is_none();
    restore_files(
        simulation,
        view,
        &Restore { source, paths: paths.into(), resolves_conflicts, keeps_index, operation },
    );
}

/// Simulates checking out a branch or commit.
pub(super) fn switch_head(simulation: &mut Simulation, view: &RepositoryView, switch: &Switch) {
    let target =
        switch.target.as_ref().and_then(|target| view.resolve_revision(target.as_symbolic()));
    let list_changed_paths = || view.list_changed_paths(view.resolve_revision("HEAD"), target);
    let changed_paths =
        if target.is_some() { list_changed_paths().unwrap_or_default() } else { Vec::new() };
    if switch.forced {
        discard_all_changes(simulation, view, DiscardCause::Other(None), target);
    } else if switch.target.is_some() && view.get_worktree_on_disk().is_some() {
        overwrite_ignored_files(simulation, view, &changed_paths);
    }
    // A failed switch matters only if later commands then run on a protected branch.
    if view
        .get_current_branch()
        .is_some_and(|branch| is_branch_protected(simulation.queries, view, branch))
        && is_switch_rejected(simulation, view, switch, &changed_paths)
    {
        simulation.expect_failure();
    }
    simulation.state.has_unmodeled_effects = true;
    if let Some(head) = resolve_new_head(simulation, view, switch) {
        simulation
            .state
            .git_mut()
            .previous_heads
            .insert(view.root.clone(), view.get_head().clone());
        record_head(simulation, view, head);
    }
}

/// Discards the ignored files among `changed_paths`, which git overwrites even without `--force`.
fn overwrite_ignored_files(
    simulation: &mut Simulation,
    view: &RepositoryView,
    changed_paths: &[PathBuf],
) {
    let head = view.resolve_revision("HEAD");
    let is_untracked =
        |path: &&PathBuf| view.root.join(path).is_file() && !view.has_tree_entry(head, path);
    let selection = PathSelection::select_paths(
        view,
        changed_paths.iter().filter(is_untracked).map(PathBuf::as_path),
    );
    discard_changes(simulation, view, DiscardCause::Other(None), &selection, |entry| {
        entry.state == FileStatus::Ignored
    });
}

/// Returns whether git rejects `switch`, because another worktree has the branch or a change would be overwritten.
fn is_switch_rejected(
    simulation: &Simulation,
    view: &RepositoryView,
    switch: &Switch,
    changed_paths: &[PathBuf],
) -> bool {
    let Some(target) = &switch.target else { return false };
    if switch.create.is_none()
        && !switch.detaches
        && view.is_checked_out_elsewhere(target.as_symbolic())
    {
        return true;
    }
    if switch.forced || switch.merges || changed_paths.is_empty() {
        return false;
    }
    let changed_paths = BTreeSet::from_iter(changed_paths);
    let entries =
        list_uncommitted(simulation, view, &PathSelection::select_all(view)).unwrap_or_default();
    entries.iter().any(|entry| {
        changed_paths.contains(&entry.path)
            && !matches!(entry.state, FileStatus::Ignored | FileStatus::Repository)
    })
}

/// Creates any branch that `switch` creates, and returns the new HEAD, or `None` if HEAD does not change.
pub(super) fn resolve_new_head(
    simulation: &mut Simulation,
    view: &RepositoryView,
    switch: &Switch,
) -> Option<Head> {
    let revision = switch.target.as_ref().map_or("HEAD", SymbolicString::as_symbolic);
    let target = view.resolve_revision(revision);
    if let Some(branch) = switch.create.as_ref().map(SymbolicString::as_symbolic) {
        match view.find_branch(branch) {
            Some(_) if switch.replaces => {
                set_ref(
                    simulation,
                    view,
                    &format!("refs/heads/{branch}"),
                    Some(revision),
                    true,
                    None,
                );
            }
            Some(_) => simulation.expect_failure(),
            None if target.is_some() || switch.target.is_some() => {
                move_branch(
                    simulation,
                    view,
                    branch,
                    target.unwrap_or(RefTarget::Unknown),
                    Some(revision),
                );
            }
            None => {}
        }
        if !switch.no_track {
            track_start_point(simulation, view, branch, revision);
        }
        return Some(Head::Branch(branch.into()));
    }
    Some(match (revision, target) {
        _ if switch.detaches => Head::Detached(target.unwrap_or(RefTarget::Unknown)),
        ("HEAD" | "@", _) => return None,
        ("-" | "@{-1}", _) => find_previous_head(view).unwrap_or(Head::Unknown),
        _ if revision.starts_with(is_marker) => Head::Unknown,
        _ if has_unknown(revision) || view.find_branch(revision).is_some() => {
            Head::Branch(revision.into())
        }
        (_, Some(target)) => Head::Detached(target),
        (_, None) => {
            let remote_branch = find_remote_branch(view, revision);
            if remote_branch.is_none()
                && view.state.fetched_ref.is_none()
                && view.source == WorktreeSource::OnDisk
            {
                simulation.expect_failure();
            }
            record_ref(
                simulation,
                view,
                &format!("refs/heads/{revision}"),
                remote_branch.or(Some(RefTarget::Unknown)),
            );
            Head::Branch(revision.into())
        }
    })
}

/// Returns the remote-tracking branch from which git creates the missing local `branch`.
fn find_remote_branch(view: &RepositoryView, branch: &str) -> Option<RefTarget> {
    let is_match =
        |name: &str| name.ends_with(branch) && name.splitn(4, '/').nth(3) == Some(branch);
    let refs = view.list_refs("refs/remotes/").ok()?;
    refs.into_iter().find_map(|(name, target)| is_match(name).then_some(target))
}

/// Returns the value of `@{-1}`.
fn find_previous_head(view: &RepositoryView) -> Option<Head> {
    if let Some(head) = view.state.previous_heads.get(&view.root) {
        return Some(head.clone());
    }
    let reflog = view.repository.as_ref()?.read_reflog("HEAD").ok()?;
    let (name, _) = reflog.iter().find_map(|entry| {
        entry.message.strip_prefix("checkout: moving from ")?.split_once(" to ")
    })?;
    Some(
        view.find_branch(name)
            .map_or(Head::Detached(RefTarget::Unknown), |_| Head::Branch(name.into())),
    )
}
