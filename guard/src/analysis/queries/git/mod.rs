//! Read-only queries on git repositories as they are on disk.

pub mod branches;
pub mod hooks;
pub mod stored_blobs;

use super::error::QueryError;

impl From<crate::git::Error> for QueryError {
    fn from(error: crate::git::Error) -> Self {
        Self::from_git(error)
    }
}
