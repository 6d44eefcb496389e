//! An in-memory snapshot of directory trees. Restoring it rewrites only the entries that differ.
//!
//! Symbolic links are never followed, because the commands under test may have created them.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, Metadata},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    change_tracker::{ChangeTracker, InodeVersion},
    git_index::Replacements,
};
use crate::platform::{self, FileIdentity};

/// Maximum total size of the file contents in one snapshot.
const MAX_SNAPSHOT_BYTES: u64 = 128 << 20;

pub(super) struct DirectorySnapshot {
    roots: Vec<(PathBuf, Entry)>,
}

struct Entry {
    kind: EntryKind,
    /// The identity at which the entry last matched the snapshot, if any later write must change it.
    verified_identity: Option<FileIdentity>,
    /// The version of the inode that last matched the snapshot.
    verified_version: Option<InodeVersion>,
}

/// The state of one pass over a snapshot.
struct RestorePass<'a> {
    tracker: &'a ChangeTracker,
    started_at: SystemTime,
    /// The files whose identity differs from the snapshot's.
    replacements: Replacements,
}

impl<'a> RestorePass<'a> {
    fn new(tracker: &'a ChangeTracker) -> Self {
        Self { tracker, started_at: SystemTime::now(), replacements: Replacements::default() }
    }
}

enum EntryKind {
    Directory {
        mode: u32,
        modified: SystemTime,
        children: BTreeMap<OsString, Entry>,
    },
    File {
        mode: u32,
        modified: SystemTime,
        content: Vec<u8>,
        identity: FileIdentity,
    },
    Symlink {
        target: PathBuf,
        identity: FileIdentity,
    },
    /// Neither captured nor restored.
    MountPoint,
}

impl DirectorySnapshot {
    /// Captures `roots` without the `mount_points` in them. Returns `None` if they are too large or
    /// unreadable, or contain a pipe, a socket or a hard link, which `restore` could not reproduce.
    pub(super) fn capture(roots: &[PathBuf], mount_points: &[PathBuf]) -> Option<Self> {
        let mut remaining_bytes = MAX_SNAPSHOT_BYTES;
        let roots = roots.iter().map(|root| {
            Some((root.clone(), Entry::capture(root, mount_points, &mut remaining_bytes)?))
        });
        Some(Self { roots: roots.collect::<Option<_>>()? })
    }

    /// Makes the trees equal to the snapshot. Returns `false` if a git index is left with stale stat data.
    pub(super) fn restore(&mut self, tracker: &mut ChangeTracker) -> io::Result<bool> {
        tracker.read_events();
        let mut pass = RestorePass::new(tracker);
        for (root, entry) in &mut self.roots {
            entry.restore(&mut root.clone(), true, &mut pass)?;
        }
        let mut is_current = true;
        if !pass.replacements.is_empty() {
            for (root, entry) in &mut self.roots {
                is_current &= entry.update_git_indexes(root, &pass)?;
            }
        }
        Ok(is_current)
    }
}

impl Entry {
    fn capture(path: &Path, mount_points: &[PathBuf], remaining_bytes: &mut u64) -> Option<Self> {
        let now = SystemTime::now();
        let metadata = path.symlink_metadata().ok()?;
        let (mode, identity) = (platform::get_mode(&metadata), platform::get_identity(&metadata));
        let kind = if metadata.is_dir() {
            let children = fs::read_dir(path).ok()?.map(|child| {
                let child = child.ok()?;
                let entry = if mount_points.contains(&child.path()) {
                    Self {
                        kind: EntryKind::MountPoint,
                        verified_identity: None,
                        verified_version: None,
                    }
                } else {
                    // Mount points are direct children of a root.
                    Self::capture(&child.path(), &[], remaining_bytes)?
                };
                Some((child.file_name(), entry))
            });
            let modified = metadata.modified().ok()?;
            EntryKind::Directory { mode, modified, children: children.collect::<Option<_>>()? }
        } else if metadata.is_symlink() {
            EntryKind::Symlink { target: fs::read_link(path).ok()?, identity }
        } else if metadata.is_file() && !is_writable_hard_link(&metadata) {
            *remaining_bytes = remaining_bytes.checked_sub(metadata.len())?;
            let (modified, content) = (metadata.modified().ok()?, fs::read(path).ok()?);
            EntryKind::File { mode, modified, identity, content }
        } else {
            return None;
        };
        Some(Self {
            kind,
            verified_identity: platform::get_stable_identity(&metadata, now),
            verified_version: None,
        })
    }

    /// Restores the entry at `path` and its descendants. `is_parent_unchanged` means that `path` still
    /// names the inode that it named at the last restore.
    fn restore(
        &mut self,
        path: &mut PathBuf,
        is_parent_unchanged: bool,
        pass: &mut RestorePass,
    ) -> io::Result<()> {
        if matches!(self.kind, EntryKind::MountPoint) {
            return Ok(());
        }
        let last_version =
            self.verified_version.filter(|version| pass.tracker.is_current(*version));
        let needs_comparison = !is_parent_unchanged || last_version.is_none();
        if needs_comparison {
            self.verified_version = None;
            self.restore_inode(path, pass)?;
            self.verified_version = pass.tracker.watch_path(path);
        }
        if let EntryKind::Directory { mode, modified, children } = &mut self.kind {
            // The owner needs full access while the children are restored.
            let is_restricted = *mode & 0o700 != 0o700;
            if is_restricted {
                platform::set_mode(path, *mode | 0o700)?;
            }
            let is_unchanged = last_version.is_some() && self.verified_version == last_version;
            for (name, child) in children {
                path.push(name);
                child.restore(path, is_unchanged, pass)?;
                path.pop();
            }
            // Restoring a child changes the modification time, which `ls -t` and `find -newer` read.
            if path.symlink_metadata()?.modified()? != *modified {
                fs::set_times(&path, fs::FileTimes::new().set_modified(*modified))?;
            }
            if is_restricted {
                platform::set_mode(path, *mode)?;
            }
        }
        Ok(())
    }

    /// Compares the inode at `path` with the snapshot, and rewrites it if it differs. In a directory,
    /// removes the extra children.
    fn restore_inode(&mut self, path: &Path, pass: &mut RestorePass) -> io::Result<()> {
        let mut metadata = path.symlink_metadata().ok();
        let stable_identity = metadata
            .as_ref()
            .and_then(|metadata| platform::get_stable_identity(metadata, pass.started_at));
        if stable_identity.is_some() && self.verified_identity == stable_identity {
            return Ok(());
        }
        self.verified_identity = None;
        if metadata.as_ref().is_some_and(|actual| !self.kind.matches_entry(path, actual)) {
            remove_recursively(path)?;
            metadata = None;
        }
        let metadata = metadata.map_or_else(|| self.kind.create_entry(path), Ok)?;
        match &mut self.kind {
            EntryKind::Directory { mode, children, .. } => {
                if platform::get_mode(&metadata) != *mode | 0o700 {
                    platform::set_mode(path, *mode | 0o700)?;
                }
                remove_extra_entries(path, children)?;
            }
            EntryKind::File { identity, .. } | EntryKind::Symlink { identity, .. } => {
                let actual = platform::get_identity(&metadata);
                if actual != *identity {
                    pass.replacements.add_file(std::mem::replace(identity, actual), actual);
                }
            }
            EntryKind::MountPoint => {}
        }
        // A rewritten entry has another identity than this one, so the next restore compares it again.
        self.verified_identity = stable_identity;
        Ok(())
    }

    /// Applies the replacements of `pass` to every git index in the directory `path`, on disk and in the
    /// snapshot. Returns `false` if there is an index that cannot be updated.
    fn update_git_indexes(&mut self, path: &Path, pass: &RestorePass) -> io::Result<bool> {
        let EntryKind::Directory { children, .. } = &mut self.kind else { return Ok(true) };
        let mut is_current = true;
        for (name, child) in children {
            match &mut child.kind {
                EntryKind::Directory { .. } => {
                    is_current &= child.update_git_indexes(&path.join(name), pass)?;
                }
                EntryKind::File { content, .. } if content.starts_with(b"DIRC") => {
                    // A split index is named by its checksum, and git on Windows records no inode.
                    if name != "index" || cfg!(windows) {
                        is_current = false;
                    } else if let Some(updated) = pass.replacements.update_index(content) {
                        *content = updated;
                        child.verified_identity = None;
                        child.restore(
                            &mut path.join(name),
                            false,
                            &mut RestorePass::new(pass.tracker),
                        )?;
                    }
                }
                _ => {}
            }
        }
        Ok(is_current)
    }
}

impl EntryKind {
    /// Returns whether the entry at `path`, which has the metadata `actual`, can be kept.
    fn matches_entry(&self, path: &Path, actual: &Metadata) -> bool {
        match self {
            Self::Directory { .. } => actual.is_dir(),
            Self::File { mode, modified, content, .. } => {
                actual.is_file()
                    && platform::get_mode(actual) == *mode
                    && actual.len() == content.len() as u64
                    && actual.modified().is_ok_and(|time| time == *modified)
                    && !is_writable_hard_link(actual)
                    && fs::read(path).is_ok_and(|bytes| bytes == *content)
            }
            Self::Symlink { target, .. } => fs::read_link(path).is_ok_and(|link| link == *target),
            Self::MountPoint => true,
        }
    }

    /// Creates the entry at `path`, without children, and returns its metadata.
    fn create_entry(&self, path: &Path) -> io::Result<Metadata> {
        match self {
            Self::Directory { .. } => fs::create_dir(path)?,
            Self::File { mode, modified, content, .. } => {
                let mut file = fs::File::create_new(path)?;
                file.write_all(content)?;
                file.set_modified(*modified)?;
                platform::set_mode(path, *mode)?;
            }
            Self::Symlink { target, .. } => platform::symlink(target, path)?,
            Self::MountPoint => {}
        }
        path.symlink_metadata()
    }
}

/// A local clone hard-links its objects, but they are read-only, so those links are not observable.
fn is_writable_hard_link(metadata: &Metadata) -> bool {
    platform::is_hard_linked(metadata) && platform::get_mode(metadata) & 0o200 != 0
}

/// Removes the entries of `directory` that are not in `kept`.
fn remove_extra_entries(directory: &Path, kept: &BTreeMap<OsString, Entry>) -> io::Result<()> {
    fs::read_dir(directory)?.try_for_each(|entry| {
        let entry = entry?;
        if kept.contains_key(&entry.file_name()) {
            Ok(())
        } else {
            remove_recursively(&entry.path())
        }
    })
}

/// Removes `path` of any file type, regardless of the permissions of its subdirectories.
pub(super) fn remove_recursively(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        platform::set_mode(path, 0o700)?;
        remove_extra_entries(path, &BTreeMap::new())?;
        fs::remove_dir(path)
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use rstest::rstest;

    use super::*;

    fn run_script(directory: &Path, script: &str) -> String {
        let output =
            Command::new("sh").args(["-ec", script]).current_dir(directory).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[rstest]
    #[case::same_size_and_time("cp -p a/x t; echo two > a/x; touch -r t a/x")]
    #[case::directory_replaced_by_link("rm -r a; ln -s ../outside a")]
    #[case::write_through_removed_hard_link("ln a/x t; echo two > t; rm t")]
    #[case::directory_swapped("mv a b; mkdir a; echo two > a/x")]
    #[case::link_replaced_by_directory("rm link; mkdir link; touch link/new")]
    #[case::permissions_removed("mkdir -p b/c; touch b/c/d; chmod 0 b/c b a/x a")]
    #[case::directory_time_preserved("cp -pr a t; touch a/y; rm a/x; touch -r t a")]
    fn restore_reverts_modification(
        #[case] modification: &str,
        #[values(false, true)] is_stable: bool,
    ) {
        let wait_until_stable = || {
            if is_stable {
                std::thread::sleep(platform::TIMESTAMP_GRANULARITY);
            }
        };
        let root = tempfile::tempdir().unwrap();
        run_script(
            root.path(),
            "mkdir -p in/a outside; echo one > in/a/x; ln -s a in/link; touch outside/kept",
        );
        let inside = root.path().join("in");
        wait_until_stable();
        let read_directory_time = || inside.join("a").metadata().unwrap().modified().unwrap();
        let expected_time = read_directory_time();
        let mut tracker = ChangeTracker::default();
        let mut snapshot = DirectorySnapshot::capture(std::slice::from_ref(&inside), &[]).unwrap();
        assert!(snapshot.restore(&mut tracker).unwrap());
        run_script(&inside, modification);
        wait_until_stable();
        assert!(snapshot.restore(&mut tracker).unwrap());
        let listing = run_script(&inside, "echo * a/*; cat a/x; readlink link");
        assert_eq!(listing, "a link a/x\none\na\n");
        assert_eq!(read_directory_time(), expected_time);
        assert_eq!(run_script(root.path(), "ls outside"), "kept\n");
    }
}
