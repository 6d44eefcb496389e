//! Determines whether the changes of a branch are in an integration branch, so that its commits are redundant.

use std::collections::BTreeSet;

use crate::analysis::{
    queries::Queries,
    simulation::git::{protection::get_branch_protection, state::RefTarget, view::RepositoryView},
};

/// The most descendants of a commit that are tested in its stead.
const MAX_TESTED_DESCENDANTS: usize = 4;

/// The branches that pull requests target, in addition to the protected branches.
const INTEGRATION_BRANCHES: [&str; 4] = ["dev", "develop", "development", "staging"];

/// Returns the short branch name in the full name of a local or remote-tracking branch.
fn to_branch_name(full_name: &str) -> &str {
    full_name
        .strip_prefix("refs/heads/")
        .or_else(|| full_name.splitn(4, '/').nth(3))
        .unwrap_or(full_name)
}

/// Returns the commits of the local and remote-tracking integration branches whose full names satisfy `predicate`.
pub(super) fn list_integration_commits(
    queries: &Queries,
    view: &RepositoryView,
    predicate: impl Fn(&str) -> bool,
) -> BTreeSet<RefTarget> {
    let protection = get_branch_protection(queries, view);
    let is_integration =
        |branch| INTEGRATION_BRANCHES.contains(&branch) || protection.is_protected(branch);
    let refs = ["refs/heads/", "refs/remotes/"]
        .into_iter()
        .flat_map(|prefix| view.list_refs(prefix))
        .flatten();
    refs.filter(|(name, _)| is_integration(to_branch_name(name)) && predicate(name))
        .map(|(_, tip)| tip)
        .collect()
}

/// Returns whether the history of one of `bases` contains all changes of `tip`.
pub(super) fn is_merged_into(
    view: &RepositoryView,
    bases: &BTreeSet<RefTarget>,
    tip: RefTarget,
) -> bool {
    let (Some(repository), Some(tip)) = (&view.repository, tip.as_stored()) else { return false };
    let mut bases = bases.iter().filter_map(|base| base.as_stored());
    bases.any(|base| repository.contains_changes(base, tip).unwrap_or(false))
}

/// Returns whether HEAD or an integration branch, other than the ref `name` itself, contains all changes of `tip`.
pub(super) fn is_ref_merged(
    queries: &Queries,
    view: &RepositoryView,
    name: &str,
    tip: RefTarget,
) -> bool {
    let (Some(repository), Some(id)) = (&view.repository, tip.as_stored()) else { return false };
    let branch = to_branch_name(name);
    let mut bases =
        list_integration_commits(queries, view, |other| to_branch_name(other) != branch);
    if view
        .get_current_branch()
        .is_none_or(|current| name.strip_prefix("refs/heads/") != Some(current))
    {
        bases.extend(view.resolve_revision("HEAD"));
    }
    if is_merged_into(view, &bases, tip) {
        return true;
    }
    // The merged commit may be a descendant: one that was added during review, or the top of a stack.
    let local_tips = view.list_refs("refs/heads/").into_iter().flatten().map(|(_, tip)| tip);
    let candidates =
        view.find_upstream(branch).into_iter().chain(local_tips).filter_map(RefTarget::as_stored);
    let candidates: Vec<_> = candidates.filter(|candidate| *candidate != id).collect();
    let descendants =
        repository.filter_descendants(id, candidates, MAX_TESTED_DESCENDANTS).unwrap_or_default();
    descendants
        .into_iter()
        .any(|descendant| is_merged_into(view, &bases, RefTarget::Stored(descendant)))
}

/// Returns whether an earlier merge, fetch or pull of the command may bring in a squash of the pushed commit `tip`.
pub(super) fn is_squash_expected(
    queries: &Queries,
    view: &RepositoryView,
    remote: &str,
    tip: RefTarget,
) -> bool {
    // A remote in a local directory shows what a fetch brings. For any other remote, a pull is the only evidence.
    let is_merged_on_remote = || {
        let (remote, protection) =
            (view.open_local_remote(remote)?, get_branch_protection(queries, view));
        let branches = remote.list_refs("refs/heads/").ok()?.iter();
        let mut bases = branches
            .filter(|branch| protection.is_protected(to_branch_name(&branch.name)))
            .filter_map(|branch| branch.as_object_id());
        Some(tip.as_stored().is_some_and(|tip| {
            bases.any(|base| remote.contains_changes(base, tip).unwrap_or(false))
        }))
    };
    let state = &view.state;
    state.merged_remotely
        || (state.fetched_ref.is_some()
            && is_merged_on_remote().unwrap_or(state.has_pulled_protected_branch))
}
