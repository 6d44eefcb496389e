//! Hard-links a repository's objects into its store, as `git clone --local` does, so that committed
//! content and history survive `git gc` and the deletion of `.git` without being copied.
//!
//! The links form generations. A repack starts a new one, and the old one is deleted together with
//! the last checkpoint that may need it.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::objects::{list_directory, with_parent_directory};
use crate::git::stat::{self, FileIdentity, FileTime, Stat};

const MIRROR_DIRECTORY: &str = "git-objects";

/// The state of the newest generation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObjectMirror {
    /// The time at which the generation began, which is also the name of its directory.
    pub generation: FileTime,
    source_identity: Option<FileIdentity>,
    synchronized_at: FileTime,
    /// The size of the files that were copied because they could not be linked.
    pub copied_bytes: u64,
    /// Whether the repository has objects that the generation lacks.
    pub is_incomplete: bool,
}

impl ObjectMirror {
    /// Links the files of the `source` object directory that `previous` lacks. Where linking fails,
    /// copies at most `max_copied_bytes`.
    pub(super) fn synchronize_objects(
        previous: Option<&Self>,
        store_directory: &Path,
        source: &Path,
        now: FileTime,
        max_copied_bytes: u64,
    ) -> io::Result<Self> {
        let source_identity = FileIdentity::read(source);
        let is_current = |mirror: &&Self| {
            let directory = get_generation_directory(store_directory, mirror.generation);
            let packs = list_directory(&directory.join("pack")).unwrap_or_default();
            mirror.source_identity == source_identity
                && directory.is_dir()
                && packs.iter().all(|pack| source.join("pack").join(pack.file_name()).exists())
        };
        let mut mirror = previous.filter(is_current).cloned().unwrap_or(Self {
            generation: now,
            source_identity,
            synchronized_at: FileTime::default(),
            copied_bytes: 0,
            is_incomplete: source.join("info/alternates").exists(),
        });
        let destination = get_generation_directory(store_directory, mirror.generation);
        fs::create_dir_all(&destination)?;
        // Loose objects come first, because a concurrent `git gc` moves them into packs.
        for name in list_object_subdirectories(source)? {
            let is_changed = Stat::from_path(&source.join(&name))
                .is_ok_and(|stat| stat.changed.add_seconds(2) >= mirror.synchronized_at);
            for file in is_changed.then(|| list_object_files(source, &name)).into_iter().flatten() {
                let (from, to) = (source.join(&file), destination.join(&file));
                if link_file(&from, &to).is_ok() {
                    continue;
                }
                let copied_bytes =
                    mirror.copied_bytes + Stat::from_path(&from).map_or(0, |it| it.size);
                // An index without its pack would make git report errors after a restore.
                let lacks_pack = to.extension().is_some_and(|extension| extension == "idx")
                    && !to.with_extension("pack").exists();
                if !lacks_pack && copied_bytes <= max_copied_bytes && copy_file(&from, &to).is_ok()
                {
                    mirror.copied_bytes = copied_bytes;
                } else {
                    mirror.is_incomplete = true;
                }
            }
        }
        mirror.synchronized_at = now;
        Ok(mirror)
    }
}

pub(super) fn get_generation_directory(store_directory: &Path, generation: FileTime) -> PathBuf {
    store_directory.join(MIRROR_DIRECTORY).join(generation.0.to_string())
}

/// Returns the generations of the store, newest first.
pub(super) fn list_generations(store_directory: &Path) -> Vec<FileTime> {
    let entries = list_directory(&store_directory.join(MIRROR_DIRECTORY)).unwrap_or_default();
    let names = entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut generations: Vec<FileTime> = names.map(FileTime).collect();
    generations.sort_unstable_by(|left, right| right.cmp(left));
    generations
}

/// Returns the size of the files in the object directory `directory` that have no other hard link.
pub(super) fn compute_exclusive_size(directory: &Path) -> u64 {
    let files = walkdir::WalkDir::new(directory).into_iter().flatten();
    let metadata = files.filter_map(|file| file.path().symlink_metadata().ok());
    metadata.filter(|it| it.is_file() && !stat::has_other_links(it)).map(|it| it.len()).sum()
}

/// Links or copies the objects of the object directory `source` into `destination`.
pub(super) fn export_objects(source: &Path, destination: &Path) -> io::Result<()> {
    for name in list_object_subdirectories(source)? {
        for file in list_object_files(source, &name) {
            let (from, to) = (source.join(&file), destination.join(&file));
            link_file(&from, &to).or_else(|_| copy_file(&from, &to))?;
        }
    }
    Ok(())
}

/// Returns the names of the fan-out directories of `source`, followed by `pack`.
fn list_object_subdirectories(source: &Path) -> io::Result<Vec<PathBuf>> {
    let names = list_directory(source)?.into_iter().map(|entry| entry.file_name());
    Ok(names.filter(|name| name.len() == 2).chain(["pack".into()]).map(PathBuf::from).collect())
}

/// Returns the objects and packs in `subdirectory`, relative to `source`. Pack indexes come last.
fn list_object_files(source: &Path, subdirectory: &Path) -> Vec<PathBuf> {
    let entries = list_directory(&source.join(subdirectory)).unwrap_or_default();
    let mut files: Vec<PathBuf> = entries
        .iter()
        .map(|entry| entry.file_name())
        .filter(|name| !matches!(name.as_encoded_bytes(), [b'.', ..] | [b't', b'm', b'p', ..]))
        .map(|name| subdirectory.join(name))
        .filter(|file| match file.extension() {
            Some(extension) => ["pack", "idx", "promisor"].iter().any(|it| extension == *it),
            None => subdirectory != "pack",
        })
        .collect();
    files.sort_by_key(|file| file.extension().is_some_and(|extension| extension == "idx"));
    files
}

/// Succeeds if `to` exists afterwards, or if `from` has been deleted.
fn link_file(from: &Path, to: &Path) -> io::Result<()> {
    match with_parent_directory(to, || fs::hard_link(from, to)) {
        Err(error) if stat::is_not_found(&error) || to.exists() => Ok(()),
        result => result,
    }
}

/// Copies atomically. The standard library uses a reflink where the file system has them.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let temporary_path = to.with_file_name("tmp_copy");
    let _ = fs::remove_file(&temporary_path);
    with_parent_directory(to, || fs::copy(from, &temporary_path))
        .and_then(|_| fs::rename(&temporary_path, to))
        .inspect_err(|_| drop(fs::remove_file(&temporary_path)))
}
