//! Computes the object id of each scanned file and directory, and stores the objects that the tree
//! of `HEAD` lacks.

use std::{
    collections::HashMap,
    io,
    sync::atomic::{AtomicU64, Ordering},
    time::Instant,
};

use super::{
    blob_writer::SourceFile,
    objects::{MAX_SMALL_FILE_BYTES, round_to_blocks},
    store::Store,
};
use crate::{
    git::{
        entry_filter::LazyIndex,
        object::{self, HashKind, ObjectId, ObjectKind, TreeEntry},
        parallel,
        path_set::PathSet,
        repository::Repository,
        scan_result::{ContentState, EntryKind, InclusionReason, ScannedDirectory, ScannedEntry},
        stat::{self, Stat, StatFingerprint},
    },
    model::checkpoint_settings::CheckpointSettings,
};

/// Up to this many small files are stored without a lookup in `HEAD`, which initializes libgit2.
const MAX_FILES_WITHOUT_LOOKUP: usize = 16;
/// If more committed content than this would have to be hashed, the index's stat data is trusted.
const MAX_VERIFIED_BYTES: u64 = 256 << 20;
/// For a larger committed file, the index's stat data is always trusted.
const MAX_VERIFIED_FILE_BYTES: u64 = 32 << 20;

/// A file whose content has to be read.
struct PendingFile {
    directory_index: usize,
    entry_index: usize,
    path: Vec<u8>,
    size: u64,
    is_link: bool,
    /// Whether the file is large or ignored, so that it must leave capacity for source files.
    is_bulk: bool,
    is_retry: bool,
    /// The blob that the base tree has at this path.
    committed: Option<ObjectId>,
    result: io::Result<ContentState>,
}

pub(super) struct TreeBuilder<'b> {
    pub store: &'b Store,
    pub settings: &'b CheckpointSettings,
    pub hash_kind: HashKind,
    /// The repository and the tree of its `HEAD`.
    pub base: Option<(&'b Repository, ObjectId)>,
    pub index: &'b LazyIndex,
    /// Whether the cached entries may refer to another base tree.
    pub has_base_changed: bool,
    /// Paths that are stored first, and regardless of the total size limit.
    pub named: &'b PathSet,
    /// Files that have not been read by this time are left to the next capture.
    pub deadline: Instant,
}

impl TreeBuilder<'_> {
    /// Returns the id of the root tree.
    pub fn build_tree(&self, directories: &mut [ScannedDirectory]) -> io::Result<ObjectId> {
        let used_bytes = sum_stored_bytes(directories);
        self.mark_stale_directories(directories, used_bytes);
        let stale_entries = directories.iter().filter(|it| it.is_stale).flat_map(|it| &it.entries);
        let unread =
            stale_entries.filter(|entry| entry.is_blob() && entry.content == ContentState::Unread);
        let (file_count, total_bytes) = unread
            .fold((0, 0u64), |(count, bytes), entry| (count + 1, bytes.saturating_add(entry.size)));
        let needs_lookup = self.has_base_changed
            || file_count > MAX_FILES_WITHOUT_LOOKUP
            || total_bytes > MAX_SMALL_FILE_BYTES.min(self.settings.max_file_bytes);
        let base_tree = self.base.filter(|_| needs_lookup).map(|(_, tree)| tree);
        let (mut pending, base_trees) = self.list_pending_files(directories, base_tree);
        self.apply_index_stat_data(&mut pending, directories);
        self.read_pending_files(&mut pending, used_bytes);
        for PendingFile { directory_index, entry_index, path, result, .. } in pending {
            let entry = &mut directories[directory_index].entries[entry_index];
            entry.content = result?;
            if entry.content == ContentState::Unread {
                entry.fingerprint = StatFingerprint::UNKNOWN;
                // A file that has just been deleted, such as a build's temporary file, is not reported.
                if Stat::from_path(&self.store.root.join(stat::bytes_to_path(&path))).is_ok() {
                    entry.content = ContentState::Skipped;
                }
            }
        }
        self.write_trees(directories, &base_trees)
    }

    /// Returns the total size up to which a file is stored.
    fn get_capacity(&self, is_bulk: bool) -> u64 {
        self.settings.max_total_bytes / 4 * if is_bulk { 3 } else { 4 }
    }

    /// Marks as stale the directories with a skipped file that may now fit, and the ancestors of
    /// every stale directory.
    fn mark_stale_directories(&self, directories: &mut [ScannedDirectory], used_bytes: u64) {
        for index in (0..directories.len()).rev() {
            let directory = &directories[index];
            let is_retried = |entry: &ScannedEntry| self.is_retried(directory, entry, used_bytes);
            if directory.is_stale || directory.entries.iter().any(is_retried) {
                let parent = directory.parent_position.map_or(index, |(parent, _)| parent);
                (directories[index].is_stale, directories[parent].is_stale) = (true, true);
            }
        }
    }

    fn is_retried(
        &self,
        directory: &ScannedDirectory,
        entry: &ScannedEntry,
        used_bytes: u64,
    ) -> bool {
        entry.content == ContentState::Skipped
            && entry.size <= self.settings.max_file_bytes
            && (used_bytes + round_to_blocks(entry.size) <= self.get_capacity(is_bulk_file(entry))
                || self.named.covers_path(&directory.get_entry_path(entry)))
    }

    /// Returns the files to read, and for each directory the tree that `base_tree` has at its path.
    fn list_pending_files(
        &self,
        directories: &mut [ScannedDirectory],
        base_tree: Option<ObjectId>,
    ) -> (Vec<PendingFile>, Vec<Option<ObjectId>>) {
        let (mut pending, mut base_trees) = (Vec::new(), vec![None; directories.len()]);
        let mut subtrees = HashMap::new();
        for index in 0..directories.len() {
            let position = directories[index].parent_position;
            let is_parent_stale = position.is_none_or(|(parent, _)| directories[parent].is_stale);
            let directory = &mut directories[index];
            base_trees[index] = position.map_or(base_tree, |position| subtrees.remove(&position));
            if self.has_base_changed
                && is_parent_stale
                && (directory.is_stale || directory.id != base_trees[index])
            {
                (directory.id, directory.is_stale) = (None, true);
            }
            if !directory.is_stale {
                continue;
            }
            // An unreadable base tree counts as empty, so that its files are stored.
            let tree = base_trees[index]
                .zip(self.base)
                .and_then(|(id, (repo, _))| repo.read_object(id).ok());
            base_trees[index] = base_trees[index].filter(|_| tree.is_some());
            let committed_entries: HashMap<&[u8], TreeEntry> =
                object::parse_tree(tree.as_deref().unwrap_or_default(), self.hash_kind).collect();
            for entry_index in 0..directory.entries.len() {
                let entry = &mut directory.entries[entry_index];
                let committed_entry = committed_entries.get(&*entry.name);
                if entry.kind == EntryKind::Directory {
                    let subtree = committed_entry.and_then(|entry| entry.as_tree_id());
                    subtrees.extend(subtree.map(|tree| ((index, entry_index), tree)));
                }
                if !entry.is_blob() {
                    continue;
                }
                let committed =
                    committed_entry.filter(|it| it.as_tree_id().is_none()).map(|it| it.id);
                if let Some(id) = entry.content.id().filter(|_| self.has_base_changed) {
                    entry.content = match committed == Some(id) {
                        true => ContentState::Committed(id),
                        false if self.store.objects.contains_object(id) => ContentState::Stored(id),
                        false => ContentState::Unread,
                    };
                }
                let entry = &directory.entries[entry_index];
                let is_retry = entry.content == ContentState::Skipped;
                if entry.content == ContentState::Unread
                    || is_retry && entry.size <= self.settings.max_file_bytes
                {
                    pending.push(PendingFile {
                        directory_index: index,
                        entry_index,
                        path: directory.get_entry_path(entry),
                        size: entry.size,
                        is_link: entry.kind == EntryKind::Link,
                        is_bulk: is_bulk_file(entry),
                        is_retry,
                        committed,
                        result: Ok(ContentState::Unread),
                    });
                }
            }
        }
        (pending, base_trees)
    }

    /// Where hashing would take too long, accepts a file as committed if its stat data matches the
    /// index and its size matches the blob.
    fn apply_index_stat_data(&self, pending: &mut [PendingFile], directories: &[ScannedDirectory]) {
        let Some((repo, _)) = self.base else { return };
        let committed_bytes: u64 =
            pending.iter().filter(|it| it.committed.is_some()).map(|it| it.size).sum();
        let min_size =
            if committed_bytes > MAX_VERIFIED_BYTES { 0 } else { MAX_VERIFIED_FILE_BYTES };
        for file in pending.iter_mut().filter(|file| file.size > min_size) {
            // Filters and line ending conversion make a file's size differ from its blob's.
            file.committed =
                file.committed.filter(|&blob| repo.read_object_size(blob).ok() == Some(file.size));
            let fingerprint =
                directories[file.directory_index].entries[file.entry_index].fingerprint;
            let matches_index = |blob: &ObjectId| {
                let entry = self.index.load_index().get_entry(&file.path);
                entry.is_some_and(|entry| {
                    entry.node.id == *blob && entry.fingerprint.matches(fingerprint)
                })
            };
            if let Some(blob) = file.committed.filter(matches_index) {
                file.result = Ok(ContentState::Committed(blob));
            }
        }
    }

    /// Reads named files first and then the smallest, so that a limit excludes as few as possible.
    fn read_pending_files(&self, pending: &mut [PendingFile], used_bytes: u64) {
        let (used_bytes, max_file_bytes) =
            (AtomicU64::new(used_bytes), self.settings.max_file_bytes);
        // Small files stay in scan order, which is faster on disk.
        pending.sort_by_cached_key(|file| {
            (!self.named.covers_path(&file.path), file.is_bulk, file.is_retry, file.size >> 16)
        });
        let cost =
            pending.iter().map(|file| 8 + (file.size.min(max_file_bytes) >> 10) as usize).sum();
        let Self { store, hash_kind, named, deadline, .. } = *self;
        let capacities = [false, true].map(|is_bulk| self.get_capacity(is_bulk));
        parallel::for_each_item(pending, cost, |file| {
            if !matches!(file.result, Ok(ContentState::Unread)) || Instant::now() > deadline {
                return;
            }
            let reserve_capacity = || {
                let add_size = |used_bytes: u64| {
                    Some(used_bytes + round_to_blocks(file.size)).filter(|total_bytes| {
                        *total_bytes <= capacities[usize::from(file.is_bulk)]
                            || named.covers_path(&file.path)
                    })
                };
                file.size <= max_file_bytes
                    && used_bytes.try_update(Ordering::Relaxed, Ordering::Relaxed, add_size).is_ok()
            };
            let path = store.root.join(stat::bytes_to_path(&file.path));
            let source = SourceFile { path: &path, size: file.size, is_link: file.is_link };
            file.result =
                source.store_content(&store.objects, hash_kind, file.committed, reserve_capacity);
        });
    }

    /// Writes the trees of the stale directories, children first. As in git, a directory without
    /// files has no entry.
    fn write_trees(
        &self,
        directories: &mut [ScannedDirectory],
        base_trees: &[Option<ObjectId>],
    ) -> io::Result<ObjectId> {
        for index in (0..directories.len()).rev() {
            let directory = &mut directories[index];
            if directory.is_stale {
                let entries = directory.entries.iter().filter_map(|entry| {
                    Some((
                        &*entry.name,
                        TreeEntry { mode: entry.get_mode()?, id: entry.content.id()? },
                    ))
                });
                let tree = object::encode_tree(&entries.collect::<Vec<_>>())?;
                let id = object::hash_object(self.hash_kind, ObjectKind::Tree, &tree)?;
                if ![directory.id, base_trees[index]].contains(&Some(id))
                    && (!tree.is_empty() || index == 0)
                {
                    self.store.objects.add_object(id, ObjectKind::Tree, &tree)?;
                }
                directory.id = Some(id);
            }
            if let (Some((parent, entry_index)), id) = (directory.parent_position, directory.id) {
                let id = id.filter(|id| !id.is_empty_tree());
                directories[parent].entries[entry_index].content =
                    id.map_or(ContentState::Unread, ContentState::Stored);
            }
        }
        Ok(directories[0].id.unwrap_or(ObjectId::empty_tree(self.hash_kind)))
    }
}

fn is_bulk_file(entry: &ScannedEntry) -> bool {
    entry.size > MAX_SMALL_FILE_BYTES || entry.inclusion == InclusionReason::Selected
}

/// Returns the uncompressed size of the current files of which the store has its own copy.
fn sum_stored_bytes(directories: &[ScannedDirectory]) -> u64 {
    let entries = directories.iter().flat_map(|directory| &directory.entries);
    let stored =
        entries.filter(|entry| matches!(entry.content, ContentState::Stored(_)) && entry.is_blob());
    stored.map(|entry| round_to_blocks(entry.size)).sum()
}
