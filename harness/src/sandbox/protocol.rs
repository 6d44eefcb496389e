//! The requests that a sandbox's worker accepts, and its replies.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::process::Output;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// Runs a program to completion. Replies with `Output`.
    RunProcess(ProcessSpec),
    /// Starts a program in the background, with its output redirected to the given file.
    StartServer(ProcessSpec, PathBuf),
    /// Kills every process that earlier requests left running.
    KillProcesses,
    /// Sends a POST request. Replies with `Output`, whose standard output is the response body.
    SendHttp(HttpRequest),
    /// Replies with `File`.
    ReadFile(PathBuf),
    WriteFiles(Vec<FileWrite>),
    /// Saves the current state. Replies with `Failed` if a snapshot cannot represent it.
    Capture(Stage),
    /// Restores a saved state. Replies with `Failed` if the state must be rebuilt instead.
    Restore(Stage),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Reply {
    Done,
    Failed,
    Output(Output),
    /// The content of a regular file, or `None` if there is no such readable file.
    File(Option<ByteBuf>),
    /// The message of an I/O error.
    Error(String),
}

/// The states of a sandbox that have a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Stage {
    Empty,
    /// After the fixture's script.
    Fixture,
    /// After a scenario file's setup.
    File,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ProcessSpec {
    /// The program and its arguments. A bare program name is searched in the `PATH` of `env`.
    pub(super) argv: Vec<String>,
    /// Candidates for the working directory. The first one that exists is used.
    pub(super) directories: Vec<PathBuf>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) stdin: ByteBuf,
    pub(super) timeout: Duration,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct HttpRequest {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: ByteBuf,
    pub(crate) timeout: Duration,
}

/// A file to create, together with its parent directories.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FileWrite {
    pub(super) path: PathBuf,
    pub(super) content: FileContent,
    /// Whether an existing file is replaced. Otherwise it is kept.
    pub(super) overwrite: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum FileContent {
    Data(ByteBuf),
    Executable(ByteBuf),
    Symlink(PathBuf),
}

impl FileContent {
    pub(crate) fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Data(ByteBuf::from(bytes))
    }
}
