//! Gives each case a home and a temporary directory in the state that its scenario describes.
//!
//! A sandbox keeps one fixture. It runs the fixture's script and each file's setup once, takes a
//! snapshot, and rewrites only the entries that a case changed. Nothing is moved, so absolute paths
//! in worktrees, remotes and a hook's own state stay valid.
//!
//! All programs and file operations go through a worker. Under confinement the worker is a
//! long-lived child process, so the cost of confinement is paid once for each sandbox.

mod access;
#[cfg(target_os = "linux")]
mod bubblewrap;
mod change_tracker;
mod confinement;
mod connection;
mod directories;
mod directory_snapshot;
mod file_tree;
mod fixture;
mod git_index;
#[cfg(target_os = "linux")]
mod landlock;
mod pool;
mod protocol;
mod resources;
mod session;
mod tools;
mod worker;
#[cfg(target_os = "linux")]
mod worker_process;

pub(crate) use access::{find_installation, list_tool_directories};
pub use confinement::Confinement;
pub(crate) use file_tree::{DEPENDENCY_DIRECTORIES, FileTree};
pub(crate) use pool::Pool;
pub(crate) use protocol::{FileContent, HttpRequest};
pub(crate) use resources::HookResources;
pub(crate) use session::{HookProcess, SandboxSession};

/// Part of the message that the stub of a network client prints.
pub(crate) const OUTSIDE_CLIENT_NOTICE: &str = "is an outside client, and was not run";
