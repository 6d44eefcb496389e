//! Simulates the commands that overwrite or delete selected files: restore, clean, rm and submodule resets.

use std::{path::Path, rc::Rc};

use super::{
    discard::discard_changes,
    operation::DiscardCause,
    state::RefTarget,
    status::{PathSelection, has_conflict},
    view::RepositoryView,
};
use crate::{
    analysis::{
        queries::repositories::list_tracked_files,
        simulation::{Simulation, delete},
    },
    effects::git::Restore,
    git::{FileStatus, StatusEntry, repository::Repository},
    model::{hazard::GitSafeOperation, symbolic_string::SymbolicString},
};

/// Simulates `git restore`, or `git checkout` with paths.
pub(super) fn restore_files(simulation: &mut Simulation, view: &RepositoryView, restore: &Restore) {
    let selection = PathSelection::parse(view, &restore.paths);
    let source =
        restore.source.as_ref().and_then(|source| view.resolve_revision(source.as_symbolic()));
    let cause = if selection.is_whole_directory()
        && !(restore.resolves_conflicts && has_conflict(simulation, view, &selection))
    {
        DiscardCause::RestoreAll(restore.operation)
    } else {
        DiscardCause::Other(Some(restore.operation))
    };
    // Unlike `restore`, `checkout` leaves a file unchanged if the commit does not contain it.
    let is_skipped = |path: &Path| {
        restore.operation == GitSafeOperation::CheckoutRefPaths
            && matches!(source, Some(RefTarget::Stored(_)))
            && !view.has_tree_entry(source, path)
    };
    discard_changes(simulation, view, cause, &selection, |entry| match entry.state {
        FileStatus::Changed { .. } if !restore.keeps_index => !is_skipped(&entry.path),
        FileStatus::Changed { unstaged, .. } => unstaged,
        FileStatus::Untracked | FileStatus::Ignored => view.has_tree_entry(source, &entry.path),
        FileStatus::Conflicted | FileStatus::Repository => false,
    });
}

/// Simulates a `git clean` of `paths` that is not rejected for lack of `--force`.
pub(super) fn clean_files(
    simulation: &mut Simulation,
    view: &RepositoryView,
    paths: &[SymbolicString],
    deletes_untracked: bool,
    deletes_ignored: bool,
) {
    let is_deleted = |entry: &StatusEntry| match entry.state {
        FileStatus::Untracked => deletes_untracked,
        FileStatus::Ignored => deletes_ignored,
        _ => false,
    };
    discard_changes(
        simulation,
        view,
        DiscardCause::Clean,
        &PathSelection::parse(view, paths),
        is_deleted,
    );
}

/// Simulates `git rm`, which deletes a modified file only if `is_forced` is true.
pub(super) fn remove_tracked_files(
    simulation: &mut Simulation,
    view: &RepositoryView,
    paths: &[SymbolicString],
    is_forced: bool,
) {
    if is_forced {
        let selection = PathSelection::parse(view, paths);
        reset_submodules(simulation, view, &selection, true);
        discard_changes(simulation, view, DiscardCause::Other(None), &selection, |entry| {
            matches!(entry.state, FileStatus::Changed { .. })
        });
    }
    if view.get_worktree_on_disk().is_none() {
        return;
    }
    let paths = paths.iter().filter_map(|path| view.to_relative_path(path.as_literal()?));
    for path in paths.filter(|path| !path.is_empty()).map(|path| view.root.join(path)) {
        if let Some(file_type) = simulation.state.files.get_resolved_file_type(&path) {
            delete::remove_path(simulation, &path, file_type);
        }
    }
}

/// Returns the checked-out submodules that `selection` contains.
pub(super) fn list_submodules(
    simulation: &Simulation,
    view: &RepositoryView,
    selection: &PathSelection,
) -> Vec<Rc<Repository>> {
    let repository = view.get_worktree_on_disk().filter(|_| view.root.join(".gitmodules").exists());
    let tracked =
        repository.and_then(|repository| list_tracked_files(repository, Path::new("")).ok());
    let open_submodule = |root: std::path::PathBuf| {
        let inner =
            root.is_dir().then(|| simulation.queries.repositories.find_containing(&root))?;
        inner.filter(|inner| inner.root() == root)
    };
    let selected = tracked.into_iter().flatten().filter(|path| selection.contains_directory(path));
    selected.filter_map(|path| open_submodule(view.root.join(path))).collect()
}

/// Discards the changes in the submodules of `selection`, and with `deinitializes` their untracked files.
pub(super) fn reset_submodules(
    simulation: &mut Simulation,
    view: &RepositoryView,
    selection: &PathSelection,
    deinitializes: bool,
) {
    let cause = DiscardCause::Other(deinitializes.then_some(GitSafeOperation::SubmoduleDeinit));
    for submodule in list_submodules(simulation, view, selection) {
        let view = &RepositoryView::from_disk(submodule, &simulation.state.git);
        discard_changes(simulation, view, cause, &PathSelection::select_all(view), |entry| {
            match entry.state {
                FileStatus::Changed { .. } | FileStatus::Conflicted => true,
                FileStatus::Untracked | FileStatus::Repository => deinitializes,
                FileStatus::Ignored => false,
            }
        });
    }
}
