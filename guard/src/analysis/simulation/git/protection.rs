//! Determines which branches of a worktree are protected.

use super::view::RepositoryView;
use crate::{
    analysis::queries::{Queries, git::branches::BranchProtection},
    git::repository::Repository,
};

/// Returns the protection of the local branches of `view`.
///
/// No branch is protected in a repository without `origin` that this session created in a temporary directory.
pub fn get_branch_protection<'a>(
    queries: &Queries<'a>,
    view: &'a RepositoryView,
) -> BranchProtection<'a> {
    let is_in_project = queries.config.is_in_project(&view.root);
    let is_scratch = |repository: &Repository| {
        queries.is_session_temp_repository(repository)
            && view.get_config("remote.origin.url").is_none()
    };
    if !is_in_project && view.get_worktree_on_disk().is_some_and(is_scratch) {
        return BranchProtection::Disabled;
    }
    BranchProtection::new(queries.config, view.repository.as_deref(), is_in_project)
}

/// Returns whether the local `branch` of `view` is protected.
pub fn is_branch_protected(queries: &Queries, view: &RepositoryView, branch: &str) -> bool {
    get_branch_protection(queries, view).is_protected(branch)
}

/// Returns the checked-out branch if it is protected and the repository has history from before the command.
pub fn find_protected_head<'a>(queries: &Queries, view: &'a RepositoryView) -> Option<&'a str> {
    view.get_current_branch().filter(|branch| {
        !view.is_new()
            && is_branch_protected(queries, view, branch)
            && !is_empty_repository(view, branch)
    })
}

/// Returns whether the repository is readable and has no branch, so that `branch` is about to get the first commit.
fn is_empty_repository(view: &RepositoryView, branch: &str) -> bool {
    view.find_branch(branch).is_none()
        && view.repository.as_ref().is_some_and(|repository| repository.read_config().is_ok())
        && view.list_refs("refs/heads/").is_ok_and(|branches| branches.is_empty())
}
