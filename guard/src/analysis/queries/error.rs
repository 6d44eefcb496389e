//! The error of a failed query.

use std::{
    fmt, fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

/// The reason why a query has no result. A failed query never means that no data is at risk.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    /// Reading `path` failed.
    #[error("{} (cannot be read: {kind})", path.display())]
    Io { path: PathBuf, kind: ErrorKind },
    /// Reading a repository failed.
    #[error("the repository cannot be read: {0}")]
    Git(String),
    /// The query exceeded the limit that the message describes.
    #[error("{0}")]
    LimitExceeded(&'static str),
    /// The result depends on values that are known only at run time.
    #[error("the target is known only at run time")]
    Unresolved,
}

/// The result of a query.
pub type QueryResult<T> = Result<T, QueryError>;

impl QueryError {
    /// Wraps the `error` that reading `path` returned.
    pub fn from_io(path: &Path, error: &io::Error) -> Self {
        Self::Io { path: path.into(), kind: error.kind() }
    }

    /// Wraps an `error` from the `git` module.
    pub fn from_git(error: impl fmt::Display) -> Self {
        Self::Git(error.to_string())
    }
}

/// Returns the metadata of `path` without following a final symlink, or `None` if no file can exist there.
pub fn read_metadata(path: &Path) -> QueryResult<Option<fs::Metadata>> {
    const MAX_FILE_NAME_BYTES: usize = 255;
    match fs::symlink_metadata(path) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput => Ok(None),
            // A path that is too long as a whole is still reachable through a relative path.
            ErrorKind::InvalidFilename
                if cfg!(windows) || path.iter().any(|name| name.len() > MAX_FILE_NAME_BYTES) =>
            {
                Ok(None)
            }
            _ => Err(QueryError::from_io(path, &error)),
        },
    }
}
