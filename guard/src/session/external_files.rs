//! Captures the files outside every project that a call names.

use std::collections::BTreeMap;

use crate::{
    checkpoint::{
        error::Result,
        file_state::{FileChange, FileState, StoredPath},
        path_capture::FileCapturer,
    },
    support::build_artifacts::{IgnoreStatus, is_build_artifact},
};

/// A named directory with more entries is not saved.
const MAX_DIRECTORY_ENTRIES: usize = 1000;
/// A named directory whose files are larger in total is not saved.
const MAX_DIRECTORY_BYTES: u64 = 64 << 20;

/// Captures the files at or under the absolute `paths`. In the result, `old` is the `new` state in
/// `previous`, and paths that are absent in both are omitted.
pub(super) fn capture_external_files(
    capturer: &FileCapturer,
    paths: &[StoredPath],
    previous: &[FileChange],
) -> Result<Vec<FileChange>> {
    let previous: BTreeMap<&StoredPath, FileState> =
        previous.iter().map(|it| (&it.path, it.new)).collect();
    let find_known = |path: &StoredPath| previous.get(path)?.as_id();
    let mut states = BTreeMap::new();
    for path in paths {
        let was_unsaved =
            previous.get(path) == Some(&FileState::Unsaved) && path.to_path().is_dir();
        match list_files(path).filter(|_| !was_unsaved) {
            Some(files) => {
                for file in files {
                    states.extend(capturer.capture_group(&file, find_known)?);
                }
            }
            None => drop(states.insert(path.clone(), FileState::Unsaved)),
        }
    }
    for &path in previous.keys() {
        if !states.contains_key(path) {
            states.insert(path.clone(), capturer.capture_file(path, find_known(path))?);
        }
    }
    let changes = states.into_iter().map(|(path, state)| {
        let old = previous.get(&path).copied().unwrap_or(FileState::Absent);
        FileChange::new(path, old, state)
    });
    Ok(changes
        .filter(|change| (change.old, change.new) != (FileState::Absent, FileState::Absent))
        .collect())
}

/// Returns the files at or under `path`, except those in repositories and build directories, or
/// `None` if they exceed a limit.
fn list_files(path: &StoredPath) -> Option<Vec<StoredPath>> {
    let is_visited = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir()
            || !entry.path().join(".git").exists()
                && !is_build_artifact(entry.path(), true, IgnoreStatus::Untracked)
    };
    let entries = walkdir::WalkDir::new(path.to_path()).follow_root_links(false).into_iter();
    let (mut files, mut total_bytes) = (Vec::new(), 0);
    for (index, entry) in entries.filter_entry(is_visited).flatten().enumerate() {
        if entry.file_type().is_file() || entry.file_type().is_symlink() {
            total_bytes +=
                entry.metadata().ok().filter(|_| entry.depth() > 0).map_or(0, |it| it.len());
            files.push(StoredPath::from_path(entry.path()));
        }
        if index > MAX_DIRECTORY_ENTRIES || total_bytes > MAX_DIRECTORY_BYTES {
            return None;
        }
    }
    Some(files)
}
