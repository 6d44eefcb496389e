//! Determines whether a repository contains the only copy of any commit.

use std::rc::Rc;

use super::{state::RefTarget, view::RepositoryView};
use crate::{
    analysis::{queries::error::QueryResult, simulation::Simulation},
    git::repository::Repository,
};

/// Returns whether `repository` has commits or stash entries that no remote has, or cannot be read.
pub fn has_unpushed_history(simulation: &Simulation, repository: &Repository) -> bool {
    let Some(repository) = Repository::with_git_dir(repository.root(), repository.git_dir()) else {
        return true;
    };
    let view = RepositoryView::from_disk(Rc::new(repository), &simulation.state.git);
    find_unpushed_commit(&view).map_or(true, |commit| commit.is_some())
}

fn find_unpushed_commit(view: &RepositoryView) -> QueryResult<Option<RefTarget>> {
    let list_targets =
        |prefix| view.list_refs(prefix).map(|refs| refs.into_iter().map(|(_, target)| target));
    let mut detached_head =
        view.resolve_revision("HEAD").filter(|_| view.get_current_branch().is_none());
    // A release that was checked out by its tag may be on no branch of the remote.
    if detached_head.is_some()
        && view.list_refs("refs/tags/")?.iter().any(|(tag, _)| view.find_ref(tag) == detached_head)
    {
        detached_head = None;
    }
    let local =
        list_targets("refs/heads/")?.chain(view.try_find_ref("refs/stash")?).chain(detached_head);
    Ok(view.list_unique_commits(local, list_targets("refs/remotes/")?, 1)?.pop())
}
