//! Reachability queries on the commit graph.
//!
//! Each walk visits commits from newest to oldest and stops as soon as older commits cannot change its result, so
//! its cost depends on how far the histories diverge and not on their length.

use std::{cmp::Reverse, collections::BinaryHeap, ops::ControlFlow};

use gix_hash::ObjectId;
use gix_hashtable::HashSet;

use super::{
    Repository,
    commit_graph::{CommitGraph, CommitIndex},
    libgit2::from_oid,
};
use crate::git::Error;

/// How many further commits a walk visits after it could stop, to tolerate commits with skewed clocks. Git uses 5.
const EXTRA_COMMIT_COUNT: usize = 5;

/// The largest clock skew that [`Repository::filter_descendants`] tolerates.
const MAX_CLOCK_SKEW_SECONDS: i64 = 24 * 60 * 60;

/// The most objects that [`Repository::list_unreachable_commits`] inspects.
const MAX_INSPECTED_OBJECTS: usize = 100_000;

impl Repository {
    /// Returns the commit that the commit or tag `id` peels to, or `None` if it peels to a tree or blob.
    pub fn peel_to_commit(&self, id: ObjectId) -> Result<Option<ObjectId>, Error> {
        let mut graph = CommitGraph::open(self)?;
        Ok(graph.find_commit(id)?.map(|commit| graph.get_id(commit)))
    }

    /// Returns up to `limit` commits that are reachable from `tips` but not from `excluded`, newest first.
    ///
    /// Equivalent to `git rev-list --max-count=LIMIT TIPS --not EXCLUDED`. An unreadable object in `excluded`
    /// excludes nothing.
    pub fn list_unique_commits(
        &self,
        tips: &[ObjectId],
        excluded: impl IntoIterator<Item = ObjectId>,
        limit: usize,
    ) -> Result<Vec<ObjectId>, Error> {
        let excluded: HashSet<ObjectId> = excluded.into_iter().collect();
        if tips.iter().all(|tip| excluded.contains(tip)) {
            return Ok(Vec::new());
        }
        let mut graph = CommitGraph::open(self)?;
        let mut walk = DifferenceWalk::default();
        for id in excluded {
            if let Ok(Some(commit)) = graph.find_commit(id) {
                walk.flags.insert(commit, EXCLUDED);
                walk.enqueue_commit(&graph, commit);
            }
        }
        for tip in tips {
            if let Some(commit) = graph.find_commit(*tip)? {
                walk.enqueue_commit(&graph, commit);
            }
        }
        let commits = walk.collect_commits(&mut graph, limit)?;
        Ok(commits.into_iter().map(|commit| graph.get_id(commit)).collect())
    }

    /// Returns whether `ancestor` is `descendant` or is reachable from it.
    pub fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool, Error> {
        if ancestor == descendant {
            return Ok(true);
        }
        let mut graph = CommitGraph::open(self)?;
        let (ancestor, descendant) =
            (graph.require_commit(ancestor)?, graph.require_commit(descendant)?);
        is_reachable(&mut graph, ancestor, descendant)
    }

    /// Returns the best common ancestor of `left` and `right`, or `None` if their histories are unrelated.
    pub fn find_merge_base(
        &self,
        left: ObjectId,
        right: ObjectId,
    ) -> Result<Option<ObjectId>, Error> {
        let mut graph = CommitGraph::open(self)?;
        let (left, right) = (graph.require_commit(left)?, graph.require_commit(right)?);
        let mut candidates = Vec::new();
        visit_common_ancestors(&mut graph, left, right, 0, |commit| {
            candidates.push(commit);
            ControlFlow::Continue(())
        })?;
        // With equal or skewed times, a common ancestor may be visited before its descendant.
        let mut best = None;
        for candidate in candidates {
            if best.map_or(Ok(true), |best| is_reachable(&mut graph, best, candidate))? {
                best = Some(candidate);
            }
        }
        Ok(best.map(|commit| graph.get_id(commit)))
    }

    /// Returns the first `limit` of `candidates` from which `ancestor` is reachable. Visits each commit at most once.
    pub fn filter_descendants(
        &self,
        ancestor: ObjectId,
        candidates: impl IntoIterator<Item = ObjectId>,
        limit: usize,
    ) -> Result<Vec<ObjectId>, Error> {
        let mut graph = CommitGraph::open(self)?;
        let ancestor = graph.require_commit(ancestor)?;
        let min_generation = graph.get_generation(ancestor);
        let min_time = graph.get_time(ancestor).saturating_sub(MAX_CLOCK_SKEW_SECONDS);
        let mut flags = CommitFlags::default();
        flags.insert(ancestor, VISITED | REACHES_TARGET);
        let (mut descendants, mut stack, mut parents) = (Vec::new(), Vec::new(), Vec::new());
        for id in candidates {
            let Ok(Some(candidate)) = graph.find_commit(id) else { continue };
            stack.push(candidate);
            while let Some(&commit) = stack.last() {
                if !flags.contains(commit, VISITED)
                    && graph.get_generation(commit) >= min_generation
                    && graph.get_time(commit) >= min_time
                {
                    graph.load_parents(commit, &mut parents)?;
                    if parents.iter().any(|parent| flags.contains(*parent, REACHES_TARGET)) {
                        flags.insert(commit, REACHES_TARGET);
                    } else if let Some(parent) =
                        parents.iter().find(|parent| !flags.contains(**parent, VISITED))
                    {
                        stack.push(*parent);
                        continue;
                    }
                }
                flags.insert(commit, VISITED);
                stack.pop();
            }
            if flags.contains(candidate, REACHES_TARGET) {
                descendants.push(id);
            }
            if descendants.len() == limit {
                break;
            }
        }
        Ok(descendants)
    }

    /// Returns up to `limit` commits in the object database that no ref and no reflog reaches.
    pub fn list_unreachable_commits(&self, limit: usize) -> Result<Vec<ObjectId>, Error> {
        let (objects, mut ids) = (self.open_libgit2()?.odb()?, Vec::new());
        let result = objects.foreach(|id| {
            ids.push(*id);
            ids.len() <= MAX_INSPECTED_OBJECTS
        });
        if ids.len() > MAX_INSPECTED_OBJECTS {
            return Err(Error::Git(format!("more than {MAX_INSPECTED_OBJECTS} objects")));
        }
        result?;
        let mut commits = Vec::new();
        for id in ids {
            if objects.read_header(id)?.1 == git2::ObjectType::Commit {
                commits.push(from_oid(id));
            }
        }
        let refs = self.list_refs("refs/")?.iter().filter_map(super::Ref::as_object_id);
        self.list_unique_commits(&commits, refs.chain(self.list_reflog_commits()?), limit)
    }
}

const QUEUED: u8 = 1;
const VISITED: u8 = 1 << 1;
const EXCLUDED: u8 = 1 << 2;
const REACHES_TARGET: u8 = 1 << 3;
const FROM_LEFT: u8 = 1 << 4;
const FROM_RIGHT: u8 = 1 << 5;
/// Marks the ancestors of a common ancestor.
const STALE: u8 = 1 << 6;

/// The flags of each commit during one walk.
#[derive(Default)]
struct CommitFlags(Vec<u8>);

impl CommitFlags {
    fn get(&self, commit: CommitIndex) -> u8 {
        self.0.get(commit.as_usize()).copied().unwrap_or(0)
    }

    fn contains(&self, commit: CommitIndex, flags: u8) -> bool {
        self.get(commit) & flags == flags
    }

    /// Sets `flags` on `commit`, and returns whether any of them was not yet set.
    fn insert(&mut self, commit: CommitIndex, flags: u8) -> bool {
        if self.0.len() <= commit.as_usize() {
            self.0.resize(commit.as_usize() + 1, 0);
        }
        let is_new = !self.contains(commit, flags);
        self.0[commit.as_usize()] |= flags;
        is_new
    }
}

/// The state of a walk for the commits that are reachable from some tips and not from others.
#[derive(Default)]
struct DifferenceWalk {
    flags: CommitFlags,
    /// Commits by time, then in insertion order.
    queue: BinaryHeap<(i64, Reverse<usize>, CommitIndex)>,
    insertion_count: usize,
    /// The number of commits in `queue` that are not excluded.
    queued_included_count: usize,
    /// The number of visited commits that are not excluded.
    visited_included_count: usize,
}

impl DifferenceWalk {
    fn enqueue_commit(&mut self, graph: &CommitGraph, commit: CommitIndex) {
        if self.flags.insert(commit, QUEUED) {
            self.insertion_count += 1;
            self.queue.push((graph.get_time(commit), Reverse(self.insertion_count), commit));
            self.queued_included_count += usize::from(!self.flags.contains(commit, EXCLUDED));
        }
    }

    /// Excludes `commit`, and its ancestors as far as the walk has reached them.
    fn exclude_commit(
        &mut self,
        graph: &mut CommitGraph,
        commit: CommitIndex,
    ) -> Result<(), Error> {
        let (mut next, mut stack, mut parents) = (Some(commit), Vec::new(), Vec::new());
        while let Some(commit) = next.take().or_else(|| stack.pop()) {
            if !self.flags.insert(commit, EXCLUDED) {
                continue;
            }
            if self.flags.contains(commit, VISITED) {
                self.visited_included_count -= 1;
                graph.load_parents(commit, &mut parents)?;
                stack.append(&mut parents);
            } else if self.flags.contains(commit, QUEUED) {
                self.queued_included_count -= 1;
            }
        }
        Ok(())
    }

    fn collect_commits(
        mut self,
        graph: &mut CommitGraph,
        limit: usize,
    ) -> Result<Vec<CommitIndex>, Error> {
        let (mut visited, mut parents) = (Vec::new(), Vec::new());
        let (mut oldest_result_time, mut remaining_extra) = (i64::MAX, EXTRA_COMMIT_COUNT);
        while let Some((time, _, commit)) = self.queue.pop() {
            let is_excluded = self.flags.contains(commit, EXCLUDED);
            if !is_excluded {
                if self.visited_included_count < limit {
                    oldest_result_time = oldest_result_time.min(time);
                }
                self.queued_included_count -= 1;
                self.visited_included_count += 1;
                visited.push(commit);
            }
            self.flags.insert(commit, VISITED);
            graph.load_parents(commit, &mut parents)?;
            for &parent in &parents {
                if is_excluded {
                    self.exclude_commit(graph, parent)?;
                }
                self.enqueue_commit(graph, parent);
            }

            let has_all_results =
                self.queued_included_count == 0 || self.visited_included_count >= limit;
            let may_exclude_result = self.visited_included_count > 0
                && self.queue.len() > self.queued_included_count
                && self.queue.peek().is_some_and(|(time, ..)| *time >= oldest_result_time);
            if !has_all_results || may_exclude_result {
                remaining_extra = EXTRA_COMMIT_COUNT;
            } else if remaining_extra == 0 {
                break;
            } else {
                remaining_extra -= 1;
            }
        }
        visited.retain(|commit| !self.flags.contains(*commit, EXCLUDED));
        visited.truncate(limit);
        Ok(visited)
    }
}

fn is_reachable(
    graph: &mut CommitGraph,
    ancestor: CommitIndex,
    descendant: CommitIndex,
) -> Result<bool, Error> {
    let (min_generation, mut is_found) = (graph.get_generation(ancestor), false);
    visit_common_ancestors(graph, ancestor, descendant, min_generation, |commit| {
        is_found = commit == ancestor;
        if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(is_found)
}

/// Calls `visit` with each common ancestor of `left` and `right` that is not an ancestor of one already visited.
///
/// Skips commits whose generation is below `min_generation`.
fn visit_common_ancestors(
    graph: &mut CommitGraph,
    left: CommitIndex,
    right: CommitIndex,
    min_generation: u32,
    mut visit: impl FnMut(CommitIndex) -> ControlFlow<()>,
) -> Result<(), Error> {
    let (mut flags, mut queue) = (CommitFlags::default(), BinaryHeap::new());
    let (mut parents, mut insertion_count) = (Vec::new(), 0_usize);
    let mut create_entry = |graph: &CommitGraph, commit| {
        insertion_count += 1;
        (graph.get_generation(commit), graph.get_time(commit), Reverse(insertion_count), commit)
    };
    for (commit, side) in [(left, FROM_LEFT), (right, FROM_RIGHT)] {
        flags.insert(commit, side);
        queue.push(create_entry(graph, commit));
    }
    while queue.iter().any(|(.., commit)| !flags.contains(*commit, STALE))
        && let Some((generation, .., commit)) = queue.pop()
        && generation >= min_generation
    {
        let mut inherited = flags.get(commit) & (FROM_LEFT | FROM_RIGHT | STALE);
        if inherited == FROM_LEFT | FROM_RIGHT {
            if flags.insert(commit, VISITED) && visit(commit).is_break() {
                break;
            }
            inherited |= STALE;
        }
        graph.load_parents(commit, &mut parents)?;
        for &parent in &parents {
            if flags.insert(parent, inherited) {
                queue.push(create_entry(graph, parent));
            }
        }
    }
    Ok(())
}
