//! What a session's calls created or copied where checkpoints cannot observe it: outside the
//! project, in new repositories and in archives.

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::support::files;

/// The maximum number of paths, of copies and of idle intervals. The oldest are dropped.
const MAX_ENTRIES: usize = 1000;
/// File timestamps come from a coarse clock, which lags by up to this duration.
const CLOCK_TOLERANCE: Duration = Duration::from_millis(10);

/// The files that one session created or copied.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CreatedFiles {
    /// Created files and directories, each with the start time of the call.
    paths: Vec<(PathBuf, SystemTime)>,
    /// The sources and destinations of copies, archives and moves.
    copies: Vec<(PathBuf, PathBuf)>,
    /// The intervals from the end of a turn to the session's next event.
    #[serde(rename = "pauses")]
    idle_intervals: Vec<(SystemTime, Option<SystemTime>)>,
}

impl CreatedFiles {
    /// Records that a call which started at `time` creates `paths`.
    pub(super) fn add_paths(&mut self, paths: &[PathBuf], time: SystemTime) {
        let paths = paths.iter().filter(|path| path.to_str().is_some());
        let entries: Vec<_> = paths.map(|path| (path.clone(), time - CLOCK_TOLERANCE)).collect();
        append_entries(&mut self.paths, &entries);
    }

    pub(super) fn add_copies(&mut self, copies: &[(PathBuf, PathBuf)]) {
        let copies = copies.iter().filter(|(from, to)| from.to_str().and(to.to_str()).is_some());
        append_entries(&mut self.copies, &copies.cloned().collect::<Vec<_>>());
    }

    /// Starts or ends an idle interval.
    pub(super) fn set_idle(&mut self, is_idle: bool) {
        let now = SystemTime::now();
        match self.idle_intervals.last_mut() {
            Some((_, end @ None)) => *end = (!is_idle).then_some(now),
            _ if is_idle && !(self.paths.is_empty() && self.copies.is_empty()) => {
                append_entries(&mut self.idle_intervals, &[(now, None)]);
            }
            _ => {}
        }
    }

    /// Returns whether the session created `file` and nobody changed it between turns. A file that
    /// was only moved into a created directory is older than that directory, and does not count.
    pub fn contains_file(&self, file: &Path) -> bool {
        let is_created = |(path, time): &(PathBuf, SystemTime)| {
            file.starts_with(path)
                && get_creation_time(file).is_some_and(|created| created >= *time)
        };
        self.paths.iter().any(is_created) && !self.is_changed_while_idle(file)
    }

    /// Returns whether `path`, which may have been deleted, is under a created path and is no copy.
    pub fn is_created_path(&self, path: &Path) -> bool {
        self.paths.iter().any(|(created, _)| path.starts_with(created))
            && self.list_sources(path).next().is_none()
    }

    /// Returns whether `file` was last modified between two turns of the session.
    pub fn is_changed_while_idle(&self, file: &Path) -> bool {
        get_modification_time(file).is_some_and(|modified| {
            let mut intervals = self.idle_intervals.iter();
            intervals.any(|(start, end)| modified > *start && end.is_none_or(|end| modified < end))
        })
    }

    /// Returns the paths that the session copied, moved or archived into `file`.
    pub fn list_sources<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = PathBuf> {
        self.copies.iter().filter_map(move |(source, destination)| {
            Some(files::join_components(source, file.strip_prefix(destination).ok()?))
        })
    }

    /// Returns the files, such as archives, into which the session put `file` or an ancestor of it.
    pub fn list_containers<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        let copies = self.copies.iter().filter(move |(source, _)| file.starts_with(source));
        copies.map(|(_, destination)| destination.as_path()).filter(|path| path.is_file())
    }

    /// Returns the paths to which the session copied `file`. They may have changed since.
    pub fn list_copies<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = PathBuf> {
        self.copies.iter().filter_map(move |(source, destination)| {
            Some(files::join_components(destination, file.strip_prefix(source).ok()?))
        })
    }
}

fn get_modification_time(file: &Path) -> Option<SystemTime> {
    file.symlink_metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Extracting or copying can backdate a file's modification time, but not its creation time.
fn get_creation_time(file: &Path) -> Option<SystemTime> {
    let created = file.symlink_metadata().and_then(|metadata| metadata.created());
    created.ok().or_else(|| get_modification_time(file))
}

fn append_entries<T: Clone + PartialEq>(entries: &mut Vec<T>, new_entries: &[T]) {
    let new_entries = &new_entries[new_entries.len().saturating_sub(MAX_ENTRIES)..];
    entries.retain(|entry| !new_entries.contains(entry));
    entries.extend_from_slice(new_entries);
    entries.drain(..entries.len().saturating_sub(MAX_ENTRIES));
}
