//! Simulates `git reset`: what it discards, and what it leaves with no copy outside the working tree.

use std::path::PathBuf;

use super::{
    discard::{discard_all_changes, discard_changes},
    operation::{DiscardCause, GitOperationKind, OverwriteCause},
    staging::unstage_files,
    state::RefTarget,
    status::{PathSelection, STAGED, has_conflict},
    transition::{emit_operation, move_branch},
    view::RepositoryView,
};
use crate::{
    analysis::{queries::git::stored_blobs::MAX_SEARCHED_REFS, simulation::Simulation},
    effects::git::ResetMode,
    git::FileStatus,
    model::symbolic_string::SymbolicString,
};

/// Simulates `git reset`. The first of `operands` is a commit if it resolves to one and precedes `separator`.
pub(super) fn reset_head(
    simulation: &mut Simulation,
    view: &RepositoryView,
    mode: ResetMode,
    operands: &[SymbolicString],
    separator: Option<usize>,
) {
    let revision =
        operands.first().filter(|_| separator != Some(0)).map(SymbolicString::as_symbolic);
    let target = revision.and_then(|revision| view.resolve_revision(revision));
    let paths = &operands[usize::from(target.is_some())..];
    match mode {
        ResetMode::Hard => discard_all_changes(simulation, view, DiscardCause::HardReset, target),
        ResetMode::Merge => discard_staged_changes(simulation, view),
        ResetMode::Soft | ResetMode::Mixed | ResetMode::Keep => {}
    }
    if let (Some(target), Some(branch), []) = (target, view.get_current_branch(), paths) {
        let name = &format!("refs/heads/{branch}");
        match mode {
            ResetMode::Hard => {
                let (target, cause) = (Some(target), OverwriteCause::HardReset);
                emit_operation(
                    simulation,
                    view,
                    GitOperationKind::OverwriteRef { name, target, cause },
                );
            }
            ResetMode::Soft | ResetMode::Mixed => uncommit_files(simulation, view, name, target),
            ResetMode::Keep | ResetMode::Merge => {}
        }
        move_branch(simulation, view, branch, target, revision);
    }
    if matches!(mode, ResetMode::Mixed | ResetMode::Keep) {
        let view = &view.with_state(&simulation.state.git);
        unstage_files(simulation, view, &PathSelection::parse_or_all(view, paths), false);
    }
}

/// Records as staged the files whose content is only in commits that moving the ref `name` to `target` drops.
fn uncommit_files(
    simulation: &mut Simulation,
    view: &RepositoryView,
    name: &str,
    target: RefTarget,
) {
    let Some(old) =
        view.find_ref(name).filter(|old| *old != target && target != RefTarget::Unknown)
    else {
        return;
    };
    // If the refs cannot be listed, none of them is assumed to keep a commit.
    let kept = [vec![target], view.list_other_targets(name).unwrap_or_default()].concat();
    let is_dropped = |commit| {
        view.list_unique_commits([commit], kept.iter().copied(), 1)
            .map_or(true, |unique| !unique.is_empty())
    };
    let mut paths = view.list_changed_paths(Some(old), Some(target)).unwrap_or_default();
    if !paths.is_empty() && !is_dropped(old) {
        paths.clear();
    }
    paths.retain(|path| {
        let blob = view.find_tree_entry(Some(old), path);
        let mut other_commits = kept.iter().take(MAX_SEARCHED_REFS);
        blob.is_some()
            && other_commits.all(|commit| view.find_tree_entry(Some(*commit), path) != blob)
    });
    let mut files: Vec<PathBuf> = paths.iter().map(|path| view.root.join(path)).collect();
    for (commit, committed_files) in &view.state.committed_files {
        if view.is_known_ancestor(*commit, old) && is_dropped(*commit) {
            files.extend_from_slice(committed_files);
        }
    }
    for file in files {
        let repositories = &simulation.queries.repositories;
        let status = view
            .get_worktree_on_disk()
            .and_then(|it| repositories.get_file_state(it, &file).ok()?);
        let state = simulation.state.git_mut();
        if state.saved.remove_mut(&file) || status.is_none() {
            state.index.insert(file.clone(), STAGED);
            state.exposed.insert(file);
        }
    }
}

/// Simulates `git reset --merge`, which rejects files with unstaged changes and during a merge only aborts it.
fn discard_staged_changes(simulation: &mut Simulation, view: &RepositoryView) {
    let selection = PathSelection::select_all(view);
    let is_merging =
        view.resolve_revision("MERGE_HEAD").is_some() || has_conflict(simulation, view, &selection);
    discard_changes(simulation, view, DiscardCause::Other(None), &selection, |entry| {
        !is_merging
            && matches!(entry.state, FileStatus::Changed { staged: true, unstaged: false, .. })
    });
}
