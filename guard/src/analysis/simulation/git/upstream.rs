//! Compares a branch with its counterpart on a remote.

use super::{state::RefTarget, view::RepositoryView};

/// Returns the newest commit of `branch` that its upstream also contains.
pub fn find_last_pushed(view: &RepositoryView, branch: &str) -> Option<RefTarget> {
    let upstream = view.find_upstream(branch)?;
    let merge_base = view.find_branch(branch).and_then(|tip| view.find_merge_base(tip, upstream));
    Some(merge_base.unwrap_or(upstream))
}

/// Returns whether `branch` has an upstream that contains all of its commits, which is enough for `git branch -d`.
pub fn is_fully_pushed(view: &RepositoryView, branch: &str) -> bool {
    view.has_upstream(branch)
        && view.is_known_ancestor(view.find_branch(branch), view.find_upstream(branch))
}

/// Returns whether `revision` is a name for the remote counterpart of `branch`.
pub fn is_upstream_name(view: &RepositoryView, branch: &str, revision: &str) -> bool {
    let prefix = revision.strip_suffix("@{u}").or_else(|| revision.strip_suffix("@{upstream}"));
    if let Some(prefix) = prefix {
        return ["", "HEAD", branch].contains(&prefix);
    }
    if revision == "FETCH_HEAD" {
        let stored = || view.get_worktree_on_disk()?.read_fetched_ref_name();
        let fetched = view.state.fetched_ref.clone().or_else(stored);
        return fetched.is_none_or(|name| name == branch || name == "HEAD");
    }
    let is_remote = |remote: &str| {
        matches!(remote, "origin" | "upstream")
            || view.get_config(&format!("remote.{remote}.url")).is_some()
    };
    let name = revision.trim_prefix("refs/").trim_prefix("remotes/");
    name.split_once('/')
        .is_some_and(|(remote, name)| [branch, "HEAD"].contains(&name) && is_remote(remote))
}

/// Returns whether the remote counterpart of `branch` contains every commit of `revision`.
pub fn is_in_upstream(view: &RepositoryView, branch: &str, revision: &str) -> bool {
    is_upstream_name(view, branch, revision)
        || view.is_known_ancestor(view.resolve_revision(revision), view.find_upstream(branch))
}
