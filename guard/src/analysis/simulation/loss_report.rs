//! The result of a search for unrecoverable content.

use std::path::PathBuf;

use crate::{analysis::queries::error::QueryError, model::hazard::MAX_ITEMS};

/// The content that destroying a path would lose.
#[derive(Debug, Default)]
pub struct DataLossReport {
    /// Files whose content has no other copy.
    pub unsaved: Vec<PathBuf>,
    /// Files with no other copy that this session or a code generator wrote.
    pub agent_authored: Vec<PathBuf>,
    /// Files outside the project.
    pub outside_project: Vec<PathBuf>,
    /// Git directories with history that no remote has.
    pub repositories: Vec<PathBuf>,
    /// The first error, if the report is incomplete.
    pub error: Option<QueryError>,
    /// Root of the deletion. A copy under this path does not count as a backup. Empty if nothing is deleted.
    pub deleted_root: PathBuf,
    /// Number of directory entries visited.
    pub visited_count: usize,
}

impl DataLossReport {
    /// Returns `true` if a message could not list further files.
    pub fn is_full(&self) -> bool {
        self.unsaved.len() + self.outside_project.len() >= MAX_ITEMS
    }

    /// Records `error`, unless the report already has one.
    pub fn record_error(&mut self, error: QueryError) {
        self.error.get_or_insert(error);
    }
}
