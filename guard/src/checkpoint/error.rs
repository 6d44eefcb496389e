//! The errors of saving and reading checkpoints.

use std::io;

use crate::git::{self, ObjectId};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error("timed out waiting for another hookrail process to unlock the checkpoint store")]
    LockTimeout,
    #[error("the checkpoint store has format version {0}, which needs a newer hookrail")]
    NewerFormat(u32),
    #[error("the stored object {0} is missing or damaged")]
    DamagedObject(ObjectId),
    #[error("there is no checkpoint #{0}; `hookrail list` shows those that exist")]
    NoSuchCheckpoint(u64),
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Io(error.into())
    }
}
