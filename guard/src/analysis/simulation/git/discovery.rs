//! Finds the worktree that a git command runs in, among those on disk and those that earlier steps create.

use std::{path::Path, rc::Rc};

use super::{state::WorktreeSource, view::RepositoryView};
use crate::{
    analysis::simulation::{Simulation, overlay::Node},
    effects::git::{GitCommand, RepositoryLocation},
    git::repository::Repository,
    shell::interpreter::{FileSystem, FileType, SymbolicPath},
};

/// Returns the worktree that `command` runs in, or `None` if there is no repository.
pub(super) fn find_worktree(
    simulation: &Simulation,
    command: &GitCommand,
) -> Option<RepositoryView> {
    let RepositoryLocation { cwd, git_dir, work_tree } = &command.location;
    let files = &simulation.state.files;
    let resolve_option = |path: &Option<SymbolicPath>| match path {
        Some(path) => path.as_known().map(|path| Some(files.resolve_path(path, true))),
        None => Some(None),
    };
    let mut view = match (cwd, resolve_option(git_dir), resolve_option(work_tree)) {
        (Some(cwd), Some(None), Some(None)) => {
            discover_worktree(simulation, &files.resolve_path(cwd, true))?
        }
        (Some(cwd), Some(git_dir), Some(work_tree)) => {
            let cwd = files.resolve_path(cwd, true);
            open_explicit_worktree(simulation, &cwd, git_dir.as_deref(), work_tree.as_deref())?
        }
        _ => {
            simulation.precision.request_precise_pass();
            return Some(create_unknown_view(simulation, command));
        }
    };
    view.config_overrides.clone_from(&command.config_overrides);
    Some(view)
}

/// Returns a view of a worktree that is in an unknown directory or on another machine.
pub(super) fn create_unknown_view(simulation: &Simulation, command: &GitCommand) -> RepositoryView {
    create_view_without_repository(simulation, command, Path::new(""), WorktreeSource::Unknown)
}

/// Returns a view of a directory outside any repository, which has as little to lose as a new repository.
pub(super) fn create_empty_view(simulation: &Simulation, command: &GitCommand) -> RepositoryView {
    let cwd = command.location.cwd.as_deref().unwrap_or(Path::new(""));
    create_view_without_repository(simulation, command, cwd, WorktreeSource::Initialized)
}

fn create_view_without_repository(
    simulation: &Simulation,
    command: &GitCommand,
    root: &Path,
    source: WorktreeSource,
) -> RepositoryView {
    let mut view = RepositoryView::new(root, source, None, &simulation.state.git);
    view.config_overrides.clone_from(&command.config_overrides);
    view
}

/// Returns the worktree that `--git-dir` and `--work-tree` select, at least one of which is given.
fn open_explicit_worktree(
    simulation: &Simulation,
    cwd: &Path,
    git_dir: Option<&Path>,
    work_tree: Option<&Path>,
) -> Option<RepositoryView> {
    let git_dir = match git_dir {
        Some(link) if link.is_file() => Repository::from_root(link.parent()?)?.git_dir().to_owned(),
        Some(directory) => directory.to_owned(),
        None => simulation.queries.repositories.find_containing(cwd)?.git_dir().to_owned(),
    };
    let repository = Repository::with_git_dir(work_tree.unwrap_or(cwd), &git_dir)?;
    Some(create_disk_view(simulation, repository.into(), cwd))
}

fn discover_worktree(simulation: &Simulation, cwd: &Path) -> Option<RepositoryView> {
    let (files, state) = (&simulation.state.files, &simulation.state.git);
    let disk_path = match files.get_node(cwd) {
        Node::OnDisk(origin) | Node::Copy(origin) => origin,
        _ => cwd.to_owned(),
    };
    let open_bare = || {
        let has_objects = disk_path.join("objects").is_dir();
        has_objects.then(|| Repository::with_git_dir(&disk_path, &disk_path))?.map(Rc::new)
    };
    let repository = simulation.queries.repositories.find_containing(&disk_path).or_else(open_bare);
    let created = cwd.ancestors().find_map(|ancestor| state.worktrees.get_key_value(ancestor));
    match created {
        Some((root, created))
            if repository.as_ref().is_none_or(|outer| root.starts_with(outer.root())) =>
        {
            let mut view =
                RepositoryView::new(root, created.source, created.repository.clone(), state);
            view.cwd = cwd.into();
            Some(view)
        }
        // No command runs in a missing directory, unless an unmodeled program creates it.
        _ if files.get_file_type(cwd, true) != Some(FileType::Directory) => None,
        _ => Some(create_disk_view(simulation, repository?, &disk_path)),
    }
}

fn create_disk_view(
    simulation: &Simulation,
    repository: Rc<Repository>,
    cwd: &Path,
) -> RepositoryView {
    let mut view = RepositoryView::from_disk(repository, &simulation.state.git);
    if cwd.starts_with(&view.root) {
        view.cwd = cwd.into();
    }
    view
}
