//! Captures the state of a repository other than its objects: refs, stashes, `HEAD`, the index and
//! the files from which a deleted git directory is re-created.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    error::Result,
    file_state::{FileState, FileVersion, StoredPath},
    objects::MAX_SMALL_FILE_BYTES,
    store::Store,
};
use crate::git::{
    HashKind, ObjectId,
    git_config::Head,
    index::Index,
    object::as_text,
    ref_updates::StashEntry,
    repository::Repository,
    stat::{self, FileIdentity, FileTime, Stat, StatFingerprint},
};

/// The namespaces of the refs that undo restores.
const LOCAL_NAMESPACES: [&str; 3] = ["refs/heads/", "refs/tags/", "refs/notes/"];
/// The subdirectories of a git directory whose files are saved, in addition to its top-level files.
const SAVED_DIRECTORIES: [&str; 6] =
    ["hooks", "info", "reftable", "rebase-merge", "rebase-apply", "sequencer"];
/// With more remote-tracking refs than this, none are saved: `git fetch` re-creates them.
const MAX_REMOTE_REFS: usize = 1000;

/// An object id that is serialized as hexadecimal text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HexId(#[serde(with = "as_text")] pub ObjectId);

/// A file in the git directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MetadataFile {
    pub path: StoredPath,
    #[serde(with = "as_text")]
    pub state: FileState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GitState {
    pub git_dir: StoredPath,
    pub common_dir: StoredPath,
    pub identity: Option<FileIdentity>,
    /// The generation of the object mirror that has the repository's objects.
    pub generation: FileTime,
    pub head: Head,
    /// Branches, tags and notes by full name.
    pub refs: BTreeMap<String, HexId>,
    pub remote_refs: BTreeMap<String, HexId>,
    /// Newest first.
    pub stashes: Vec<StashEntry>,
    /// A checksum of the index's entries without their stat data, which `git status` rewrites.
    pub staged_checksum: u32,
    /// The roots of the repository's other worktrees.
    pub other_worktrees: Vec<StoredPath>,
    pub files: Vec<MetadataFile>,
}

impl GitState {
    /// Reads the state of `repo` and stores its metadata files.
    pub(super) fn capture_repository(
        store: &Store,
        repo: &Repository,
        head: Head,
        index: &Index,
        generation: FileTime,
    ) -> Result<Self> {
        let relativize_path =
            |path: &Path| StoredPath::from_path(path.strip_prefix(&store.root).unwrap_or(path));
        let remote_refs = read_refs(repo, &["refs/remotes/"])?;
        let worktrees =
            repo.list_worktrees().into_iter().filter(|other| other.root() != repo.root());
        Ok(Self {
            git_dir: relativize_path(repo.git_dir()),
            common_dir: relativize_path(repo.common_dir()),
            identity: FileIdentity::read(repo.git_dir()),
            generation,
            head,
            refs: read_local_refs(repo)?,
            remote_refs: if remote_refs.len() > MAX_REMOTE_REFS {
                BTreeMap::new()
            } else {
                remote_refs
            },
            stashes: repo.list_stashes()?,
            staged_checksum: compute_staged_checksum(index),
            other_worktrees: worktrees.map(|other| StoredPath::from_path(other.root())).collect(),
            files: store_metadata_files(store, repo.git_dir(), repo.read_hash_kind()?)?,
        })
    }

    /// Returns whether both states have the same refs, stashes, `HEAD`, staged content and worktrees.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        (&self.refs, &self.stashes, &self.head, self.staged_checksum, self.identity)
            == (&other.refs, &other.stashes, &other.head, other.staged_checksum, other.identity)
            && self.other_worktrees == other.other_worktrees
    }

    /// Returns whether the state belongs to a worktree that `git worktree add` created.
    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// Returns the ids of the metadata files.
    pub fn list_object_ids(&self) -> impl Iterator<Item = ObjectId> {
        self.files.iter().filter_map(|file| file.state.as_id())
    }
}

pub(super) fn read_local_refs(repo: &Repository) -> Result<BTreeMap<String, HexId>> {
    read_refs(repo, &LOCAL_NAMESPACES)
}

fn read_refs(repo: &Repository, namespaces: &[&str]) -> Result<BTreeMap<String, HexId>> {
    let mut refs = BTreeMap::new();
    for namespace in namespaces {
        let listed = repo.list_refs(namespace)?.iter();
        refs.extend(listed.filter_map(|it| Some((it.name.to_string(), HexId(it.as_object_id()?)))));
    }
    Ok(refs)
}

pub(super) fn compute_staged_checksum(index: &Index) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for entry in &index.entries {
        hasher.update(&entry.path);
        hasher.update(&[0, entry.node.mode as u8, entry.conflicted.into()]);
        hasher.update(entry.node.id.as_bytes());
    }
    hasher.finalize()
}

fn store_metadata_files(
    store: &Store,
    git_dir: &Path,
    hash_kind: HashKind,
) -> io::Result<Vec<MetadataFile>> {
    let is_saved = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        if entry.file_type().is_dir() {
            entry.depth() != 1 || SAVED_DIRECTORIES.contains(&&*name)
        } else {
            // Refs are saved by value, and the other files are transient.
            !matches!(&*name, "packed-refs" | "FETCH_HEAD" | "COMMIT_EDITMSG" | "gc.pid" | "gc.log")
                && !name.ends_with(".lock")
                && !name.ends_with(".sample")
        }
    };
    let entries =
        walkdir::WalkDir::new(git_dir).sort_by_file_name().into_iter().filter_entry(is_saved);
    let paths = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path());
    let mut files = Vec::new();
    let remotes = git_dir.join("refs/remotes").read_dir().into_iter().flatten().flatten();
    let symbolic_refs = remotes.map(|remote| remote.path().join("HEAD"));
    for path in paths.chain(symbolic_refs).chain([git_dir.join("logs/HEAD")]) {
        let relative_path = StoredPath::from_path(path.strip_prefix(git_dir).unwrap_or(&path));
        let Ok(mut file) = stat::open_file(&path) else { continue };
        let stat = Stat::from_metadata(&file.metadata()?);
        let id = if stat.size <= MAX_SMALL_FILE_BYTES {
            let mut content = Vec::new();
            file.read_to_end(&mut content)?;
            store.objects.add_blob(hash_kind, &content)?
        } else if is_index_file(&relative_path) {
            store.objects.link_immutable_file(hash_kind, &path)?
        } else {
            store.objects.add_large_blob(hash_kind, &file, stat.size)?
        };
        let state = FileState::Saved(FileVersion { id, permissions: Some(stat.permissions) });
        files.push(MetadataFile { path: relative_path, state });
    }
    Ok(files)
}

/// Returns whether `path`, relative to a git directory, is the index or a shared index.
pub(super) fn is_index_file(path: &[u8]) -> bool {
    path == b"index" || path.starts_with(b"sharedindex.")
}

/// Detects changes of a repository's [`GitState`] with a few `stat` calls.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct GitFingerprint {
    /// The files and directories that git replaces or changes when it updates that state.
    paths: Vec<StoredPath>,
    value: StatFingerprint,
}

impl GitFingerprint {
    /// A change after `now` makes the fingerprint match nothing.
    pub fn from_repository(repo: &Repository, head: &Head, now: FileTime) -> Self {
        let (git_dir, common_dir) = (repo.git_dir(), repo.common_dir());
        let own_files = ["HEAD", "index", "reftable/tables.list"].map(|name| git_dir.join(name));
        let shared_files = [
            "config",
            "packed-refs",
            "reftable/tables.list",
            "refs",
            "logs/refs/stash",
            "worktrees",
            "objects/pack",
            "hooks",
        ];
        let ref_directories = LOCAL_NAMESPACES.iter().flat_map(|namespace| {
            let entries = walkdir::WalkDir::new(common_dir.join(namespace)).into_iter().flatten();
            entries.filter(|entry| entry.file_type().is_dir()).map(|entry| entry.into_path())
        });
        let paths: Vec<PathBuf> = own_files
            .into_iter()
            .chain(shared_files.map(|name| common_dir.join(name)))
            .chain(head.branch.as_ref().map(|branch| common_dir.join("refs/heads").join(branch)))
            .chain(ref_directories)
            .collect();
        let paths: Vec<StoredPath> = paths.iter().map(|path| StoredPath::from_path(path)).collect();
        Self { value: combine_fingerprints(&paths, now), paths }
    }

    pub fn is_current(&self, repo: &Repository, now: FileTime) -> bool {
        self.paths.first().is_some_and(|head| head.to_path().parent() == Some(repo.git_dir()))
            && combine_fingerprints(&self.paths, now).matches(self.value)
    }
}

fn combine_fingerprints(paths: &[StoredPath], now: FileTime) -> StatFingerprint {
    let fingerprints = paths.iter().map(|path| StatFingerprint::from_path(&path.to_path(), now));
    fingerprints.fold(StatFingerprint::ABSENT, StatFingerprint::combine_with)
}
