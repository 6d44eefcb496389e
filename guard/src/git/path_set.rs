//! Sets of worktree-relative paths in git's byte representation. Performs no I/O.

use std::{collections::BTreeSet, ops::Bound, path::PathBuf};

use bstr::ByteSlice;

use super::stat;
use crate::support::files;

/// A set of paths, each of which includes its descendants. The empty path represents the whole
/// worktree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PathSet(BTreeSet<Vec<u8>>);

impl PathSet {
    pub fn new_universal() -> Self {
        Self([Vec::new()].into())
    }

    /// Creates a set from the relative `paths`. An empty slice selects the whole worktree.
    pub fn from_paths(paths: &[PathBuf]) -> Self {
        if paths.is_empty() {
            return Self::new_universal();
        }
        paths.iter().map(|path| stat::path_to_bytes(&files::normalize_path(path))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(Vec::as_slice)
    }

    /// Returns whether `path` itself is a member of the set.
    pub fn contains_exact(&self, path: &[u8]) -> bool {
        self.0.contains(path)
    }

    /// Returns whether `path` or one of its ancestors is a member of the set.
    pub fn covers_path(&self, path: &[u8]) -> bool {
        !self.is_empty() && list_ancestors(path).any(|ancestor| self.contains_exact(ancestor))
    }

    /// Returns the members that are descendants of `directory`.
    pub fn list_descendants(&self, directory: &[u8]) -> impl Iterator<Item = &[u8]> + use<'_> {
        let prefix = join_path(directory, b"");
        let from = self.0.range::<[u8], _>((Bound::Excluded(&*prefix), Bound::Unbounded));
        from.map(Vec::as_slice).take_while(move |path| path.starts_with(&prefix))
    }

    /// Returns whether a member is a descendant of `directory`.
    pub fn has_descendant(&self, directory: &[u8]) -> bool {
        !self.is_empty() && self.list_descendants(directory).next().is_some()
    }

    /// Returns whether the set covers `path` or one of its descendants.
    pub fn overlaps_path(&self, path: &[u8]) -> bool {
        self.covers_path(path) || self.has_descendant(path)
    }

    /// Returns the names of the children of `directory` that are members or ancestors of members.
    pub fn list_child_names(&self, directory: &[u8]) -> BTreeSet<&[u8]> {
        let start = join_path(directory, b"").len();
        self.list_descendants(directory)
            .filter_map(|path| path[start..].split_str("/").next())
            .collect()
    }
}

impl FromIterator<Vec<u8>> for PathSet {
    fn from_iter<I: IntoIterator<Item = Vec<u8>>>(paths: I) -> Self {
        Self(paths.into_iter().collect())
    }
}

impl Extend<Vec<u8>> for PathSet {
    fn extend<I: IntoIterator<Item = Vec<u8>>>(&mut self, paths: I) {
        self.0.extend(paths);
    }
}

/// Returns the empty root path, each ancestor directory of `path`, and `path` itself.
pub(crate) fn list_ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    [0].into_iter().chain(path.find_iter("/")).chain([path.len()]).map(|end| &path[..end])
}

/// Returns the path of the entry `name` in `directory`.
pub(crate) fn join_path(directory: &[u8], name: &[u8]) -> Vec<u8> {
    if directory.is_empty() { name.to_vec() } else { [directory, b"/", name].concat() }
}

/// Returns `path` relative to its ancestor `directory`.
pub(crate) fn strip_directory<'p>(directory: &[u8], path: &'p [u8]) -> &'p [u8] {
    if directory.is_empty() { path } else { path.get(directory.len() + 1..).unwrap_or_default() }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("", false, true)]
    #[case("a", false, true)]
    #[case("a/b", true, false)]
    #[case("a/b/c", true, false)]
    #[case("a/bc", false, false)]
    #[case("a.b", false, false)]
    fn path_set_matches_whole_components(
        #[case] path: &str,
        #[case] expected_covers: bool,
        #[case] expected_has_descendant: bool,
    ) {
        let scope = PathSet::from_paths(&["./a/b/".into(), "a-z".into()]);
        let path = path.as_bytes();
        assert_eq!(
            (scope.covers_path(path), scope.has_descendant(path)),
            (expected_covers, expected_has_descendant)
        );
    }
}
