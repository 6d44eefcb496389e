//! Errors that prevent a run. An incorrect response from a hook is a test result, not an error.

use std::{fmt, io, path::Path};

/// An error that prevents the harness from running.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An input file is malformed.
    #[error(transparent)]
    Malformed(#[from] Diagnostic),
    /// A file or directory could not be read or written.
    #[error("{path}: {cause}")]
    File {
        /// The path of the failed operation.
        path: String,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The hook does not start.
    #[error("the hook cannot start: {0}")]
    CannotStart(String),
    /// A sandbox could not be created, or a scenario's setup script failed.
    #[error("{0}")]
    Sandbox(String),
    /// Commands would have to run unconfined.
    #[error("refusing to execute commands without confinement: {0}")]
    Unconfined(String),
}

/// The result type of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error at a line of an input file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic {
    /// The path of the file.
    pub file: String,
    /// The one-based line number.
    pub line: usize,
    /// The error message.
    pub cause: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.cause)
    }
}

/// Adds a path to an I/O error.
pub(crate) trait PathContext<T> {
    fn with_path(self, path: &Path) -> Result<T>;
}

impl<T> PathContext<T> for io::Result<T> {
    fn with_path(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { path: path.display().to_string(), cause })
    }
}
