//! Captures individual paths by patching the last snapshot, at a cost that does not depend on the
//! size of the project.

use std::{collections::BTreeMap, io, path::Path};

use bstr::ByteSlice;

use super::{
    blob_writer::SourceFile,
    coverage::CoveragePatterns,
    error::Result,
    file_state::{FileState, FileVersion, StoredPath},
    locked_store::LockedStore,
    objects::MAX_SMALL_FILE_BYTES,
    reader::SnapshotReader,
    snapshot::{Snapshot, derive_permissions},
    sqlite,
};
use crate::git::{
    object::{self, HashKind, Mode, ObjectId, ObjectKind, TreeEntry},
    path_set::{self, PathSet},
    stat::{self, FileKind, FileTime, Stat},
};

/// A database that changes during this many consecutive reads is skipped.
const MAX_DATABASE_READ_ATTEMPTS: usize = 4;

/// Reads files into a store.
pub(crate) struct FileCapturer<'c> {
    pub reader: &'c SnapshotReader<'c>,
    pub hash_kind: HashKind,
    pub max_file_bytes: u64,
}

impl<'c> FileCapturer<'c> {
    pub fn from_locked_store(locked: &'c LockedStore) -> Self {
        let hash_kind = locked.state.snapshot.as_ref().map_or(HashKind::Sha1, |it| it.tree.kind());
        Self { reader: &locked.reader, hash_kind, max_file_bytes: locked.settings.max_file_bytes }
    }

    /// Stores the file at `path` and returns its state. A large file is not stored again if it has
    /// the content `known` and that object exists.
    pub fn capture_file(&self, path: &StoredPath, known: Option<ObjectId>) -> Result<FileState> {
        let store = self.reader.store;
        let stat = match stat_without_symlinks(&store.root, path) {
            Ok(stat) if stat.kind == FileKind::Directory => return Ok(FileState::Absent),
            Ok(stat) if stat.kind != FileKind::Special => stat,
            Err(error) if stat::is_not_found(&error) => return Ok(FileState::Absent),
            _ => return Ok(FileState::Unsaved),
        };
        let is_link = stat.kind == FileKind::Link;
        let source = SourceFile { path: &path.to_absolute(&store.root), size: stat.size, is_link };
        let is_large = stat.size > MAX_SMALL_FILE_BYTES.min(self.max_file_bytes);
        let known = known.filter(|&id| is_large && self.reader.contains_object(id));
        let content = source.store_content(&store.objects, self.hash_kind, known, || {
            stat.size <= self.max_file_bytes
        })?;
        let permissions = (!is_link).then_some(stat.permissions);
        Ok(content
            .id()
            .map_or(FileState::Unsaved, |id| FileState::Saved(FileVersion { id, permissions })))
    }

    /// Captures `path`. If it belongs to a SQLite database, captures the database and its logs as
    /// one consistent state. `find_known` returns the last known content of a path.
    pub fn capture_group(
        &self,
        path: &StoredPath,
        find_known: impl Fn(&StoredPath) -> Option<ObjectId>,
    ) -> Result<Vec<(StoredPath, FileState)>> {
        let root = &self.reader.store.root;
        let group = sqlite::list_group_paths(sqlite::strip_log_suffix(path));
        let capture_path =
            |path: &StoredPath| Ok((path.clone(), self.capture_file(path, find_known(path))?));
        if !sqlite::is_database(&group[0].to_absolute(root)) {
            return [path].into_iter().map(capture_path).collect();
        }
        let read_fingerprints = || {
            let read_stat = |path: &StoredPath| Stat::from_path(&path.to_absolute(root)).ok();
            group
                .each_ref()
                .map(|path| read_stat(path).map(|stat| stat.compute_fingerprint(FileTime::MAX)))
        };
        for _ in 0..MAX_DATABASE_READ_ATTEMPTS {
            let before = read_fingerprints();
            let states = group.iter().map(capture_path).collect::<Result<Vec<_>>>()?;
            if states.iter().any(|(_, state)| *state == FileState::Unsaved) {
                break;
            }
            // Frames appended to the log meanwhile leave the copy a valid earlier state. Every
            // other transition writes to the database file or removes a log.
            let after = read_fingerprints();
            if before[0] == after[0]
                && before[1].is_some() == after[1].is_some()
                && before[2] == after[2]
            {
                return Ok(states);
            }
        }
        let states = read_fingerprints()
            .map(|it| if it.is_some() { FileState::Unsaved } else { FileState::Absent });
        Ok(group.iter().cloned().zip(states).collect())
    }
}

/// Returns the version of the file or symlink at the absolute `path` without storing it.
pub(crate) fn hash_file(path: &Path, hash_kind: HashKind) -> io::Result<FileVersion> {
    let stat = Stat::from_path(path)?;
    let is_link = stat.kind == FileKind::Link;
    let (id, _) = SourceFile { path, size: stat.size, is_link }.hash_content(hash_kind)?;
    Ok(FileVersion { id, permissions: (!is_link).then_some(stat.permissions) })
}

/// Stores the files at the relative `paths` again if their objects are damaged, as after a power
/// failure. Returns the objects that are needed to restore them from the last snapshot.
pub(crate) fn verify_saved_files<'p>(
    locked: &LockedStore,
    paths: impl Iterator<Item = &'p StoredPath>,
) -> Result<Vec<ObjectId>> {
    let Some(snapshot) = &locked.state.snapshot else { return Ok(Vec::new()) };
    let mut ids: Vec<ObjectId> = snapshot.modes.into_iter().chain(snapshot.excluded).collect();
    for path in paths {
        let (entry, trees) = locked.reader.find_entry(snapshot.tree, path)?;
        ids.extend(trees);
        let Some(TreeEntry { id, .. }) = entry.filter(|entry| entry.mode != Mode::Tree) else {
            continue;
        };
        if !locked.store.objects.retain_if_valid(id)? {
            FileCapturer::from_locked_store(locked).capture_file(path, Some(id))?;
        }
        ids.push(id);
    }
    Ok(ids)
}

/// Returns the `lstat` result for `path`. Inside the project, a path under a symlink does not exist.
pub(super) fn stat_without_symlinks(root: &Path, path: &StoredPath) -> io::Result<Stat> {
    let ancestors =
        path_set::list_ancestors(path).filter(|it| !it.is_empty() && it.len() < path.len());
    for ancestor in ancestors.filter(|_| !path.is_external()) {
        if Stat::from_path(&root.join(stat::bytes_to_path(ancestor)))?.kind != FileKind::Directory {
            return Err(io::ErrorKind::NotADirectory.into());
        }
    }
    Stat::from_path(&path.to_absolute(root))
}

/// Returns whether [`capture_paths`] can capture `paths`: a snapshot exists, and none of them is or
/// was a directory.
pub(crate) fn can_capture_paths(locked: &LockedStore, paths: &[StoredPath]) -> bool {
    let Some(snapshot) = &locked.state.snapshot else { return false };
    paths.iter().all(|path| {
        let entry = locked.reader.find_entry(snapshot.tree, path);
        entry.is_ok_and(|(entry, _)| entry.and_then(TreeEntry::as_tree_id).is_none())
            && !path.split_str("/").any(|name| name.eq_ignore_ascii_case(b".git"))
            && !Stat::from_path(&path.to_absolute(&locked.store.root))
                .is_ok_and(|it| it.kind == FileKind::Directory)
    })
}

/// Updates the files at the relative `paths` in the last snapshot of `locked`.
pub(crate) fn capture_paths(locked: &mut LockedStore, paths: &[StoredPath]) -> Result<()> {
    let Some(snapshot) = locked.state.snapshot.clone().filter(|_| !paths.is_empty()) else {
        return Ok(());
    };
    let (capturer, patterns) =
        (FileCapturer::from_locked_store(locked), CoveragePatterns::new(locked.settings));
    let find_known =
        |path: &StoredPath| Some(locked.reader.find_version(&snapshot, path).ok()??.id);
    let mut states = BTreeMap::new();
    for path in paths.iter().filter(|path| !patterns.is_excluded(path, false)) {
        if !states.contains_key(path) {
            states.extend(capturer.capture_group(path, find_known)?);
        }
    }
    locked.state.snapshot = Some(patch_snapshot(&locked.reader, snapshot, &states)?);
    Ok(())
}

/// Returns `snapshot` with the relative paths in `states` set to those states.
pub(crate) fn patch_snapshot(
    reader: &SnapshotReader,
    snapshot: Snapshot,
    states: &BTreeMap<StoredPath, FileState>,
) -> Result<Snapshot> {
    let mut changed = Vec::new();
    for (path, &state) in states {
        if reader.find_state(&snapshot, path)? != Some(state) {
            changed.push((&path[..], state));
        }
    }
    if changed.is_empty() {
        return Ok(snapshot);
    }
    let mut permission_map = (*reader.read_permission_map(snapshot.modes)?).clone();
    let mut excluded = (*reader.read_excluded_paths(&snapshot)?).clone();
    let changed_paths: PathSet = changed.iter().map(|(path, _)| path.to_vec()).collect();
    for set in [&mut excluded.skipped, &mut excluded.ignored_files] {
        *set = set
            .iter()
            .filter(|path| !changed_paths.contains_exact(path))
            .map(<[u8]>::to_vec)
            .collect();
    }
    for &(path, state) in &changed {
        let is_default = |it: &u16| {
            *it == derive_permissions(snapshot.default_permissions, Mode::from_permissions(*it))
        };
        match state
            .as_version()
            .and_then(|version| version.permissions)
            .filter(|it| !is_default(it))
        {
            Some(permissions) => permission_map.0.insert(path.to_vec(), permissions),
            None => permission_map.0.remove(path),
        };
        excluded.skipped.extend((state == FileState::Unsaved).then(|| path.to_vec()));
    }
    let hash_kind = snapshot.tree.kind();
    let add_list = |bytes: Vec<u8>| {
        (!bytes.is_empty()).then(|| reader.store.objects.add_blob(hash_kind, &bytes)).transpose()
    };
    Ok(Snapshot {
        tree: patch_tree(reader, snapshot.tree, &changed)?,
        modes: add_list(permission_map.to_bytes())?,
        excluded: add_list(excluded.to_bytes())?,
        ..snapshot
    })
}

/// Writes `tree` with `states`, whose paths are relative to it, applied.
fn patch_tree(
    reader: &SnapshotReader,
    tree: ObjectId,
    states: &[(&[u8], FileState)],
) -> Result<ObjectId> {
    let bytes = reader.read_tree(Some(tree))?;
    let mut entries: BTreeMap<&[u8], TreeEntry> = object::parse_tree(&bytes, tree.kind()).collect();
    let mut subdirectories: BTreeMap<&[u8], Vec<(&[u8], FileState)>> = BTreeMap::new();
    let mut files = Vec::new();
    for &(path, state) in states {
        match path.split_once_str("/") {
            Some((name, rest)) => subdirectories.entry(name).or_default().push((rest, state)),
            None => files.push((path, state.as_version())),
        }
    }
    for (name, states) in subdirectories {
        let subtree = entries.get(name).and_then(|entry| entry.as_tree_id());
        let id = patch_tree(reader, subtree.unwrap_or(ObjectId::empty_tree(tree.kind())), &states)?;
        if !id.is_empty_tree() {
            entries.insert(name, TreeEntry { mode: Mode::Tree, id });
        } else if subtree.is_some() {
            entries.remove(name);
        }
    }
    for (name, version) in files {
        match version {
            Some(version) => _ = entries.insert(name, version.to_tree_entry()),
            None if entries.get(name).is_some_and(|entry| entry.mode != Mode::Tree) => {
                entries.remove(name);
            }
            None => {}
        }
    }
    let encoded = object::encode_tree(&entries.into_iter().collect::<Vec<_>>())?;
    let id = object::hash_object(tree.kind(), ObjectKind::Tree, &encoded)?;
    if id != tree {
        reader.store.objects.add_object(id, ObjectKind::Tree, &encoded)?;
    }
    Ok(id)
}
