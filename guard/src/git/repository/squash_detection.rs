//! Detects squash and rebase merges, which put the changes of a branch into another branch without its commits.

use std::path::PathBuf;

use gix_hash::ObjectId;
use gix_hashtable::{HashMap, HashSet};

use super::{Repository, commit_graph::CommitGraph, objects::find_entry_id};
use crate::git::Error;

/// The most commits of the base branch whose changes are compared. Those closest in time to the branch tip are chosen.
const MAX_BASE_COMMITS: usize = 2000;

/// The most commits of a stack that is checked for having been squashed in several parts.
const MAX_STACK_COMMITS: usize = 64;

/// A commit, described by its tree and that of its first parent.
struct CommitChange {
    tree: ObjectId,
    parent_tree: Option<ObjectId>,
    is_merge: bool,
    time: i64,
}

impl Repository {
    /// Returns whether the history of `base` contains all changes of `tip`, by a merge, a squash or a rebase.
    pub fn contains_changes(&self, base: ObjectId, tip: ObjectId) -> Result<bool, Error> {
        let Some(merge_base) = self.find_merge_base(base, tip)? else { return Ok(false) };
        if merge_base == tip
            || merge_base == base && self.read_tree_id(base)? != self.read_tree_id(tip)?
        {
            return Ok(merge_base == tip);
        }
        let branch_changes = self.list_commit_changes(tip, merge_base)?;
        let mut base_changes = self.list_commit_changes(base, merge_base)?;
        let tip_time = branch_changes.first().map_or(0, |change| change.time);
        base_changes.sort_by_key(|change| change.time.abs_diff(tip_time));
        base_changes.truncate(MAX_BASE_COMMITS);

        let paths = self.list_changed_paths(merge_base, tip)?;
        let mut versions =
            FileVersions { repository: self, paths: &paths, by_tree: HashMap::default() };
        let expected = versions.find_entries(tip)?;
        let mut base_patches = HashSet::default();
        for change in &base_changes {
            let actual = versions.find_entries(change.tree)?;
            if actual == expected && !paths.is_empty() {
                return Ok(true);
            }
            if let Some(parent_tree) = change.parent_tree
                && versions.find_entries(parent_tree)? != actual
            {
                base_patches.insert(self.compute_patch_id(parent_tree, change.tree)?);
            }
        }
        Ok(self.is_rebased(&branch_changes, paths.is_empty(), &base_patches)?
            || base_patches.contains(&self.compute_patch_id(merge_base, tip)?)
            || self.is_squashed_in_parts(merge_base, &branch_changes, &base_patches)?)
    }

    /// Returns the commits that are reachable from `tip` but not from `merge_base`, newest first.
    fn list_commit_changes(
        &self,
        tip: ObjectId,
        merge_base: ObjectId,
    ) -> Result<Vec<CommitChange>, Error> {
        let ids = self.list_unique_commits(&[tip], [merge_base], usize::MAX)?;
        let (mut graph, mut parents) = (CommitGraph::open(self)?, Vec::new());
        let describe_commit = |id| {
            let commit = graph.require_commit(id)?;
            graph.load_parents(commit, &mut parents)?;
            Ok(CommitChange {
                tree: graph.get_tree_id(commit),
                parent_tree: parents.first().map(|parent| graph.get_tree_id(*parent)),
                is_merge: parents.len() > 1,
                time: graph.get_time(commit),
            })
        };
        ids.into_iter().map(describe_commit).collect()
    }

    /// Returns whether each of `changes` is one of `patches`. Empty commits count only if `is_net_empty` is true.
    fn is_rebased(
        &self,
        changes: &[CommitChange],
        is_net_empty: bool,
        patches: &HashSet,
    ) -> Result<bool, Error> {
        for change in changes.iter().filter(|change| !change.is_merge) {
            if let Some(parent_tree) = change.parent_tree
                && (is_net_empty || parent_tree != change.tree)
                && !patches.contains(&self.compute_patch_id(parent_tree, change.tree)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns whether `changes`, newest first, divide into runs from `merge_base` on that are each one of `patches`.
    fn is_squashed_in_parts(
        &self,
        merge_base: ObjectId,
        changes: &[CommitChange],
        patches: &HashSet,
    ) -> Result<bool, Error> {
        if changes.len() > MAX_STACK_COMMITS || patches.len() < 2 {
            return Ok(false);
        }
        let (mut run_start, mut is_merged) = (merge_base, false);
        for change in changes.iter().rev() {
            is_merged = patches.contains(&self.compute_patch_id(run_start, change.tree)?);
            if is_merged {
                run_start = change.tree;
            }
        }
        Ok(is_merged)
    }
}

/// Looks up the same `paths` in many trees, reading each tree once.
struct FileVersions<'a> {
    repository: &'a Repository,
    paths: &'a [PathBuf],
    by_tree: HashMap<ObjectId, Vec<Option<ObjectId>>>,
}

impl FileVersions<'_> {
    /// Returns the entry of each path in the tree that `id` peels to.
    fn find_entries(&mut self, id: ObjectId) -> Result<Vec<Option<ObjectId>>, Error> {
        if let Some(entries) = self.by_tree.get(&id) {
            return Ok(entries.clone());
        }
        let tree = self.repository.find_tree(id)?;
        let entries: Vec<_> =
            self.paths.iter().map(|path| find_entry_id(&tree, path)).collect::<Result<_, _>>()?;
        self.by_tree.insert(id, entries.clone());
        Ok(entries)
    }
}
