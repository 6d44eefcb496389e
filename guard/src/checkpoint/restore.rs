//! Writes file states to disk. Never follows a symlink in the project or writes into `.git`, and
//! never replaces content that the store lacks.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    error::Error,
    file_state::{FileChange, FileState, FileVersion, StoredPath},
    path_capture::{FileCapturer, stat_without_symlinks},
    reader::SnapshotReader,
    snapshot::PermissionMap,
    sqlite,
};
use crate::git::{
    entry_filter::RESTORE_TEMPORARY_NAME,
    path_set,
    stat::{self, FileKind, FileTime, Stat},
};

/// The reason why a path was left unchanged.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RestoreError {
    #[error("it changed during the undo")]
    ChangedConcurrently,
    #[error(
        "its current content cannot be saved first, because it is unreadable or over a size limit"
    )]
    CannotSave,
    #[error("{} is in the way; move it, or add --remove-new if it is listed as a newer file", .0.display())]
    Obstructed(PathBuf),
    #[error("it is an unsafe path")]
    UnsafePath,
    #[error(transparent)]
    Store(#[from] Error),
}

impl From<io::Error> for RestoreError {
    fn from(error: io::Error) -> Self {
        Self::Store(error.into())
    }
}

type Result<T> = std::result::Result<T, RestoreError>;

pub(crate) struct FileRestorer<'r> {
    pub capturer: FileCapturer<'r>,
    /// The permissions for directories that have to be re-created.
    pub directory_permissions: &'r PermissionMap,
}

impl FileRestorer<'_> {
    fn get_root(&self) -> &Path {
        &self.capturer.reader.store.root
    }

    /// Changes each path in `group` from its `old` to its `new` state. If one of them is not in its
    /// `old` state or lacks its `new` content, none is changed.
    pub fn restore_group(&self, group: &[FileChange]) -> Result<()> {
        let mut temporary_paths = Vec::new();
        let result = self.prepare_and_commit(group, &mut temporary_paths);
        if result.is_err() {
            temporary_paths.iter().flatten().for_each(|path| drop(fs::remove_file(path)));
        }
        result
    }

    fn prepare_and_commit(
        &self,
        group: &[FileChange],
        temporary_paths: &mut Vec<Option<PathBuf>>,
    ) -> Result<()> {
        let root = self.get_root();
        for (index, FileChange { path, new, .. }) in group.iter().enumerate() {
            let relative_path = path.trim_start_with(|c| c == '/');
            if !path.is_external() && !relative_path.split_str("/").all(is_safe_name) {
                return Err(RestoreError::UnsafePath);
            }
            let Some(version) = new.as_version() else {
                temporary_paths.push(None);
                continue;
            };
            self.create_parent_directories(path)?;
            let suffix = if index == 0 { String::new() } else { format!("-{index}") };
            let temporary_path =
                path.to_absolute(root).with_file_name(format!("{RESTORE_TEMPORARY_NAME}{suffix}"));
            temporary_paths.push(Some(temporary_path.clone()));
            write_version(self.capturer.reader, version, &temporary_path)?;
        }
        // Verifying last leaves only microseconds in which a concurrent write could be replaced.
        let read_fingerprint = |change: &FileChange| {
            stat_without_symlinks(root, &change.path)
                .ok()
                .map(|stat| stat.compute_fingerprint(FileTime::MAX))
        };
        let fingerprints: Vec<_> = group.iter().map(read_fingerprint).collect();
        group.iter().try_for_each(|change| self.verify_old_state(change))?;
        if !group.iter().map(read_fingerprint).eq(fingerprints) {
            return Err(RestoreError::ChangedConcurrently);
        }
        for (change, temporary_path) in group.iter().zip(temporary_paths.iter()) {
            let path = change.path.to_absolute(root);
            match temporary_path {
                Some(temporary_path) => {
                    if Stat::from_path(&path).is_ok_and(|stat| stat.kind == FileKind::Directory) {
                        remove_empty_directories(&path, root)?;
                    }
                    // Other hard links to the file keep the old content.
                    fs::rename(temporary_path, &path)?;
                }
                None => self.remove_file(&change.path)?,
            }
        }
        let database = StoredPath::from(sqlite::strip_log_suffix(&group[0].path));
        let shared_memory_file = sqlite::get_shared_memory_path(&database).to_absolute(root);
        if sqlite::has_database(&shared_memory_file) {
            // It indexes the log that has just been replaced.
            let _ = fs::remove_file(shared_memory_file);
        }
        Ok(())
    }

    /// Checks that the path is in the `old` state of `change` and that the store has that content.
    fn verify_old_state(&self, change: &FileChange) -> Result<()> {
        if let Some(id) = change.old.as_id() {
            self.capturer.reader.store.objects.retain_if_valid(id)?;
        }
        match self.capturer.capture_file(&change.path, change.old.as_id())? {
            FileState::Unsaved => Err(RestoreError::CannotSave),
            state if state == change.old => Ok(()),
            _ => Err(RestoreError::ChangedConcurrently),
        }
    }

    fn create_parent_directories(&self, path: &StoredPath) -> Result<()> {
        let root = self.get_root();
        if path.is_external() {
            return Ok(path.to_path().parent().map_or(Ok(()), fs::create_dir_all)?);
        }
        fs::create_dir_all(root)?;
        for ancestor in
            path_set::list_ancestors(path).filter(|it| !it.is_empty() && it.len() < path.len())
        {
            let directory = root.join(stat::bytes_to_path(ancestor));
            match Stat::from_path(&directory) {
                Ok(stat) if stat.kind == FileKind::Directory => {}
                Ok(_) => return Err(RestoreError::Obstructed(stat::bytes_to_path(ancestor))),
                Err(_) => {
                    fs::create_dir(&directory)?;
                    let permissions =
                        self.directory_permissions.0.get(&path_set::join_path(ancestor, b""));
                    if let Some(permissions) = permissions.filter(|_| cfg!(unix)) {
                        // The owner must be able to create the directory's files.
                        stat::set_permissions(&File::open(directory)?, permissions | 0o700)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Removes the file at `path`, and inside the project the directories that this leaves empty.
    fn remove_file(&self, path: &StoredPath) -> io::Result<()> {
        let (root, cwd) = (self.get_root(), std::env::current_dir().ok());
        let absolute_path = path.to_absolute(root);
        fs::remove_file(&absolute_path)?;
        let is_removable = |directory: &&Path| {
            !path.is_external() && *directory != root && Some(*directory) != cwd.as_deref()
        };
        let _ =
            absolute_path.ancestors().skip(1).take_while(is_removable).try_for_each(fs::remove_dir);
        Ok(())
    }
}

/// Creates the file or symlink `path` with `version`, replacing a leftover of that name.
pub(super) fn write_version(
    reader: &SnapshotReader,
    version: FileVersion,
    path: &Path,
) -> super::error::Result<()> {
    let _ = fs::remove_file(path);
    let Some(permissions) = version.permissions else {
        return Ok(stat::create_symlink(
            &stat::bytes_to_path(&reader.read_object(version.id)?),
            path,
        )?);
    };
    let file = File::create_new(path)?;
    stat::set_permissions(&file, 0o600)?;
    let mut writer = BufWriter::new(&file);
    reader.copy_blob(version.id, &mut writer)?;
    writer.flush()?;
    Ok(stat::set_permissions(&file, permissions)?)
}

/// Windows drops the final dots and spaces of a name, and also knows `.git` by its short name.
fn is_safe_name(name: &[u8]) -> bool {
    let stem = if cfg!(windows) { name.trim_end_with(|c| c == '.' || c == ' ') } else { name };
    let is_git =
        stem.eq_ignore_ascii_case(b".git") || cfg!(windows) && stem.eq_ignore_ascii_case(b"git~1");
    !(is_git
        || matches!(stem, b"" | b"." | b"..")
        || cfg!(windows) && name.find_byteset(b"\\:").is_some())
}

/// Removes `directory`. Fails, naming the file relative to `root`, if it contains a file.
fn remove_empty_directories(directory: &Path, root: &Path) -> Result<()> {
    for entry in fs::read_dir(directory)? {
        let (entry, is_directory) =
            entry.and_then(|entry| Ok((entry.path(), entry.file_type()?.is_dir())))?;
        if !is_directory {
            return Err(RestoreError::Obstructed(
                entry.strip_prefix(root).unwrap_or(&entry).into(),
            ));
        }
        remove_empty_directories(&entry, root)?;
    }
    Ok(fs::remove_dir(directory)?)
}
