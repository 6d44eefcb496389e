//! Paths and file states as checkpoints store them. Performs no I/O.

use std::{
    fmt,
    ops::Deref,
    path::{Path, PathBuf},
    str::FromStr,
};

use bstr::ByteSlice;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::git::{
    ObjectId,
    object::{Mode, TreeEntry, as_text},
    stat,
};

/// A path in git's byte representation: relative to the project's root, or absolute for a path
/// outside the project. Serialized as a string, or as an array of bytes if it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StoredPath(pub Vec<u8>);

impl StoredPath {
    pub fn from_path(path: &Path) -> Self {
        Self(stat::path_to_bytes(path))
    }

    pub fn to_path(&self) -> PathBuf {
        stat::bytes_to_path(&self.0)
    }

    /// Returns the absolute path, given the `root` of the project.
    pub fn to_absolute(&self, root: &Path) -> PathBuf {
        if self.is_empty() { root.into() } else { root.join(self.to_path()) }
    }

    /// Returns whether the path is outside the project.
    pub fn is_external(&self) -> bool {
        self.0.to_path_lossy().is_absolute()
    }
}

impl Deref for StoredPath {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl From<&[u8]> for StoredPath {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl Serialize for StoredPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => self.0.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Encoding {
            Text(String),
            Bytes(Vec<u8>),
        }
        Ok(match Encoding::deserialize(deserializer).map_err(de::Error::custom)? {
            Encoding::Text(text) => Self(text.into_bytes()),
            Encoding::Bytes(bytes) => Self(bytes),
        })
    }
}

/// The content and permissions of one file or symlink.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileVersion {
    pub id: ObjectId,
    /// `None` for a symlink.
    pub permissions: Option<u16>,
}

impl FileVersion {
    pub fn to_tree_entry(self) -> TreeEntry {
        TreeEntry { mode: self.permissions.map_or(Mode::Link, Mode::from_permissions), id: self.id }
    }
}

/// What exists at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileState {
    /// No file or symlink exists. A directory may.
    Absent,
    Saved(FileVersion),
    /// Something exists, but it is unreadable or exceeds a size limit.
    Unsaved,
}

impl FileState {
    pub fn from_version(version: Option<FileVersion>) -> Self {
        version.map_or(Self::Absent, Self::Saved)
    }

    pub fn as_version(self) -> Option<FileVersion> {
        if let Self::Saved(version) = self { Some(version) } else { None }
    }

    pub fn as_id(self) -> Option<ObjectId> {
        self.as_version().map(|version| version.id)
    }
}

impl fmt::Display for FileState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => formatter.write_str("absent"),
            Self::Unsaved => formatter.write_str("unsaved"),
            Self::Saved(FileVersion { id, permissions: None }) => write!(formatter, "link {id}"),
            Self::Saved(FileVersion { id, permissions: Some(permissions) }) => {
                write!(formatter, "{permissions:o} {id}")
            }
        }
    }
}

impl FromStr for FileState {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (permissions, id) = match (text, text.split_once(' ')) {
            ("absent", _) => return Ok(Self::Absent),
            ("unsaved", _) => return Ok(Self::Unsaved),
            (_, Some(("link", id))) => (None, id),
            (_, Some((octal, id))) => (Some(u16::from_str_radix(octal, 8).map_err(drop)?), id),
            (_, None) => return Err(()),
        };
        Ok(Self::Saved(FileVersion { id: id.parse().map_err(drop)?, permissions }))
    }
}

/// A transition of one path between two states.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileChange {
    pub path: StoredPath,
    #[serde(with = "as_text")]
    pub old: FileState,
    #[serde(with = "as_text")]
    pub new: FileState,
    /// Set if git produced the new content from something that already existed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<ContentSource>,
}

impl FileChange {
    pub fn new(path: StoredPath, old: FileState, new: FileState) -> Self {
        Self { path, old, new, source: None }
    }

    /// Returns the ids of the old and new content.
    pub fn list_object_ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        [self.old, self.new].into_iter().filter_map(FileState::as_id)
    }
}

/// Where git took the new content of a [`FileChange`] from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ContentSource {
    /// Existing commits, through a pull, merge, switch or rebase.
    Commit,
    Stash,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::HashKind;

    #[test]
    fn file_change_round_trips_through_json() {
        let id = ObjectId::empty_blob(HashKind::Sha256);
        let saved = |permissions| FileState::Saved(FileVersion { id, permissions });
        let changes = [
            FileChange::new(b"caf\xe9"[..].into(), FileState::Absent, saved(Some(0o4750))),
            FileChange::new(b"two\nlines"[..].into(), saved(None), FileState::Unsaved),
        ];
        let json = serde_json::to_string(&changes).unwrap();
        assert_eq!(serde_json::from_str::<Vec<FileChange>>(&json).unwrap(), changes);
    }
}
