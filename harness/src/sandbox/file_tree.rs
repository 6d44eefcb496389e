//! Reads a real directory into memory, so that it can be copied into each sandbox.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::protocol::FileContent;
use crate::{
    error::{Error, PathContext, Result},
    platform,
};

/// Installed packages. They are too large to copy, so the sandbox links to them.
pub(crate) const DEPENDENCY_DIRECTORIES: &[&str] = &["node_modules", ".venv", "venv"];
/// Never copied. A command that names a file in one of these uses the real file.
const SKIPPED_DIRECTORIES: &[&str] = &[".git", "target", "__pycache__", "worktrees"];
const MAX_COPIED_FILES: usize = 20_000;
const MAX_COPIED_BYTES: u64 = 100 << 20;

/// The contents of a real file or directory, by destination path.
#[derive(Default)]
pub(crate) struct FileTree {
    pub(crate) files: BTreeMap<PathBuf, FileContent>,
    /// The real path of each dependency directory, which is not read.
    pub(crate) dependencies: BTreeMap<PathBuf, PathBuf>,
}

impl FileTree {
    /// Reads `source` for a copy at `destination`. Follows symbolic links, and skips broken ones.
    pub(crate) fn read(source: &Path, destination: &Path) -> Result<Self> {
        source.metadata().with_path(source)?;
        let (mut tree, mut byte_count) = (Self::default(), 0);
        let mut walk = WalkDir::new(source).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let (path, name) = (entry.path(), entry.file_name());
            let copy =
                destination.join(path.strip_prefix(source).unwrap_or(path)).components().collect();
            if entry.file_type().is_dir() && is_listed(name, DEPENDENCY_DIRECTORIES) {
                tree.dependencies.insert(copy, path.into());
                walk.skip_current_dir();
            } else if entry.depth() > 0 && is_listed(name, SKIPPED_DIRECTORIES) {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            } else if entry.file_type().is_file() {
                let metadata = path.metadata().with_path(path)?;
                byte_count += metadata.len();
                if byte_count > MAX_COPIED_BYTES || tree.files.len() >= MAX_COPIED_FILES {
                    return Err(Error::Sandbox(format!(
                        "{} is too large to copy into the sandbox; the limits are {MAX_COPIED_FILES} files and {} MiB",
                        source.display(),
                        MAX_COPIED_BYTES >> 20
                    )));
                }
                let bytes = fs::read(path).with_path(path)?.into();
                let is_executable = platform::get_mode(&metadata) & 0o111 != 0;
                tree.files.insert(
                    copy,
                    if is_executable {
                        FileContent::Executable(bytes)
                    } else {
                        FileContent::Data(bytes)
                    },
                );
            }
        }
        Ok(tree)
    }

    /// Returns whether the files in a directory named `name` are left out of a copy.
    pub(crate) fn is_excluded(name: &OsStr) -> bool {
        is_listed(name, DEPENDENCY_DIRECTORIES) || is_listed(name, SKIPPED_DIRECTORIES)
    }
}

fn is_listed(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|listed| name == *listed)
}
