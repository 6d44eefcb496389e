//! Recognizes the files that together form one SQLite database, and detects its users.

use std::{io::Read, path::Path};

use super::file_state::StoredPath;
use crate::git::stat;

/// The first bytes of every SQLite database.
pub(crate) const HEADER: &[u8; 16] = b"SQLite format 3\0";

/// The suffixes of the files that contain a part of a database's state.
const LOG_SUFFIXES: [&[u8]; 2] = [b"-wal", b"-journal"];
/// The suffix of the index of the write-ahead log, which SQLite rebuilds if it is missing.
const SHARED_MEMORY_SUFFIX: &[u8] = b"-shm";

/// Returns the path of the database whose log `path` would be, or else `path`.
pub(crate) fn strip_log_suffix(path: &[u8]) -> &[u8] {
    LOG_SUFFIXES.iter().find_map(|suffix| path.strip_suffix(*suffix)).unwrap_or(path)
}

/// Returns `database` and the paths of its logs.
pub(crate) fn list_group_paths(database: &[u8]) -> [StoredPath; 3] {
    [b"", LOG_SUFFIXES[0], LOG_SUFFIXES[1]].map(|suffix| StoredPath([database, suffix].concat()))
}

pub(super) fn get_shared_memory_path(database: &[u8]) -> StoredPath {
    StoredPath([database, SHARED_MEMORY_SUFFIX].concat())
}

pub(super) fn is_shared_memory_file(name: &[u8]) -> bool {
    name.ends_with(SHARED_MEMORY_SUFFIX)
}

/// Returns whether the database that belongs to the absolute `shared_memory_file` exists.
pub(super) fn has_database(shared_memory_file: &Path) -> bool {
    let bytes = stat::path_to_bytes(shared_memory_file);
    bytes
        .strip_suffix(SHARED_MEMORY_SUFFIX)
        .is_some_and(|path| is_database(&stat::bytes_to_path(path)))
}

/// Returns whether the file at `path` starts with [`HEADER`].
pub(crate) fn is_database(path: &Path) -> bool {
    let mut header = [0; HEADER.len()];
    stat::open_file(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *HEADER
}

/// Returns whether another process has the database at `path` open.
///
/// A connection in WAL mode always holds a lock. An idle connection in rollback mode holds none, and
/// is found only where `/proc` exists.
pub(crate) fn is_in_use(path: &Path) -> bool {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut descriptors =
        processes.flat_map(|process| process.path().join("fd").read_dir()).flatten().flatten();
    stat::is_locked_by_other_process(path)
        || descriptors
            .any(|descriptor| descriptor.path().read_link().is_ok_and(|target| target == path))
}
