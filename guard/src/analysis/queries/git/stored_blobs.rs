//! Finds the content of a file among the objects of a repository.

use std::path::Path;

use crate::{
    analysis::queries::error::QueryResult,
    git::{
        ObjectId,
        repository::{Ref, Repository},
    },
    support::files,
};

/// The most refs whose trees are searched for a copy of a file. Local branches are searched first.
pub const MAX_SEARCHED_REFS: usize = 100;

/// Returns the blob of `repository` that has the content of `file`. An unreadable file or repository has none.
pub fn find_stored_blob(repository: &Repository, file: &Path) -> Option<ObjectId> {
    let blob = repository.hash_blob(&files::read_bytes(file).ok()?).ok()?;
    repository.contains_object(blob).ok()?.then_some(blob)
}

/// Returns whether the content of `file` is known to be anywhere in HEAD, or at the same path in a stash entry or a branch.
pub fn is_stored_in_history(repository: &Repository, file: &Path) -> bool {
    let location =
        find_stored_blob(repository, file).zip(file.strip_prefix(repository.root()).ok());
    location.is_some_and(|(blob, path)| search_history(repository, blob, path) == Ok(true))
}

fn search_history(repository: &Repository, blob: ObjectId, path: &Path) -> QueryResult<bool> {
    let stashes = repository.read_reflog("refs/stash")?.into_iter().map(|entry| entry.id);
    let branches =
        repository.list_refs("refs/heads/")?.iter().chain(repository.list_refs("refs/remotes/")?);
    let mut commits = stashes.chain(branches.filter_map(Ref::as_object_id).take(MAX_SEARCHED_REFS));
    if commits.any(|commit| {
        repository.find_tree_entry(commit, path).is_ok_and(|entry| entry == Some(blob))
    }) {
        return Ok(true);
    }
    match repository.resolve_ref("HEAD")? {
        Some(head) => Ok(repository.contains_blob_in_tree(head, blob)?),
        None => Ok(false),
    }
}
