//! Simulates `git sparse-checkout` in cone mode, which deletes the directories outside the cone.

use std::path::{Path, PathBuf};

use super::{
    discard::discard_changes,
    operation::DiscardCause,
    status::{PathSelection, list_uncommitted},
    view::RepositoryView,
};
use crate::{
    analysis::simulation::Simulation,
    git::{FileStatus, StatusEntry},
    model::symbolic_string::SymbolicString,
};

/// Simulates `git sparse-checkout set DIRECTORIES`.
///
/// Git deletes a directory that leaves the cone, with its ignored files, unless it has untracked or modified files.
pub(super) fn set_cone(
    simulation: &mut Simulation,
    view: &RepositoryView,
    directories: &[SymbolicString],
) {
    let mut selection = PathSelection::select_all(view);
    selection.has_unknown = directories.iter().any(|directory| directory.as_literal().is_none());
    let cone: Vec<PathBuf> = directories
        .iter()
        .filter_map(|directory| view.to_relative_path(directory.as_literal()?))
        .collect();
    let entries = list_uncommitted(simulation, view, &selection).unwrap_or_default();
    let is_retained = |directory: &Path| {
        let is_blocking = |entry: &StatusEntry| {
            matches!(
                entry.state,
                FileStatus::Untracked | FileStatus::Changed { unstaged: true, .. }
            )
        };
        entries.iter().any(|entry| is_blocking(entry) && entry.path.starts_with(directory))
    };
    discard_changes(simulation, view, DiscardCause::Other(None), &selection, |entry| {
        entry.state == FileStatus::Ignored
            && find_excluded_directory(view, &cone, &entry.path).is_some_and(|it| !is_retained(it))
    });
    simulation.state.has_unmodeled_effects = true;
}

/// Simulates `git sparse-checkout clean --force`, which deletes untracked and ignored files outside the cone.
pub(super) fn clean_outside_cone(simulation: &mut Simulation, view: &RepositoryView) {
    let Some(cone) =
        view.get_worktree_on_disk().and_then(|repository| repository.read_sparse_cone())
    else {
        return;
    };
    discard_changes(
        simulation,
        view,
        DiscardCause::Other(None),
        &PathSelection::select_all(view),
        |entry| {
            matches!(entry.state, FileStatus::Untracked | FileStatus::Ignored)
                && find_excluded_directory(view, &cone, &entry.path).is_some()
        },
    );
}

/// Returns the outermost ancestor of `path` that is outside `cone`, if it is a tracked directory.
fn find_excluded_directory<'a>(
    view: &RepositoryView,
    cone: &[PathBuf],
    path: &'a Path,
) -> Option<&'a Path> {
    let is_outside = |directory: &&Path| {
        !directory.is_empty()
            && !cone.iter().any(|it| it.starts_with(directory) || directory.starts_with(it))
    };
    let directory = path.ancestors().skip(1).filter(is_outside).last()?;
    view.has_tree_entry(view.resolve_revision("HEAD"), directory).then_some(directory)
}
