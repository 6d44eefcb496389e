//! The result of a scan. The next scan takes it as a cache to skip unchanged entries.

use std::borrow::Cow;

use super::{
    object::{Mode, ObjectId},
    path_set,
    stat::StatFingerprint,
};

/// A scanned directory. In a scan result it follows its parent.
#[derive(Debug, Default)]
pub(crate) struct ScannedDirectory<'a> {
    pub path: Vec<u8>,
    /// Index of the parent in the scan result, and index of this directory's entry in the parent.
    pub parent_position: Option<(usize, usize)>,
    pub fingerprint: StatFingerprint,
    pub permissions: u16,
    /// Fingerprint of the ignore files that are rooted in this directory.
    pub ignore_fingerprint: StatFingerprint,
    /// Whether this directory has become the root of a nested repository since its parent was listed.
    pub is_repository: bool,
    pub is_unreadable: bool,
    /// Sorted by name.
    pub entries: Vec<ScannedEntry<'a>>,
    /// The tree id that the caller last computed for this directory.
    pub id: Option<ObjectId>,
    /// Whether the entries may have changed since `id` was computed.
    pub is_stale: bool,
}

impl ScannedDirectory<'_> {
    pub fn get_entry_path(&self, entry: &ScannedEntry) -> Vec<u8> {
        path_set::join_path(&self.path, &entry.name)
    }
}

/// One entry of a scanned directory.
#[derive(Clone, Debug)]
pub(crate) struct ScannedEntry<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: EntryKind,
    pub inclusion: InclusionReason,
    pub permissions: u16,
    pub size: u64,
    pub fingerprint: StatFingerprint,
    /// Set by the caller. A scan resets it when the file changes.
    pub content: ContentState,
}

impl<'a> ScannedEntry<'a> {
    /// Creates an entry without stat data or content.
    pub fn new(name: Cow<'a, [u8]>, kind: EntryKind, inclusion: InclusionReason) -> Self {
        Self {
            name,
            kind,
            inclusion,
            permissions: 0,
            size: 0,
            fingerprint: StatFingerprint::UNKNOWN,
            content: ContentState::Unread,
        }
    }

    /// Returns the tree mode, or `None` if this kind of entry is not stored in trees.
    pub fn get_mode(&self) -> Option<Mode> {
        match self.kind {
            EntryKind::File => Some(Mode::from_permissions(self.permissions)),
            EntryKind::Link => Some(Mode::Link),
            EntryKind::Directory => Some(Mode::Tree),
            _ => None,
        }
    }

    /// Returns whether the entry is a file or symlink that the scan includes.
    pub fn is_blob(&self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Link)
    }
}

/// The type of a scanned entry. A scan includes the first three kinds and records only the names of
/// the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Link,
    Directory,
    IgnoredFile,
    IgnoredDirectory,
    /// A nested repository or a git directory.
    Repository,
    /// A FIFO, socket or device.
    Special,
    /// An ignored directory that the caller would include if it had fewer entries.
    OversizedDirectory,
}

/// The reason why a scan includes an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InclusionReason {
    /// No ignore pattern matches, or the entry was found in the index before patterns were tried.
    NotIgnored,
    /// Ignored, but tracked or an ancestor of an included path.
    Tracked,
    /// Ignored, but named by a tool call. Later scans continue to include it.
    Named,
    /// Ignored, but selected by the caller.
    Selected,
}

/// Whether the content of an entry has been stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContentState {
    Unread,
    /// The checkpoint store has its own copy of the content.
    Stored(ObjectId),
    /// The content equals a blob in the tree of `HEAD`.
    Committed(ObjectId),
    /// The file exceeds a size limit or is unreadable.
    Skipped,
}

impl ContentState {
    pub fn id(self) -> Option<ObjectId> {
        if let Self::Stored(id) | Self::Committed(id) = self { Some(id) } else { None }
    }
}
