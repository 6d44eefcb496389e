//! The state of a project's files as stored objects: a git tree, and lists of what a tree cannot
//! represent.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::git::{
    object::{Mode, ObjectId, as_optional_text, as_text},
    path_set::{self, PathSet},
    scan_result::{ContentState, EntryKind, ScannedDirectory},
};

/// Every object that is reachable from `tree` is in the store or reachable from `base`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    #[serde(with = "as_text")]
    pub tree: ObjectId,
    /// The tree of `HEAD` at the time.
    #[serde(with = "as_optional_text")]
    pub base: Option<ObjectId>,
    /// The permissions of a non-executable file that `modes` does not list.
    #[serde(rename = "usual_mode")]
    pub default_permissions: u16,
    /// A blob that encodes a [`PermissionMap`].
    #[serde(with = "as_optional_text")]
    pub modes: Option<ObjectId>,
    /// A blob that encodes [`ExcludedPaths`].
    #[serde(rename = "unseen", with = "as_optional_text")]
    pub excluded: Option<ObjectId>,
}

impl Snapshot {
    /// Creates the snapshot of the files in the committed `tree`.
    pub fn from_tree(tree: ObjectId, default_permissions: u16) -> Self {
        Self { tree, base: Some(tree), default_permissions, modes: None, excluded: None }
    }

    pub fn has_same_files(&self, other: &Self) -> bool {
        (self.tree, self.modes) == (other.tree, other.modes)
    }
}

/// Returns the permissions that an entry with `mode` has unless a [`PermissionMap`] lists it.
pub(super) fn derive_permissions(default_permissions: u16, mode: Mode) -> u16 {
    match mode {
        Mode::Executable | Mode::Tree => default_permissions | (default_permissions & 0o444) >> 2,
        _ => default_permissions,
    }
}

/// The non-default permissions by path. The path of a directory ends with a slash.
#[derive(Clone, Debug, Default)]
pub(crate) struct PermissionMap(pub BTreeMap<Vec<u8>, u16>);

impl PermissionMap {
    pub fn from_scan(directories: &[ScannedDirectory], default_permissions: u16) -> Self {
        let mut map = Self::default();
        for directory in directories {
            let permissions = directory.permissions & 0o777;
            let is_in_tree = directory.parent_position.is_some_and(|(parent, index)| {
                directories[parent].entries[index].content.id().is_some()
            });
            if cfg!(unix)
                && is_in_tree
                && permissions != derive_permissions(default_permissions, Mode::Tree)
            {
                map.0.insert(path_set::join_path(&directory.path, b""), permissions);
            }
            for entry in &directory.entries {
                let mode = Mode::from_permissions(entry.permissions);
                if entry.kind == EntryKind::File
                    && entry.permissions != derive_permissions(default_permissions, mode)
                    && entry.content.id().is_some()
                {
                    map.0.insert(directory.get_entry_path(entry), entry.permissions);
                }
            }
        }
        map
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let parse_record = |(octal, path): (&str, &[u8])| {
            Some((path.to_vec(), u16::from_str_radix(octal, 8).ok()?))
        };
        Self(split_records(bytes).filter_map(parse_record).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let records = self.0.iter().map(|(path, mode)| encode_record(&format!("{mode:o}"), path));
        records.flatten().collect()
    }
}

/// The paths that existed but are not in a snapshot's tree.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExcludedPaths {
    pub ignored_files: PathSet,
    pub ignored_directories: PathSet,
    /// Unreadable, or over a limit.
    pub skipped: PathSet,
    /// Nested repositories, which have their own stores, and special files.
    pub other: PathSet,
}

impl ExcludedPaths {
    const KEYS: [&'static str; 4] = ["ignored-file", "ignored-folder", "left-out", "other"];

    pub fn from_scan(directories: &[ScannedDirectory]) -> Self {
        let mut excluded = Self::default();
        for directory in directories {
            excluded.skipped.extend(directory.is_unreadable.then(|| directory.path.clone()));
            excluded.other.extend(directory.is_repository.then(|| directory.path.clone()));
            for entry in &directory.entries {
                let set = match entry.kind {
                    _ if entry.content == ContentState::Skipped => &mut excluded.skipped,
                    EntryKind::OversizedDirectory => &mut excluded.skipped,
                    EntryKind::IgnoredFile => &mut excluded.ignored_files,
                    EntryKind::IgnoredDirectory => &mut excluded.ignored_directories,
                    EntryKind::Repository | EntryKind::Special => &mut excluded.other,
                    EntryKind::File | EntryKind::Link | EntryKind::Directory => continue,
                };
                set.extend([directory.get_entry_path(entry)]);
            }
        }
        excluded
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let [ignored_files, ignored_directories, skipped, other] = Self::KEYS.map(|expected_key| {
            let records = split_records(bytes).filter(|(key, _)| *key == expected_key);
            records.map(|(_, path)| path.to_vec()).collect()
        });
        Self { ignored_files, ignored_directories, skipped, other }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sets = Self::KEYS.into_iter().zip(self.as_sets());
        sets.flat_map(|(key, set)| set.iter().flat_map(|path| encode_record(key, path))).collect()
    }

    fn as_sets(&self) -> [&PathSet; 4] {
        [&self.ignored_files, &self.ignored_directories, &self.skipped, &self.other]
    }

    pub fn covers_path(&self, path: &[u8]) -> bool {
        self.as_sets().iter().any(|set| set.covers_path(path))
    }
}

fn encode_record(key: &str, path: &[u8]) -> Vec<u8> {
    [key.as_bytes(), b" ", path, b"\0"].concat()
}

fn split_records(bytes: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    let records = bytes.split_str("\0").filter_map(|record| record.split_once_str(" "));
    records.filter_map(|(key, path)| Some((key.to_str().ok()?, path)))
}
