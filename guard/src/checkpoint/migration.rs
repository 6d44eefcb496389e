//! Moves version 1 stores, which are in `hookrail/` under the common git directory, to version 2.
//!
//! Every step can be repeated, and the old store is deleted last, so an interrupted migration
//! resumes at the next event.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    checksummed_file::ChecksummedFile,
    error::{Error, Result},
    journal::{Checkpoint, Journal},
    locked_store::LockedStore,
    object_mirror::{self, ObjectMirror},
    objects::list_directory,
    store::{self, Store},
};
use crate::{
    git::{
        object::{self, ObjectId, ObjectKind},
        repository::Repository,
        stat::FileTime,
    },
    model::checkpoint_settings::CheckpointSettings,
    support::{environment::Environment, files},
};

const OLD_DIRECTORY: &str = "hookrail";
/// The namespace of the refs with which version 1 protected committed trees from `git gc`.
const PIN_NAMESPACE: &str = "refs/hookrail/";

/// Migrates the version 1 stores of all worktrees of `repo`. Costs one `stat` call if there is none.
pub(crate) fn migrate_repository(
    env: &Environment,
    settings: &CheckpointSettings,
    repo: &Repository,
) -> Result<()> {
    let old_directory = repo.common_dir().join(OLD_DIRECTORY);
    if !old_directory.is_dir() {
        return Ok(());
    }
    let entries = match list_directory(&old_directory) {
        // The store belongs to another user of a shared repository.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(()),
        entries => entries?,
    };
    let worktrees = repo.list_worktrees();
    for old_store in entries.iter().map(|entry| entry.path()).filter(|path| path.is_dir()) {
        let _lock = match ChecksummedFile::open_locked(&old_store.join("lock")) {
            Err(_) if !old_store.exists() => continue,
            lock => lock?,
        };
        let old_journal = Journal::new(&old_store);
        let checkpoints = old_journal.list_checkpoints()?;
        if !checkpoints.is_empty() {
            let store = Store::open_or_create(
                env,
                &find_worktree_root(&old_store, worktrees.iter().chain([repo])),
            )?;
            import_checkpoints(
                &mut LockedStore::acquire_lock(env, settings, &store)?,
                repo,
                &old_store,
                checkpoints,
            )?;
        }
        store::remove_path(&old_journal.0.0)?;
    }
    remove_pins(repo)?;
    match store::remove_path(&old_directory) {
        // A concurrent hook is deleting the directory too, or has re-created a lock file in it.
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty
            ) =>
        {
            Ok(())
        }
        result => Ok(result?),
    }
}

/// Returns the root of the worktree that `old_store` belongs to, which may have been removed.
fn find_worktree_root<'r>(
    old_store: &Path,
    mut worktrees: impl Iterator<Item = &'r Repository>,
) -> PathBuf {
    let get_store_name = |repo: &Repository| match repo
        .git_dir()
        .file_name()
        .filter(|_| repo.is_linked_worktree())
    {
        Some(name) => format!("worktree-{}", name.display()),
        None => "main".into(),
    };
    let read_cached_root = || {
        let cache = std::fs::read(old_store.join("cache")).ok()?;
        let header = cache[cache.find(br#"{"root":"#)?..].lines().next()?;
        Some(PathBuf::from(
            serde_json::from_slice::<serde_json::Value>(header).ok()?["root"].as_str()?,
        ))
    };
    let worktree = worktrees.find(|worktree| old_store.ends_with(get_store_name(worktree)));
    worktree
        .map(|it| it.root().into())
        .or_else(read_cached_root)
        .unwrap_or_else(|| old_store.into())
}

fn import_checkpoints(
    locked: &mut LockedStore,
    repo: &Repository,
    old_store: &Path,
    old_checkpoints: Vec<Checkpoint>,
) -> Result<()> {
    let store = locked.store;
    object_mirror::export_objects(&old_store.join("objects"), &store.directory.join("objects"))?;
    let now = locked.next_sequence();
    let mirror = ObjectMirror::synchronize_objects(
        locked.state.mirror.as_ref(),
        &store.directory,
        &repo.common_dir().join("objects"),
        now,
        locked.settings.max_total_bytes / 2,
    )?;
    let mut checkpoints = locked.journal.list_checkpoints()?;
    let imported: HashSet<_> =
        checkpoints.iter().filter(|it| it.migrated).map(|it| (it.time, it.files.tree)).collect();
    let head_tree =
        repo.resolve_ref("HEAD")?.map(|commit| repo.read_tree_id(commit)).transpose()?;
    for old in
        old_checkpoints.into_iter().filter(|old| !imported.contains(&(old.time, old.files.tree)))
    {
        if mirror.is_incomplete || old.safety_net.is_some() {
            // A version 1 store that was already damaged must not block the migration.
            match copy_committed_objects(locked, old.files.tree, head_tree) {
                Err(Error::DamagedObject(_)) => {}
                result => result?,
            }
        }
        let last = checkpoints.last();
        let number = old.number.max(last.map_or(0, |last| last.number.saturating_add(1)));
        let sequence =
            FileTime::new(old.time, 0).max(FileTime(last.map_or(0, |last| last.sequence.0 + 2)));
        checkpoints.push(Checkpoint { number, sequence, migrated: true, ..old });
    }
    (locked.state.mirror, locked.state.has_imports) = (Some(mirror), true);
    locked.save_state()?;
    locked.flush_objects(store.objects.list_all_files()?.into_iter().map(|file| file.id))?;
    locked.journal.0.replace_records(&checkpoints)?;
    Ok(locked.flush_objects([])?)
}

/// Copies the objects of `tree` into the store, except those that `head_tree` has at the same path.
pub(super) fn copy_committed_objects(
    locked: &LockedStore,
    tree: ObjectId,
    head_tree: Option<ObjectId>,
) -> Result<()> {
    if Some(tree) == head_tree {
        return Ok(());
    }
    let (reader, objects) = (&locked.reader, &locked.store.objects);
    let (bytes, head_bytes) = (reader.read_tree(Some(tree))?, reader.read_tree(head_tree)?);
    let head_entries: std::collections::HashMap<_, _> =
        object::parse_tree(&head_bytes, tree.kind()).collect();
    for (name, entry) in object::parse_tree(&bytes, tree.kind()) {
        let head_entry = head_entries.get(name).copied();
        if entry.as_tree_id().is_some() {
            copy_committed_objects(locked, entry.id, head_entry.and_then(|it| it.as_tree_id()))?;
        } else if head_entry != Some(entry)
            && entry.mode != object::Mode::Submodule
            && !objects.contains_object(entry.id)
        {
            objects.add_object(entry.id, ObjectKind::Blob, &reader.read_object(entry.id)?)?;
        }
    }
    Ok(objects.add_object(tree, ObjectKind::Tree, &bytes)?)
}

fn remove_pins(repo: &Repository) -> Result<()> {
    // Deleting loose refs directly takes none of git's locks, which a killed process would leave.
    match store::remove_path(&files::normalize_path(&repo.common_dir().join(PIN_NAMESPACE))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        result => result?,
    }
    let Some(repo) = Repository::from_root(repo.root()) else { return Ok(()) };
    for pin in repo.list_refs(PIN_NAMESPACE)? {
        repo.update_ref(&pin.name, pin.as_object_id(), None)?;
    }
    Ok(())
}
