//! Reachability and tree queries that include simulated commits.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{super::state::RefTarget, RepositoryView};
use crate::{
    analysis::queries::error::{QueryError, QueryResult},
    git::ObjectId,
};

impl RepositoryView {
    /// Returns `targets` and, recursively, the parents of each simulated commit among them.
    pub fn expand_simulated_commits(
        &self,
        targets: impl IntoIterator<Item = RefTarget>,
    ) -> Vec<RefTarget> {
        let (mut expanded, mut visited) = (Vec::from_iter(targets), BTreeSet::new());
        let mut next_index = 0;
        while let Some(&target) = expanded.get(next_index) {
            next_index += 1;
            if let RefTarget::Simulated(index) = target
                && visited.insert(index)
            {
                expanded.extend(self.state.commit_parents.get(index).into_iter().flatten());
            }
        }
        expanded
    }

    /// Returns up to `limit` commits that are reachable from `tips` but not from `excluded`.
    ///
    /// If a simulated or unknown commit in `tips` is such a commit, it is the only result.
    pub fn list_unique_commits(
        &self,
        tips: impl IntoIterator<Item = RefTarget>,
        excluded: impl IntoIterator<Item = RefTarget>,
        limit: usize,
    ) -> QueryResult<Vec<RefTarget>> {
        let repository = self.require_repository()?;
        let (excluded, mut stored_tips) = (self.expand_simulated_commits(excluded), Vec::new());
        for tip in tips {
            match tip {
                RefTarget::Stored(id) => stored_tips.push(id),
                RefTarget::Simulated(_) if excluded.contains(&tip) => {}
                _ => return Ok(vec![tip]),
            }
        }
        let excluded = excluded.into_iter().filter_map(RefTarget::as_stored);
        let commits = repository.list_unique_commits(&stored_tips, excluded, limit)?;
        Ok(commits.into_iter().map(RefTarget::Stored).collect())
    }

    /// Returns the best common ancestor of two stored commits.
    pub fn find_merge_base(&self, left: RefTarget, right: RefTarget) -> Option<RefTarget> {
        let base = self.repository.as_ref()?.find_merge_base(left.as_stored()?, right.as_stored()?);
        base.ok()?.map(RefTarget::Stored)
    }

    /// Returns whether `ancestor` is `descendant` or is reachable from it, or `None` if that is unknown.
    pub fn is_ancestor(&self, ancestor: RefTarget, descendant: RefTarget) -> Option<bool> {
        let mut result = Some(false);
        for commit in self.expand_simulated_commits([descendant]) {
            match (ancestor, commit) {
                (RefTarget::Unknown, _) | (_, RefTarget::Unknown) => result = None,
                _ if ancestor == commit => return Some(true),
                (RefTarget::Stored(ancestor), RefTarget::Stored(commit))
                    if self.repository.as_ref()?.is_ancestor(ancestor, commit).ok()? =>
                {
                    return Some(true);
                }
                _ => {}
            }
        }
        result
    }

    /// Returns whether both commits exist and `ancestor` is known to be reachable from `descendant`.
    pub fn is_known_ancestor(
        &self,
        ancestor: impl Into<Option<RefTarget>>,
        descendant: impl Into<Option<RefTarget>>,
    ) -> bool {
        let commits = ancestor.into().zip(descendant.into());
        commits.and_then(|(ancestor, descendant)| self.is_ancestor(ancestor, descendant))
            == Some(true)
    }

    /// Returns the paths, relative to the root, of the files that differ between two stored commits.
    pub fn list_changed_paths(
        &self,
        from: Option<RefTarget>,
        to: Option<RefTarget>,
    ) -> QueryResult<Vec<PathBuf>> {
        let [from, to] = [from, to].map(|commit| commit?.as_stored());
        let (from, to) = from.zip(to).ok_or(QueryError::Unresolved)?;
        Ok(self.require_repository()?.list_changed_paths(from, to)?)
    }

    /// Returns the id of the entry at `path` in the stored `commit`.
    pub fn find_tree_entry(&self, commit: Option<RefTarget>, path: &Path) -> Option<ObjectId> {
        self.repository.as_ref()?.find_tree_entry(commit?.as_stored()?, path).ok()?
    }

    /// Returns whether the stored `commit` has an entry at `path`.
    pub fn has_tree_entry(&self, commit: Option<RefTarget>, path: &Path) -> bool {
        self.find_tree_entry(commit, path).is_some()
    }
}
