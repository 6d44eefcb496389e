//! The record of what each call changed: `changes.jsonl` in a store, one [`Step`] per line.
//!
//! Changes that belong to no call are not recorded. They are the user's, and appear as gaps between
//! the new state of one change and the old state of the next.

use std::{borrow::Cow, collections::BTreeSet};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{
    checkpoint::{
        error::Result,
        file_state::{FileChange, StoredPath},
        git_restore::GitTransition,
        json_lines::JsonLines,
        reader::SnapshotReader,
        store::{Store, StoreId},
    },
    git::{HashKind, ObjectId, object::as_optional_text, stat::FileTime},
    model::request::SessionId,
    support::digest,
};

/// A longer list of changes is stored as a blob, which keeps the log fast to read.
const MAX_INLINE_CHANGES: usize = 8;
const MAX_SESSION_ID_BYTES: usize = 128;

/// A session's id as it is recorded. It is empty if the host sent none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct SessionKey(String);

impl SessionKey {
    pub fn new(session: Option<&SessionId>) -> Self {
        let id = session.map_or("", |session| &session.0);
        Self(if id.len() > MAX_SESSION_ID_BYTES {
            digest::hash_to_file_name([id])
        } else {
            id.into()
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The id by which `hookrail undo --call` selects a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RecordedCallId(String);

impl RecordedCallId {
    pub fn from_checkpoint_number(number: u64) -> Self {
        Self(format!("imported-{number}"))
    }

    pub fn new(session: &SessionKey, started_at: FileTime) -> Self {
        let parts =
            [session.as_str().to_owned(), started_at.0.to_string(), std::process::id().to_string()];
        Self(digest::hash_to_file_name(parts)[..12].into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The call that a step belongs to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CallInfo {
    pub id: RecordedCallId,
    pub session: SessionKey,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// The start time of the turn, which also identifies it.
    pub turn: FileTime,
    pub started_at: FileTime,
    /// The store of the project in which the call ran.
    pub origin: StoreId,
    /// The number of the checkpoint before the call.
    pub checkpoint: u64,
    pub tool: String,
    /// The command or the paths, with credentials masked.
    pub subject: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ChangeList {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inline: Vec<FileChange>,
    /// A blob with a JSON array of the changes.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "as_optional_text")]
    blob: Option<ObjectId>,
}

impl ChangeList {
    pub fn from_changes(inline: Vec<FileChange>) -> Self {
        Self { inline, blob: None }
    }

    /// Creates a list for a stored record, which refers to a blob if there are many `changes`.
    pub fn store_changes(
        store: &Store,
        hash_kind: HashKind,
        changes: Vec<FileChange>,
    ) -> Result<Self> {
        if changes.len() <= MAX_INLINE_CHANGES {
            return Ok(Self::from_changes(changes));
        }
        let blob = store.objects.add_blob(hash_kind, &serde_json::to_vec(&changes)?)?;
        Ok(Self { inline: Vec::new(), blob: Some(blob) })
    }

    pub fn read_changes(&self, reader: &SnapshotReader) -> Result<Cow<'_, [FileChange]>> {
        self.blob
            .map_or(Ok(Cow::Borrowed(&self.inline[..])), |id| reader.read_json(id).map(Cow::Owned))
    }

    /// Returns the objects that the list needs. A damaged list needs none.
    pub fn list_object_ids(&self, reader: &SnapshotReader) -> Vec<ObjectId> {
        let changes = self.read_changes(reader).unwrap_or_default();
        changes.iter().flat_map(FileChange::list_object_ids).chain(self.blob).collect()
    }
}

/// The blobs with the `GitState` before and after a step. `None` means that no repository existed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct GitChange {
    #[serde(with = "as_optional_text")]
    pub before: Option<ObjectId>,
    #[serde(with = "as_optional_text")]
    pub after: Option<ObjectId>,
}

impl GitChange {
    pub fn read_transition(self, reader: &SnapshotReader) -> Result<GitTransition> {
        let [before, after] =
            [self.before, self.after].map(|id| id.map(|id| reader.read_json(id)).transpose());
        Ok(GitTransition { before: before?, after: after? })
    }
}

/// What an undo or redo reverted in one store.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Revert {
    pub is_redo: bool,
    /// The sequences of the reverted steps, in ascending order.
    pub steps: Vec<FileTime>,
    /// If set, every step after this sequence was reverted too.
    pub since: Option<FileTime>,
    /// The paths to which the undo was limited, or none.
    pub scope: Vec<StoredPath>,
    /// The paths that were left unchanged because of a conflict or an error.
    pub unresolved: BTreeSet<StoredPath>,
    /// The paths that were left unchanged for lack of `--remove-new` or `--refs`.
    pub kept: BTreeSet<StoredPath>,
}

/// The changes of one call in one store between two observations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    /// The time of the observation, which identifies the step in its store.
    pub sequence: FileTime,
    pub call: CallInfo,
    /// The branch after the step.
    pub branch: Option<String>,
    /// The tree of `HEAD` before the step.
    #[serde(with = "as_optional_text")]
    pub base: Option<ObjectId>,
    /// The permission map before the step, for re-creating directories.
    #[serde(with = "as_optional_text")]
    pub modes: Option<ObjectId>,
    /// In chronological order for each path.
    pub changes: ChangeList,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitChange>,
    /// Whether the changes may be someone else's, such as those of a concurrent session's call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ambiguous: bool,
    /// Set if the step is an undo or redo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revert: Option<Box<Revert>>,
}

impl Step {
    /// Returns the objects that are needed to revert the step.
    pub fn list_object_ids(&self, reader: &SnapshotReader) -> Vec<ObjectId> {
        let mut ids = self.changes.list_object_ids(reader);
        ids.extend(self.modes);
        if let Some(git) = self.git {
            ids.extend(git.before.into_iter().chain(git.after));
            let transition = git.read_transition(reader).ok();
            let states = transition.iter().flat_map(|it| it.before.iter().chain(&it.after));
            ids.extend(states.flat_map(|state| state.list_object_ids()));
        }
        ids
    }
}

pub(crate) struct ChangeLog(pub JsonLines);

impl ChangeLog {
    pub fn new(store: &Store) -> Self {
        Self(JsonLines(store.directory.join("changes.jsonl")))
    }

    /// Returns all steps, oldest first.
    pub fn list_steps(&self) -> Result<Vec<Step>> {
        Ok(sort_steps(self.0.read_all()?))
    }

    /// Returns the steps of `session`, oldest first, without parsing the others.
    pub fn list_session_steps(&self, session: &SessionKey) -> Result<Vec<Step>> {
        let needle = format!(r#""session":{}"#, serde_json::to_string(session)?);
        let mut steps: Vec<Step> = self.0.read_matching(|line| line.contains_str(&needle))?;
        steps.retain(|step| step.call.session == *session);
        Ok(sort_steps(steps))
    }
}

/// A step of a provisionally ended call is appended later than it was observed.
fn sort_steps(mut steps: Vec<Step>) -> Vec<Step> {
    if !steps.is_sorted_by_key(|step| step.sequence) {
        steps.sort_by_key(|step| step.sequence);
    }
    steps
}

/// The other stores in which the calls that ran in one project have recorded steps.
pub(crate) struct LinkedStores(JsonLines);

#[derive(Serialize, Deserialize)]
struct StoreLink {
    store: StoreId,
}

impl LinkedStores {
    pub fn new(store: &Store) -> Self {
        Self(JsonLines(store.directory.join("linked-stores.jsonl")))
    }

    pub fn list_ids(&self) -> Result<BTreeSet<StoreId>> {
        Ok(self.0.read_all::<StoreLink>()?.into_iter().map(|link| link.store).collect())
    }

    pub fn add_ids<'i>(&self, ids: impl Iterator<Item = &'i StoreId>) -> Result<()> {
        let mut ids = ids.peekable();
        let known = if ids.peek().is_some() { self.list_ids()? } else { BTreeSet::new() };
        let links = ids.filter(|id| !known.contains(id)).map(|id| StoreLink { store: id.clone() });
        Ok(self.0.append_records(&links.collect::<Vec<_>>())?)
    }
}
