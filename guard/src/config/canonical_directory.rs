//! A directory that is compared with paths under both its unresolved and its canonical name.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::support::platform;

/// An absolute directory. It is canonicalized at most once, when a path is not under the unresolved
/// name.
#[derive(Clone, Debug)]
pub(crate) struct CanonicalDirectory {
    unresolved_path: PathBuf,
    canonical_path: OnceLock<Option<PathBuf>>,
}

impl CanonicalDirectory {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { unresolved_path: path.into(), canonical_path: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.unresolved_path
    }

    /// Returns `path` relative to this directory, or `None` if it is outside.
    pub fn to_relative_path<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(&self.unresolved_path).ok().or_else(|| {
            let canonical_path = self.canonical_path.get_or_init(|| {
                platform::canonicalize(&self.unresolved_path)
                    .ok()
                    .filter(|canonical_path| *canonical_path != self.unresolved_path)
            });
            path.strip_prefix(canonical_path.as_ref()?).ok()
        })
    }

    pub fn contains_path(&self, path: &Path) -> bool {
        // Fast path: a search calls this for every file, and comparing bytes is much faster than
        // comparing components.
        let [inner, outer] =
            [path, &self.unresolved_path].map(|it| it.as_os_str().as_encoded_bytes());
        inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(b"/"))
            || self.to_relative_path(path).is_some()
    }
}
