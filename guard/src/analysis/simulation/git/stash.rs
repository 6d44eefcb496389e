//! Simulates the `git stash` commands that save and restore changes.

use std::path::PathBuf;

use super::{
    staging::record_saved_files,
    status::{PathSelection, is_modified, list_uncommitted_files},
    view::RepositoryView,
};
use crate::{
    analysis::simulation::Simulation,
    git::{FileStatus, repository::Repository},
    model::symbolic_string::SymbolicString,
};

/// Returns the number in a stash reference such as `stash@{2}` or `2`.
pub(super) fn parse_stash_index(entry: &SymbolicString) -> usize {
    entry.as_symbolic().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0)
}

/// Simulates `git stash push` of `paths`.
pub(super) fn push_stash(
    simulation: &mut Simulation,
    view: &RepositoryView,
    paths: &[SymbolicString],
    includes_untracked: bool,
    is_staged_only: bool,
) {
    let selection = PathSelection::parse(view, paths);
    let files = list_uncommitted_files(simulation, view, &selection, |status| match status {
        _ if is_staged_only => {
            matches!(status, FileStatus::Changed { staged: true, unstaged: false, .. })
        }
        FileStatus::Untracked => includes_untracked,
        _ => is_modified(status),
    });
    record_stash_entry(simulation, files);
}

/// Simulates `git stash create`, whose commit no ref points to yet.
pub(super) fn create_stash_commit(simulation: &mut Simulation, view: &RepositoryView) {
    let files =
        list_uncommitted_files(simulation, view, &PathSelection::select_all(view), is_modified);
    simulation.state.git_mut().stash_commit_files = files;
}

/// Records a new stash entry that contains `files`.
pub(super) fn record_stash_entry(simulation: &mut Simulation, files: Vec<PathBuf>) {
    simulation.state.has_unmodeled_effects = true;
    let state = simulation.state.git_mut();
    record_saved_files(state, &files);
    state.stashed = files;
}

/// Simulates `git stash pop`, after which the working tree has the only copy of the entry's changes.
pub(super) fn pop_stash(
    simulation: &mut Simulation,
    view: &RepositoryView,
    entry: &SymbolicString,
) {
    simulation.state.has_unmodeled_effects = true;
    let state = simulation.state.git_mut();
    let index = parse_stash_index(entry);
    let Some(stored_index) = index.checked_sub(usize::from(!state.stashed.is_empty())) else {
        for file in std::mem::take(&mut state.stashed) {
            state.saved.remove_mut(&file);
        }
        return;
    };
    let paths = view
        .repository
        .as_ref()
        .and_then(|repository| list_stashed_paths(repository, stored_index));
    for file in paths.into_iter().flatten().map(|path| view.root.join(path)) {
        state.saved.remove_mut(&file);
        state.exposed.insert(file.clone());
        state.popped.insert(file);
    }
}

/// Returns the tracked files that the stash entry at `index` changes.
fn list_stashed_paths(repository: &Repository, index: usize) -> Option<Vec<PathBuf>> {
    let commit = repository.read_reflog("refs/stash").ok()?.get(index)?.id;
    let parent = repository.resolve_revision(&format!("{commit}^")).ok()??;
    repository.list_changed_paths(parent, commit).ok()
}
