//! What the hook under test adds to every sandbox.

use std::{collections::BTreeMap, path::PathBuf};

use super::protocol::FileContent;

#[derive(Clone, Debug, Default)]
pub(crate) struct HookResources {
    /// Programs to put on `PATH`, by name.
    pub(crate) programs: BTreeMap<String, PathBuf>,
    /// Files to write after the fixture, by their path relative to the home.
    pub(crate) files: BTreeMap<PathBuf, FileContent>,
    /// Like `files`, but a file of the fixture with the same path is kept.
    pub(crate) copies: BTreeMap<PathBuf, FileContent>,
    /// Symbolic links to real dependency directories, by their path relative to the home. They are
    /// created only under confinement, where no command can write through them.
    pub(crate) dependency_links: BTreeMap<PathBuf, PathBuf>,
    pub(crate) env: BTreeMap<String, String>,
    /// Real paths that the hook and the scenarios' commands may read.
    pub(crate) readable: Vec<PathBuf>,
    /// Real paths that the hook may write.
    pub(crate) writable: Vec<PathBuf>,
    /// Whether the hook may use the machine's network.
    pub(crate) has_network: bool,
    /// The TCP ports of the hook's own HTTP server.
    pub(crate) server_ports: Vec<u16>,
}

impl HookResources {
    /// Returns whether the hook has permissions that the scenarios' commands must not have.
    pub(super) fn has_extra_permissions(&self) -> bool {
        self.has_network || !self.writable.is_empty()
    }
}
