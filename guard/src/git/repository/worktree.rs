//! Reads the state of a worktree other than its files, and finds the repository's other worktrees.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::Repository;
use crate::{git::Error, support::files};

impl Repository {
    /// Returns whether this worktree was created by `git worktree add`.
    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir() != self.common_dir()
    }

    /// Returns the existing worktrees of the repository, the main worktree first.
    pub fn list_worktrees(&self) -> Vec<Self> {
        let entries = fs::read_dir(self.common_dir().join("worktrees"));
        let read_git_link = |entry: fs::DirEntry| {
            let target = files::read_text(&entry.path().join("gitdir")).ok()?;
            Some(entry.path().join(target.trim_end()))
        };
        let mut git_links: Vec<PathBuf> =
            entries.into_iter().flatten().flatten().filter_map(read_git_link).collect();
        git_links.sort();
        let git_links = [self.common_dir().to_owned()].into_iter().chain(git_links);
        git_links.filter_map(|git_link| Self::from_root(git_link.parent()?)).collect()
    }

    /// Returns the name of the git subcommand that was interrupted in this worktree, such as `rebase`.
    pub fn find_unfinished_operation(&self) -> Result<Option<&'static str>, Error> {
        use git2::RepositoryState as State;
        Ok(match self.open_libgit2()?.state() {
            State::Merge => Some("merge"),
            State::Rebase | State::RebaseInteractive | State::RebaseMerge => Some("rebase"),
            State::CherryPick | State::CherryPickSequence => Some("cherry-pick"),
            State::Revert | State::RevertSequence => Some("revert"),
            _ => None,
        })
    }

    /// Returns the remote's name for the first ref in `FETCH_HEAD`, if that file names one.
    pub fn read_fetched_ref_name(&self) -> Option<String> {
        let content = files::read_text(&self.git_dir().join("FETCH_HEAD")).ok()?;
        let (_, description) = content.lines().next()?.split_once("\t\t")?;
        Some(description.split('\'').nth(1)?.to_owned())
    }

    /// Returns the content of `MERGE_HEAD`: the commit that an unfinished merge is merging.
    pub fn read_merge_head(&self) -> Option<String> {
        Some(files::read_text(&self.git_dir().join("MERGE_HEAD")).ok()?.trim().to_owned())
    }

    /// Returns the directories that a sparse checkout in cone mode includes recursively, or `None` if there is none.
    pub fn read_sparse_cone(&self) -> Option<Vec<PathBuf>> {
        let content = files::read_text(&self.git_dir().join("info/sparse-checkout")).ok()?;
        // `/a/` followed by `!/a/*/` includes only the files directly in `a`.
        let is_recursive = |directory: &&str| !content.contains(&format!("!/{directory}/*/"));
        let directories =
            content.lines().filter_map(|line| line.strip_prefix('/')?.strip_suffix('/'));
        Some(directories.filter(is_recursive).map(PathBuf::from).collect())
    }

    /// Returns whether an ignore rule matches `path`, which is relative to the root and need not exist.
    pub fn is_path_ignored(&self, path: &Path) -> Result<bool, Error> {
        Ok(self.open_libgit2()?.is_path_ignored(path)?)
    }

    /// Returns whether the index entry of `path`, relative to the root, has the skip-worktree bit.
    pub fn has_skip_worktree_bit(&self, path: &Path) -> Result<bool, Error> {
        let entry = self.open_libgit2()?.index()?.get_path(path, 0);
        Ok(entry.is_some_and(|entry| {
            git2::IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended)
                .is_skip_worktree()
        }))
    }
}
