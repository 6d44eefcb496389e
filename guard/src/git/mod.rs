//! Access to git repositories and working trees. Never executes a program that a repository
//! configures.

pub(crate) mod cursor;
pub(crate) mod entry_filter;
pub(crate) mod git_config;
pub(crate) mod gitignore;
pub(crate) mod index;
pub(crate) mod object;
pub(crate) mod object_directories;
pub(crate) mod parallel;
pub(crate) mod path_set;
pub(crate) mod pathspec;
pub(crate) mod ref_updates;
pub mod repository;
pub(crate) mod scan;
pub(crate) mod scan_result;
mod staged;
pub(crate) mod stat;
pub(crate) mod status;
#[cfg(all(test, unix))]
mod tests;

use std::path::PathBuf;

pub use self::{
    gitignore::is_ignored_by_patterns,
    object::{HashKind, ObjectId},
};
use self::{index::Index, path_set::PathSet};
use crate::git::repository::Repository;

/// A path whose content differs from `HEAD` or is not tracked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusEntry {
    /// The path, relative to the root.
    pub path: PathBuf,
    /// The status of the path.
    pub state: FileStatus,
}

/// How a path differs from HEAD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    /// A tracked file with changes.
    Changed {
        /// The index differs from HEAD.
        staged: bool,
        /// The working tree differs from the index.
        unstaged: bool,
        /// The working tree has no such file.
        deleted: bool,
    },
    /// A file with an unresolved conflict.
    Conflicted,
    /// A file that git neither tracks nor ignores.
    Untracked,
    /// An ignored file, or a directory that is ignored as a whole.
    Ignored,
    /// A nested repository or a submodule.
    Repository,
}

/// An error that occurred while reading a working tree or its repository.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file system operation failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A libgit2 operation failed.
    #[error("{0}")]
    Git(String),
    /// The index cannot be parsed.
    #[error("git's index is damaged or in an unknown format")]
    Index,
    /// A scan exceeded its limit on the number of files.
    #[error("too many untracked files")]
    TooManyFiles,
}

impl From<&git2::Error> for Error {
    fn from(error: &git2::Error) -> Self {
        Self::Git(error.message().into())
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::from(&error)
    }
}

/// Returns the paths at or under the root-relative paths in `scope` that differ from `HEAD`, sorted
/// by path.
///
/// An empty `scope` selects the whole worktree. A scope path inside an ignored directory is
/// reported itself, and one inside a nested repository is reported as that repository. As in git, a
/// file that was removed only from the index has two entries.
pub fn compute_status(repo: &Repository, scope: &[PathBuf]) -> Result<Vec<StatusEntry>, Error> {
    status::compute_status(repo, &PathSet::from_paths(scope))
}

/// Returns the paths in the index that are at or under a path in `scope`.
pub fn list_tracked_paths(repo: &Repository, scope: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let scope = PathSet::from_paths(scope);
    let index = Index::read(repo.git_dir(), repo.read_hash_kind()?, &scope)?;
    let paths =
        index.entries.iter().map(|entry| &entry.path).filter(|path| scope.covers_path(path));
    Ok(paths.map(|path| stat::bytes_to_path(path)).collect())
}
