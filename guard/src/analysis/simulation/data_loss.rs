//! Finds the content at or under a path on disk that has no other copy.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::{
    Simulation,
    backups::has_backup,
    operation::DataLossReport,
    provenance::{is_agent_authored, is_created_by_agent},
    scripts::is_project_script_output,
};
use crate::{
    analysis::queries::{
        error::{QueryError, read_metadata},
        path_zones::PathZone,
    },
    git::{FileStatus, StatusEntry, repository::Repository},
    support::{
        build_artifacts::{IgnoreStatus, is_build_artifact, is_generated, is_tool_directory},
        files,
    },
};

/// Maximum number of directory entries visited for one report.
const MAX_VISITED_ENTRIES: usize = 200_000;

/// Maximum depth of the search for repositories under a temporary path.
const MAX_TEMP_DEPTH: usize = 3;

/// Selects the files that count as lost. Excludes those that an earlier command moved, replaced or copied.
pub type FilePredicate<'a> = &'a dyn Fn(&Path) -> bool;

/// Adds to `report` the files at or under `path` that satisfy `predicate` and cannot be recovered.
pub fn find_unrecoverable_files(
    simulation: &Simulation,
    path: &Path,
    predicate: FilePredicate,
    report: &mut DataLossReport,
) {
    LossScanner { simulation, predicate, report }.scan_path(path);
}

/// Adds the uncommitted `file` to `report` as agent-authored or unsaved, unless it has a backup.
pub fn classify_unsaved_file(
    simulation: &Simulation,
    repository: Option<&Repository>,
    file: &Path,
    report: &mut DataLossReport,
) {
    if let Some(repository) = repository {
        if simulation.queries.is_session_temp_repository(repository) {
            return;
        }
        if is_agent_authored(simulation, repository, file, &report.deleted_root)
            || is_generated(file)
        {
            return report.agent_authored.push(file.into());
        }
    }
    if !is_created_by_agent(simulation, file)
        && (!has_backup(simulation, repository, file, &report.deleted_root)
            || has_other_version(simulation, repository, file))
    {
        report.unsaved.push(file.into());
    }
}

/// Returns `true` if an earlier command committed or stashed the content of `file`.
pub fn is_saved_by_git(simulation: &Simulation, file: &Path) -> bool {
    simulation.state.git.saved.contains(file)
}

/// Returns `true` if `file` has a version besides its content on disk: a staged one, or one that an earlier command restores.
fn has_other_version(
    simulation: &Simulation,
    repository: Option<&Repository>,
    file: &Path,
) -> bool {
    simulation.state.git.exposed.contains(file)
        || repository.is_some_and(|repository| {
            matches!(
                simulation.queries.repositories.get_file_state(repository, file),
                Ok(Some(FileStatus::Changed { staged: true, unstaged: true, .. })) | Err(_)
            )
        })
}

struct LossScanner<'a> {
    simulation: &'a Simulation<'a>,
    predicate: FilePredicate<'a>,
    report: &'a mut DataLossReport,
}

impl LossScanner<'_> {
    fn scan_path(&mut self, path: &Path) {
        let queries = self.simulation.queries;
        let repository = queries.find_repository(path);
        match (queries.zones.classify_path(path, repository.as_deref()), repository) {
            (PathZone::Scratch, _) => {}
            (PathZone::Outside, _) => self.walk_directory(path, Self::visit_outside_project),
            (_, Some(repository)) => {
                if !queries.is_session_temp_repository(&repository) {
                    self.scan_worktree(&repository, path);
                }
            }
            (PathZone::Temp, None) => self.scan_temp_directory(path),
            (PathZone::Project, None) => self.scan_untracked(None, path, IgnoreStatus::Untracked),
        }
    }

    fn visit_outside_project(&mut self, path: &Path, is_directory: bool) -> bool {
        if is_directory {
            if let Some(repository) = Repository::from_root(path)
                && repository.common_dir().starts_with(path)
                && !is_created_by_agent(self.simulation, repository.common_dir())
            {
                self.report.repositories.push(repository.common_dir().into());
            }
        } else if (self.predicate)(path)
            && !is_created_by_agent(self.simulation, path)
            && !is_marker_file(path)
        {
            self.report.outside_project.push(path.into());
        }
        !path.ends_with(".git")
    }

    /// Scans the repositories under the temporary `root`. Other temporary files are disposable.
    fn scan_temp_directory(&mut self, root: &Path) {
        let max_depth = root.components().count() + MAX_TEMP_DEPTH;
        self.walk_directory(root, |scanner, path, is_directory| {
            if is_directory && path.join(".git").exists() {
                if scanner.simulation.queries.repositories.find_containing(path).is_some() {
                    scanner.scan_path(path);
                }
                return false;
            }
            // A directory that the user cannot list contains none of the user's repositories.
            let is_forbidden =
                || path.read_dir().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
            is_directory && path.components().count() < max_depth && !is_forbidden()
        });
    }

    fn scan_worktree(&mut self, repository: &Repository, path: &Path) {
        let repositories = &self.simulation.queries.repositories;
        let scope = path.strip_prefix(repository.root()).unwrap_or(path);
        let tool_directory = scope.ancestors().find(|directory| {
            directory.file_name().is_some_and(|name| is_tool_directory(&name.to_string_lossy()))
        });
        if tool_directory.is_some_and(|directory| {
            repositories.is_fully_untracked(repository, directory) == Ok(true)
        }) {
            return;
        }
        if repository.common_dir().starts_with(path)
            && (self.predicate)(repository.common_dir())
            && super::git::unpushed_history::has_unpushed_history(self.simulation, repository)
        {
            self.report.repositories.push(repository.common_dir().into());
        }
        // The disk does not yet have the content that an earlier `git stash pop` restores.
        for file in self.simulation.state.git.popped.iter().filter(|file| file.starts_with(path)) {
            if !is_saved_by_git(self.simulation, file) && (self.predicate)(file) {
                self.report.unsaved.push(file.clone());
            }
        }
        match repositories.list_changes(repository, scope) {
            Ok(entries) => {
                for entry in entries {
                    if self.report.is_full() {
                        break;
                    }
                    self.scan_status_entry(repository, entry);
                }
            }
            Err(error) => self.report.record_error(error),
        }
    }

    fn scan_status_entry(&mut self, repository: &Repository, entry: StatusEntry) {
        let queries = self.simulation.queries;
        let path = files::join_components(repository.root(), &entry.path);
        if is_saved_by_git(self.simulation, &path) {
            return;
        }
        match entry.state {
            // While the conflict markers remain, the index has both sides of the file.
            FileStatus::Conflicted
                if files::read_text(&path).is_ok_and(|text| text.contains("<<<<<<< ")) => {}
            FileStatus::Changed { unstaged: true, deleted: false, .. } | FileStatus::Conflicted => {
                self.scan_file(Some(repository), &path);
            }
            FileStatus::Changed { .. } => {}
            FileStatus::Repository => {
                let status = IgnoreStatus::Untracked;
                if path != repository.root()
                    && let Some(nested) = queries.repositories.find_containing(&path)
                    && nested.root() == path
                    && !queries.is_under_artifact_directory(Some(repository), &path, status)
                {
                    self.scan_worktree(&nested, &path);
                }
            }
            FileStatus::Untracked => {
                self.scan_untracked(Some(repository), &path, IgnoreStatus::Untracked);
            }
            FileStatus::Ignored => {
                self.scan_untracked(Some(repository), &path, IgnoreStatus::Ignored);
            }
        }
    }

    fn scan_untracked(
        &mut self,
        repository: Option<&Repository>,
        root: &Path,
        status: IgnoreStatus,
    ) {
        if self.simulation.queries.is_under_artifact_directory(repository, root, status) {
            return;
        }
        self.walk_directory(root, |scanner, path, is_directory| {
            if is_build_artifact(path, is_directory, status) {
                return false;
            }
            match is_directory.then(|| Repository::from_root(path)).flatten() {
                Some(nested) => scanner.scan_worktree(&nested, nested.root()),
                None if is_directory => return true,
                None if status == IgnoreStatus::Ignored
                    && repository.is_some_and(|repository| {
                        is_project_script_output(scanner.simulation, repository.root(), path)
                    }) => {}
                None => scanner.scan_file(repository, path),
            }
            false
        });
    }

    fn scan_file(&mut self, repository: Option<&Repository>, file: &Path) {
        match read_metadata(file) {
            Ok(Some(metadata))
                if metadata.is_file() && metadata.len() > 0 && (self.predicate)(file) =>
            {
                classify_unsaved_file(self.simulation, repository, file, self.report);
            }
            Ok(_) => {}
            Err(error) => self.report.record_error(error),
        }
    }

    /// Calls `visit` in name order for `root` and each entry under it except symlinks. `visit` receives the path and
    /// whether it is a directory, and returns whether to descend into it.
    fn walk_directory(
        &mut self,
        root: &Path,
        mut visit: impl FnMut(&mut Self, &Path, bool) -> bool,
    ) {
        let mut stack = match read_metadata(root) {
            Ok(metadata) => {
                Vec::from_iter(metadata.map(|metadata| (root.into(), metadata.file_type())))
            }
            Err(error) => return self.report.record_error(error),
        };
        while let Some((path, file_type)) = stack.pop().filter(|_| !self.report.is_full()) {
            let path: PathBuf = path;
            self.report.visited_count += 1;
            if self.report.visited_count > MAX_VISITED_ENTRIES {
                return self
                    .report
                    .record_error(QueryError::LimitExceeded("more than 200,000 files"));
            }
            if file_type.is_symlink()
                || !visit(self, &path, file_type.is_dir())
                || !file_type.is_dir()
            {
                continue;
            }
            match list_entries(&path) {
                Ok(entries) => stack.extend(entries.into_iter().rev()),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => self.report.record_error(QueryError::from_io(&path, &error)),
            }
        }
    }
}

/// Lists the entries of `directory`, sorted by name.
fn list_entries(directory: &Path) -> io::Result<Vec<(PathBuf, fs::FileType)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        entries.push((entry.path(), entry.file_type()?));
    }
    entries.sort_by(|left, right| left.0.cmp(&right.0));
    Ok(entries)
}

/// Returns `true` if `file` is empty and is hidden or under a hidden directory, like a tool's lock or stamp file.
fn is_marker_file(file: &Path) -> bool {
    file.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
        && file.metadata().is_ok_and(|metadata| metadata.len() == 0)
}
