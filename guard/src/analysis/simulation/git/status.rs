//! The uncommitted files that pathspecs select, as earlier steps leave them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{state::WorktreeSource, view::RepositoryView};
use crate::{
    analysis::{
        queries::error::{QueryError, QueryResult},
        simulation::Simulation,
    },
    git::{FileStatus, StatusEntry, pathspec::Pathspec, repository::Repository},
    model::symbolic_string::{SymbolicString, is_marker, replace_unknown},
};

/// The status of a file whose changes are all in the index.
pub(super) const STAGED: FileStatus =
    FileStatus::Changed { staged: true, unstaged: false, deleted: false };

/// The status of a tracked file whose changes are only in the working tree.
pub(super) const UNSTAGED: FileStatus =
    FileStatus::Changed { staged: false, unstaged: true, deleted: false };

/// The files that the pathspec operands of a git command select.
pub(super) struct PathSelection {
    pathspec: Pathspec,
    /// Whether an operand has unknown segments, which match anything. The selection is then an over-approximation.
    pub has_unknown: bool,
}

impl PathSelection {
    /// Parses `operands`. No operand selects nothing.
    pub fn parse(view: &RepositoryView, operands: &[SymbolicString]) -> Self {
        let to_pattern = |operand: &SymbolicString| {
            let text = operand.as_symbolic();
            let magic = if text.starts_with(is_marker) { ":/" } else { "" };
            format!("{magic}{}", replace_unknown(text, "*"))
        };
        let patterns: Vec<String> = operands.iter().map(to_pattern).collect();
        Self {
            pathspec: Pathspec::parse(&view.root, &view.cwd, patterns.iter().map(String::as_str)),
            has_unknown: operands.iter().any(|operand| operand.as_literal().is_none()),
        }
    }

    /// Parses `operands`. No operand selects the whole worktree.
    pub fn parse_or_all(view: &RepositoryView, operands: &[SymbolicString]) -> Self {
        if operands.is_empty() { Self::select_all(view) } else { Self::parse(view, operands) }
    }

    /// Selects the whole worktree.
    pub fn select_all(view: &RepositoryView) -> Self {
        Self::select_paths(view, [Path::new("")])
    }

    /// Selects exactly `paths`, which are relative to the root, and their descendants.
    pub fn select_paths<'a>(
        view: &RepositoryView,
        paths: impl IntoIterator<Item = &'a Path>,
    ) -> Self {
        let to_pattern = |path: &Path| format!(":(top,literal){}", path.display());
        let patterns: Vec<String> = paths.into_iter().map(to_pattern).collect();
        let pathspec = Pathspec::parse(&view.root, &view.cwd, patterns.iter().map(String::as_str));
        Self { pathspec, has_unknown: false }
    }

    /// Returns whether an operand such as `.` or `*` selects the whole working directory.
    pub fn is_whole_directory(&self) -> bool {
        self.pathspec.has_catch_all() && !self.has_unknown
    }

    /// Returns whether the file at `path`, relative to the root, is selected.
    pub fn contains_file(&self, path: &Path) -> bool {
        self.pathspec.matches_path(path, false)
    }

    /// Returns whether the directory at `path`, relative to the root, is selected.
    pub fn contains_directory(&self, path: &Path) -> bool {
        self.pathspec.matches_path(path, true)
    }

    /// Returns whether the file at the absolute `path` is in the worktree of `view` and is selected.
    pub fn contains_absolute(&self, view: &RepositoryView, path: &Path) -> bool {
        path.strip_prefix(&view.root).is_ok_and(|path| self.contains_file(path))
    }
}

/// Returns the status entries at or under `scope`, including files that earlier steps left uncommitted.
fn list_simulated_changes(
    simulation: &Simulation,
    repository: &Repository,
    scope: &Path,
) -> QueryResult<Vec<StatusEntry>> {
    let state = &simulation.state.git;
    let mut entries = simulation.queries.repositories.list_changes(repository, scope)?;
    entries.retain(|entry| !state.exposed.contains(&repository.root().join(&entry.path)));
    entries.extend(state.exposed.iter().filter_map(|file| {
        let path =
            file.strip_prefix(repository.root()).ok().filter(|path| path.starts_with(scope))?;
        Some(StatusEntry { path: path.into(), state: *state.index.get(file).unwrap_or(&UNSTAGED) })
    }));
    Ok(entries)
}

/// Returns the entries of `selection` whose content no commit or stash contains.
pub(super) fn list_uncommitted(
    simulation: &Simulation,
    view: &RepositoryView,
    selection: &PathSelection,
) -> QueryResult<Vec<StatusEntry>> {
    if view.source == WorktreeSource::Unknown {
        return Err(QueryError::Unresolved);
    }
    let Some(repository) = view.get_worktree_on_disk() else { return Ok(Vec::new()) };
    let state = &simulation.state.git;
    let mut statuses: BTreeMap<PathBuf, FileStatus> = BTreeMap::new();
    for prefix in selection.pathspec.prefixes() {
        let entries = list_simulated_changes(simulation, repository, prefix)?;
        statuses.extend(entries.into_iter().map(|entry| (entry.path, entry.state)));
    }
    statuses.extend(
        state.index.iter().filter_map(|(file, status)| {
            Some((file.strip_prefix(&view.root).ok()?.into(), *status))
        }),
    );
    let is_listed = |entry: &StatusEntry| {
        let may_be_directory = matches!(entry.state, FileStatus::Ignored | FileStatus::Repository);
        selection.pathspec.matches_path(&entry.path, may_be_directory)
            && (state.saved.is_empty() || !state.saved.contains(&view.root.join(&entry.path)))
    };
    Ok(statuses
        .into_iter()
        .map(|(path, state)| StatusEntry { path, state })
        .filter(is_listed)
        .collect())
}

/// Returns the absolute paths of the uncommitted files of `selection` whose status satisfies `predicate`.
///
/// Returns no path if the status is unreadable, so that the caller records nothing as saved.
pub(super) fn list_uncommitted_files(
    simulation: &Simulation,
    view: &RepositoryView,
    selection: &PathSelection,
    predicate: impl Fn(FileStatus) -> bool,
) -> Vec<PathBuf> {
    let entries = list_uncommitted(simulation, view, selection).into_iter().flatten();
    entries.filter(|entry| predicate(entry.state)).map(|entry| view.root.join(entry.path)).collect()
}

/// Returns whether a file of `selection` has an unresolved conflict.
pub(super) fn has_conflict(
    simulation: &Simulation,
    view: &RepositoryView,
    selection: &PathSelection,
) -> bool {
    !list_uncommitted_files(simulation, view, selection, |status| status == FileStatus::Conflicted)
        .is_empty()
}

/// Returns whether `status` is that of a tracked file that exists and has uncommitted content.
pub(super) fn is_modified(status: FileStatus) -> bool {
    matches!(status, FileStatus::Changed { deleted: false, .. } | FileStatus::Conflicted)
}
