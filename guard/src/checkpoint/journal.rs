//! The numbered checkpoints in `ledger.jsonl`. A later line with the same number replaces the
//! earlier one.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use super::{error::Result, json_lines::JsonLines, snapshot::Snapshot};
use crate::git::{ObjectId, object::as_optional_text, stat::FileTime};

/// The `tool` of a checkpoint at the start of a turn that no call followed.
pub(crate) const PROMPT_TOOL: &str = "prompt";
/// The `tool` of a checkpoint at the end of a turn.
pub(crate) const STOP_TOOL: &str = "stop";
/// The `tool` of the checkpoint that an undo or redo resulted in.
pub(crate) const RESTORED_TOOL: &str = "restored";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub number: u64,
    /// Seconds since the Unix epoch.
    pub time: i64,
    /// Orders the checkpoint among the other records of its store.
    #[serde(default)]
    pub sequence: FileTime,
    /// The tool or event that followed the checkpoint.
    pub tool: String,
    /// The command or files of that call, with credentials masked.
    pub subject: String,
    /// Whether a turn began at this checkpoint.
    pub prompt: bool,
    /// `None` if `HEAD` was detached or the branch is unknown.
    pub branch: Option<String>,
    #[serde(with = "as_optional_text")]
    pub head: Option<ObjectId>,
    pub files: Snapshot,
    /// Whether the checkpoint was migrated from a version 1 store.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub migrated: bool,
    /// Set on a migrated checkpoint that an undo or redo resulted in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored: Option<MigratedRestore>,
    /// The time and commit of the line of safety-net's ledger that the checkpoint was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub safety_net: Option<String>,
}

impl Checkpoint {
    /// Returns whether the checkpoint comes from version 1 or safety-net, which recorded no authors.
    pub fn is_imported(&self) -> bool {
        self.migrated || self.safety_net.is_some()
    }
}

/// An undo or redo in a version 1 store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MigratedRestore {
    pub is_redo: bool,
    /// The number of the checkpoint before the restore.
    pub from: u64,
    /// The number of the restored checkpoint.
    pub to: Option<u64>,
    /// A digest of the paths to which the restore was limited.
    pub paths: Option<String>,
}

/// The event that causes a checkpoint.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CheckpointTrigger<'t> {
    Call { tool: &'t str, subject: &'t str },
    Prompt,
    Stop,
    Restored,
}

pub(crate) struct Journal(pub JsonLines);

impl Journal {
    pub fn new(store_directory: &Path) -> Self {
        Self(JsonLines(store_directory.join("ledger.jsonl")))
    }

    /// Returns all checkpoints, oldest first.
    pub fn list_checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let lines = self.0.read_all::<Checkpoint>()?.into_iter();
        let by_number: BTreeMap<u64, Checkpoint> = lines.map(|line| (line.number, line)).collect();
        Ok(by_number.into_values().collect())
    }
}
