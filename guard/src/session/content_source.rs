//! Separates the content that a call wrote from the content that git brought in for it. The latter
//! keeps its author.

use std::{collections::HashSet, path::PathBuf};

use crate::{
    checkpoint::{
        error::Result,
        file_state::{ContentSource, FileChange, FileState, FileVersion},
        git_state::GitState,
        merge,
        reader::SnapshotReader,
        snapshot::Snapshot,
    },
    git::{ObjectId, repository::Repository},
};

/// The reflog messages of the commands that move `HEAD` to commits that existed before.
const IMPORTING_COMMANDS: [&str; 4] = ["checkout", "merge", "pull", "rebase"];
/// The number of newest stash entries that `git stash apply` is assumed to choose from.
const MAX_APPLIED_STASHES: usize = 4;

/// Splits each of `changes` into the part that a pull, merge, switch or rebase caused and the rest.
pub(super) fn split_committed_content(
    reader: &SnapshotReader,
    snapshot: &Snapshot,
    [before, after]: [&GitState; 2],
    changes: Vec<FileChange>,
) -> Result<Vec<FileChange>> {
    let has_head_moved = !changes.is_empty() && before.head.commit != after.head.commit;
    let repo = has_head_moved.then(|| Repository::from_root(&reader.store.root)).flatten();
    let Some([from, to]) =
        repo.zip(before.head.commit).and_then(|(repo, head)| find_imported_trees(&repo, head))
    else {
        return Ok(changes);
    };
    let [from, to] = [from, to].map(|tree| Snapshot::from_tree(tree, snapshot.default_permissions));
    let imports = reader.diff_trees(
        Some(&from),
        &to,
        &changes.iter().map(|it| it.path.0.clone()).collect(),
    )?;
    let mut split = Vec::with_capacity(changes.len());
    for change in changes {
        let import = imports
            .binary_search_by(|import| import.path.cmp(&change.path))
            .ok()
            .map(|index| &imports[index]);
        // The state on disk stands in for its blob, from which line endings or permissions may differ.
        let as_checked_out = |committed: FileState, on_disk: FileState| match (committed, on_disk) {
            (FileState::Saved(blob), FileState::Saved(file))
                if reader.is_checkout_of(file.id, blob.id) =>
            {
                on_disk
            }
            (
                FileState::Saved(blob),
                FileState::Saved(FileVersion { permissions: permissions @ Some(_), .. }),
            ) if blob.permissions.is_some() => {
                FileState::Saved(FileVersion { permissions, ..blob })
            }
            _ => committed,
        };
        let merge_import = |import: &FileChange| {
            let (base, theirs) =
                (as_checked_out(import.old, change.old), as_checked_out(import.new, change.new));
            merge::merge_states(reader, base, change.old, theirs)
        };
        match import.map(merge_import).transpose()?.flatten().filter(|merged| *merged != change.old)
        {
            Some(merged) => {
                split.push(FileChange {
                    new: merged,
                    source: Some(ContentSource::Commit),
                    ..change.clone()
                });
                split
                    .extend((merged != change.new).then_some(FileChange { old: merged, ..change }));
            }
            None => split.push(change),
        }
    }
    Ok(split)
}

/// Returns the trees of `HEAD` before the first and after the last importing command since `HEAD`
/// was at `previous_head`.
fn find_imported_trees(repo: &Repository, previous_head: ObjectId) -> Option<[ObjectId; 2]> {
    let reflog = repo.read_reflog("HEAD").ok()?;
    let entries = &reflog[..reflog.iter().position(|entry| entry.id == previous_head)?];
    let is_import = |index: &usize| {
        IMPORTING_COMMANDS.iter().any(|command| entries[*index].message.starts_with(command))
    };
    let (newest, oldest) =
        ((0..entries.len()).find(is_import)?, (0..entries.len()).rfind(is_import)?);
    Some([
        repo.read_tree_id(reflog[oldest + 1].id).ok()?,
        repo.read_tree_id(reflog[newest].id).ok()?,
    ])
}

/// Marks the `changes` whose content comes from a stash entry of `before`.
pub(super) fn mark_stashed_content(
    reader: &SnapshotReader,
    [before, after]: [&GitState; 2],
    changes: &mut [FileChange],
) {
    let has_stashes = !before.stashes.is_empty() && !changes.is_empty();
    let Some(repo) = has_stashes.then(|| Repository::from_root(&reader.store.root)).flatten()
    else {
        return;
    };
    for (position, stash) in before.stashes.iter().enumerate() {
        let is_removed = !after.stashes.contains(stash);
        if !is_removed && position >= MAX_APPLIED_STASHES {
            continue;
        }
        let files = list_stashed_files(&repo, stash.id);
        let paths: HashSet<&PathBuf> = files.iter().map(|(path, _)| path).collect();
        let blobs: HashSet<ObjectId> = files.iter().filter_map(|(_, blob)| *blob).collect();
        for change in changes.iter_mut().filter(|change| change.source.is_none()) {
            // A popped entry may have been merged into the file, so its content can differ.
            if paths.contains(&change.path.to_path())
                && change.new.as_id().is_some_and(|id| is_removed || blobs.contains(&id))
            {
                change.source = Some(ContentSource::Stash);
            }
        }
    }
}

/// Returns the files that the `stash` commit changes, including untracked ones, with their blobs.
pub(super) fn list_stashed_files(
    repo: &Repository,
    stash: ObjectId,
) -> Vec<(PathBuf, Option<ObjectId>)> {
    let find_parent =
        |number: u8| repo.resolve_revision(&format!("{stash}^{number}")).ok().flatten();
    let mut files = Vec::new();
    for (from, to) in
        [(find_parent(1), Some(stash)), (Some(ObjectId::empty_tree(stash.kind())), find_parent(3))]
    {
        let Some((from, to)) = from.zip(to) else { continue };
        for path in repo.list_changed_paths(from, to).unwrap_or_default() {
            let blob = repo.find_tree_entry(to, &path).ok().flatten();
            files.push((path, blob));
        }
    }
    files
}
