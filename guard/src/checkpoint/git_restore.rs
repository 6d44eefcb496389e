//! Reverts transitions of a repository's [`GitState`]: re-creates what they deleted and, on request,
//! moves back what they moved, unless it has changed again since.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io,
    path::Path,
};

use super::{
    error::Result,
    git_state::{self, GitState, HexId, MetadataFile},
    merge::merge_values,
    object_mirror,
    reader::SnapshotReader,
    restore::write_version,
};
use crate::git::{
    ObjectId,
    git_config::Head,
    index::Index,
    object::Mode,
    path_set::PathSet,
    ref_updates::StashEntry,
    repository::Repository,
    stat::{self, FileTime},
};

/// The states of a repository before and after a change. `None` means that none existed.
pub(crate) struct GitTransition {
    pub before: Option<GitState>,
    pub after: Option<GitState>,
}

impl GitTransition {
    /// Returns the state before the transition, if it deleted or replaced the git directory.
    pub fn as_deleted_state(&self) -> Option<&GitState> {
        self.before.as_ref().filter(|before| {
            self.after.as_ref().is_none_or(|after| after.identity != before.identity)
        })
    }
}

/// What `HEAD` refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum HeadTarget {
    Branch(String),
    Detached(Option<ObjectId>),
}

impl HeadTarget {
    fn from_head(head: &Head) -> Self {
        head.branch.clone().map_or(Self::Detached(head.commit), Self::Branch)
    }
}

/// One modification of a repository.
#[derive(Clone, Debug)]
pub(crate) enum GitOperation {
    CreateRepository(Box<GitState>),
    /// Creates, moves or deletes a ref.
    UpdateRef {
        name: String,
        current: Option<ObjectId>,
        target: Option<ObjectId>,
    },
    /// Inserts a stash entry at `position` of the list.
    AddStash {
        entry: StashEntry,
        position: usize,
    },
    RemoveStash(StashEntry),
    MoveHead(HeadTarget),
    RestoreIndex(Vec<MetadataFile>),
}

impl GitOperation {
    /// Returns whether the operation only re-creates something that was deleted.
    pub fn is_creation(&self) -> bool {
        matches!(
            self,
            Self::CreateRepository(_)
                | Self::AddStash { .. }
                | Self::UpdateRef { current: None, .. }
        )
    }

    /// Returns whether the operation deletes a ref or a stash entry.
    pub fn is_deletion(&self) -> bool {
        matches!(self, Self::RemoveStash(_) | Self::UpdateRef { target: None, .. })
    }
}

#[derive(Default)]
pub(crate) struct GitPlan {
    pub operations: Vec<GitOperation>,
    /// The refs, or `HEAD` or `index`, that have changed since, each with whether it had been deleted.
    pub conflicts: Vec<(String, bool)>,
    /// The generations of the object mirror that have the objects that the operations need.
    generations: BTreeSet<FileTime>,
}

/// Computes the operations that revert `transitions`, newest first, in the project at `root`.
pub(crate) fn plan_git_restore(root: &Path, transitions: &[GitTransition]) -> Result<GitPlan> {
    let befores = transitions.iter().filter_map(|transition| transition.before.as_ref());
    let mut plan = GitPlan {
        generations: befores.map(|state| state.generation).collect(),
        ..GitPlan::default()
    };
    let repository =
        Repository::from_root(root).and_then(|repo| Some((Head::read(&repo).ok()?, repo)));
    let refs = repository
        .as_ref()
        .map(|(_, repo)| git_state::read_local_refs(repo))
        .transpose()?
        .unwrap_or_default();
    let deletion = transitions
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, it)| Some((index, it.as_deleted_state()?)));
    match (&repository, deletion) {
        // A repository that was initialized since and has no commits contains nothing to keep.
        (_, Some((index, deleted))) if refs.is_empty() => {
            plan.operations.push(GitOperation::CreateRepository(Box::new(deleted.clone())));
            let GitState { refs, stashes, head, staged_checksum, .. } = deleted;
            plan.add_reversals(&transitions[index + 1..], refs, stashes, head, *staged_checksum);
        }
        (Some((head, repo)), _) => {
            let index =
                Index::read(repo.git_dir(), repo.read_hash_kind()?, &PathSet::new_universal());
            let staged_checksum = git_state::compute_staged_checksum(&index.unwrap_or_default());
            plan.add_reversals(transitions, &refs, &repo.list_stashes()?, head, staged_checksum);
            plan.protect_other_worktrees(repo);
        }
        (None, _) => {}
    }
    Ok(plan)
}

impl GitPlan {
    fn add_reversals(
        &mut self,
        transitions: &[GitTransition],
        refs: &BTreeMap<String, HexId>,
        stashes: &[StashEntry],
        head: &Head,
        staged_checksum: u32,
    ) {
        let pairs =
            || transitions.iter().filter_map(|it| it.before.as_ref().zip(it.after.as_ref()));
        let names: BTreeSet<&String> = pairs()
            .flat_map(|(before, after)| before.refs.keys().chain(after.refs.keys()))
            .collect();
        for name in names {
            let get_target = |state: &GitState| state.refs.get(name).map(|id| id.0);
            let current = refs.get(name).map(|id| id.0);
            match revert_value(pairs(), current, get_target) {
                Some(target) if target == current => {}
                Some(target) => self.operations.push(GitOperation::UpdateRef {
                    name: name.clone(),
                    current,
                    target,
                }),
                None => {
                    let was_deleted = pairs().any(|(before, after)| {
                        get_target(before).is_some() && get_target(after).is_none()
                    });
                    self.conflicts.push((name.clone(), was_deleted));
                }
            }
        }
        let mut seen = BTreeSet::new();
        let listed = pairs().flat_map(|(before, after)| {
            before.stashes.iter().enumerate().chain(after.stashes.iter().enumerate())
        });
        for (position, entry) in listed.filter(|(_, entry)| seen.insert(entry.id)) {
            let is_listed =
                |stashes: &[StashEntry]| stashes.iter().any(|other| other.id == entry.id);
            match (
                is_listed(stashes),
                revert_value(pairs(), is_listed(stashes), |state| is_listed(&state.stashes)),
            ) {
                (false, Some(true)) => {
                    self.operations.push(GitOperation::AddStash { entry: entry.clone(), position })
                }
                (true, Some(false)) => {
                    self.operations.push(GitOperation::RemoveStash(entry.clone()))
                }
                _ => {}
            }
        }
        let current_head = HeadTarget::from_head(head);
        match revert_value(pairs(), current_head.clone(), |state| {
            HeadTarget::from_head(&state.head)
        }) {
            Some(target) if target == current_head => {}
            Some(target) => self.operations.push(GitOperation::MoveHead(target)),
            None => self.conflicts.push(("HEAD".into(), false)),
        }
        let is_head_blocked = self.is_head_blocked(head);
        match revert_value(pairs(), staged_checksum, |state| state.staged_checksum) {
            Some(target) if target == staged_checksum => {}
            Some(target) if !is_head_blocked => {
                let state = pairs()
                    .map(|(before, _)| before)
                    .rfind(|state| state.staged_checksum == target);
                let files = state
                    .into_iter()
                    .flat_map(|state| &state.files)
                    .filter(|file| git_state::is_index_file(&file.path));
                self.operations.push(GitOperation::RestoreIndex(files.cloned().collect()));
            }
            _ => self.conflicts.push(("index".into(), false)),
        }
    }

    /// Returns whether a conflict prevents moving `HEAD` or the branch of `head`.
    pub fn is_head_blocked(&self, head: &Head) -> bool {
        self.conflicts.iter().any(|(name, _)| {
            name == "HEAD"
                || name.strip_prefix("refs/heads/") == head.branch.as_deref()
                    && head.branch.is_some()
        })
    }

    /// Turns moves of branches that another worktree has checked out into conflicts.
    fn protect_other_worktrees(&mut self, repo: &Repository) {
        for other in repo.list_worktrees().iter().filter(|other| other.root() != repo.root()) {
            let Ok(Some(branch)) = other.read_current_branch() else { continue };
            let checked_out = format!("refs/heads/{branch}");
            let is_blocked = |operation: &mut GitOperation| matches!(operation, GitOperation::UpdateRef { name, current: Some(_), .. } if *name == checked_out);
            if self.operations.extract_if(.., is_blocked).count() > 0 {
                self.conflicts.push((checked_out, false));
            }
        }
    }

    /// Performs `operation`, after returning the objects that it needs to the repository.
    pub fn apply_operation(&self, reader: &SnapshotReader, operation: &GitOperation) -> Result<()> {
        let root = &reader.store.root;
        let open_repository = || {
            Repository::from_root(root)
                .ok_or_else(|| io::Error::other("the repository does not exist"))
        };
        let export_objects = |common_dir: &Path| {
            self.generations.iter().try_for_each(|&generation| {
                let source =
                    object_mirror::get_generation_directory(&reader.store.directory, generation);
                object_mirror::export_objects(&source, &common_dir.join("objects"))
            })
        };
        // Exporting also returns objects that were purged on purpose, so it is done only if necessary.
        let open_with_objects = |ids: &[ObjectId]| -> Result<Repository> {
            let repo = open_repository()?;
            if ids.iter().all(|&id| repo.contains_object(id).unwrap_or(false)) {
                return Ok(repo);
            }
            export_objects(repo.common_dir())?;
            Ok(open_repository()?)
        };
        match operation {
            GitOperation::CreateRepository(state) => {
                create_git_directory(reader, state)?;
                let is_shared = state.is_linked_worktree();
                let head_ref =
                    state.head.branch.as_ref().map(|branch| format!("refs/heads/{branch}"));
                // The other refs of a linked worktree belong to the repository that still exists.
                let refs = state
                    .refs
                    .iter()
                    .chain(&state.remote_refs)
                    .filter(|(name, _)| !is_shared || Some(*name) == head_ref.as_ref());
                if !is_shared {
                    export_objects(&state.common_dir.to_absolute(root))?;
                }
                let repo = open_with_objects(state.head.commit.as_slice())?;
                for (name, id) in refs {
                    if repo.find_ref(name)?.is_none() {
                        repo.update_ref(name, None, Some(id.0))?;
                    }
                }
                if !is_shared {
                    repo.replace_stashes(&state.stashes)?;
                }
            }
            GitOperation::UpdateRef { name, current, target } => {
                open_with_objects(target.as_slice())?.update_ref(name, *current, *target)?;
            }
            GitOperation::AddStash { entry, position } => {
                let repo = open_with_objects(&[entry.id])?;
                let mut stashes = repo.list_stashes()?;
                stashes.insert(stashes.len().min(*position), entry.clone());
                repo.replace_stashes(&stashes)?;
            }
            GitOperation::RemoveStash(entry) => {
                let repo = open_repository()?;
                let mut stashes = repo.list_stashes()?;
                stashes.retain(|other| other.id != entry.id);
                repo.replace_stashes(&stashes)?;
            }
            GitOperation::MoveHead(HeadTarget::Branch(branch)) => {
                open_repository()?.attach_head(branch)?
            }
            GitOperation::MoveHead(HeadTarget::Detached(commit)) => {
                commit.iter().try_for_each(|&commit| -> Result<()> {
                    Ok(open_with_objects(&[commit])?.detach_head(commit)?)
                })?;
            }
            GitOperation::RestoreIndex(files) => {
                let repo = open_repository()?;
                restore_index(reader, repo.git_dir(), files)?;
                let index =
                    Index::read(repo.git_dir(), repo.read_hash_kind()?, &PathSet::new_universal())?;
                let blobs = index
                    .entries
                    .iter()
                    .filter(|it| it.node.mode != Mode::Submodule && !it.intent_to_add);
                open_with_objects(&blobs.map(|entry| entry.node.id).collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }
}

/// Reverts the changes of one value through `pairs` of states, newest first. Returns `None` if the
/// value has been changed otherwise since.
fn revert_value<'s, T: PartialEq>(
    mut pairs: impl Iterator<Item = (&'s GitState, &'s GitState)>,
    current: T,
    get_value: impl Fn(&GitState) -> T,
) -> Option<T> {
    pairs.try_fold(current, |value, (before, after)| {
        merge_values(get_value(after), value, get_value(before))
    })
}

/// Writes the metadata files of `state`, and the `.git` file if the git directory is elsewhere.
fn create_git_directory(reader: &SnapshotReader, state: &GitState) -> Result<()> {
    let root = &reader.store.root;
    let git_dir = state.git_dir.to_absolute(root);
    let uses_reftable = state.files.iter().any(|file| file.path.starts_with(b"reftable/"));
    fs::create_dir_all(root)?;
    fs::create_dir_all(git_dir.join("refs"))?;
    if !state.is_linked_worktree() {
        let ref_directories = ["refs/heads", "refs/tags"].into_iter().filter(|_| !uses_reftable);
        for name in ["objects/info", "objects/pack"].into_iter().chain(ref_directories) {
            fs::create_dir_all(git_dir.join(name))?;
        }
    }
    // `HEAD` comes last, so that an interrupted restore leaves no directory that counts as a repository.
    let (head, others): (Vec<_>, Vec<_>) =
        state.files.iter().partition(|file| &*file.path == b"HEAD");
    for file in others.into_iter().chain(head) {
        let path = file.path.to_absolute(&git_dir);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        file.state.as_version().map_or(Ok(()), |version| write_version(reader, version, &path))?;
    }
    if git_dir != root.join(".git") {
        fs::write(
            root.join(".git"),
            [b"gitdir: ", &stat::path_to_bytes(&git_dir)[..], b"\n"].concat(),
        )?;
    }
    Ok(())
}

/// Replaces the index under git's own lock.
fn restore_index(reader: &SnapshotReader, git_dir: &Path, files: &[MetadataFile]) -> Result<()> {
    let (lock_path, temporary_path) =
        (git_dir.join("index.lock"), git_dir.join("hookrail-index.lock"));
    File::create_new(&lock_path)
        .map_err(|error| io::Error::other(format!("cannot create index.lock: {error}")))?;
    let write_files = || -> Result<()> {
        if files.is_empty() {
            return Ok(super::store::remove_path(&git_dir.join("index"))?);
        }
        // A shared index sorts after `index`, which refers to it.
        for file in files.iter().rev() {
            let Some(version) = file.state.as_version() else { continue };
            write_version(reader, version, &temporary_path)?;
            fs::rename(&temporary_path, file.path.to_absolute(git_dir))?;
        }
        Ok(())
    };
    let result = write_files();
    fs::remove_file(lock_path)?;
    result
}
