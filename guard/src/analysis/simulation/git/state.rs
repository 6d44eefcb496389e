//! The changes that earlier steps of a command made to repositories.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    rc::Rc,
};

use rpds::{RedBlackTreeMap, RedBlackTreeSet, Vector};

use crate::git::{FileStatus, ObjectId, repository::Repository};

/// How a worktree came to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorktreeSource {
    /// It existed before the command.
    OnDisk,
    /// The command adds it to an existing repository with `git worktree add`.
    Added,
    /// The command clones it from an existing repository.
    Cloned,
    /// The command creates it with `git init`, or there is no repository.
    Initialized,
    /// It is in an unknown directory or on another machine.
    Unknown,
}

/// The value of a worktree's HEAD.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    /// The short name of a branch, which may have unknown segments after a known prefix.
    Branch(String),
    /// A commit.
    Detached(RefTarget),
    /// HEAD is unreadable or was set to an unknown value.
    Unknown,
}

/// The commit that a ref points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefTarget {
    /// A commit in the object database.
    Stored(ObjectId),
    /// The commit at this index of [`GitState::commit_parents`].
    Simulated(usize),
    /// A commit that cannot be determined.
    Unknown,
}

impl RefTarget {
    /// Returns the id of a commit that is in the object database.
    pub fn as_stored(self) -> Option<ObjectId> {
        match self {
            Self::Stored(id) => Some(id),
            Self::Simulated(_) | Self::Unknown => None,
        }
    }
}

/// A worktree that the command creates.
#[derive(Clone)]
pub struct CreatedWorktree {
    /// The git command that creates it.
    pub source: WorktreeSource,
    /// The repository on disk that has its refs, config and objects, if there is one.
    pub repository: Option<Rc<Repository>>,
}

/// The changes to what all worktrees of one repository share. A value of `None` is a deletion.
#[derive(Clone, Default)]
pub struct RepositoryChanges {
    /// Refs by full name.
    pub refs: RedBlackTreeMap<String, Option<RefTarget>>,
    /// Config values by normalized key.
    pub config: RedBlackTreeMap<String, Option<String>>,
}

/// The changes that earlier steps made to all repositories. All paths are absolute.
#[derive(Clone, Default)]
pub struct GitState {
    /// Created worktrees by root directory.
    pub worktrees: BTreeMap<PathBuf, CreatedWorktree>,
    /// HEAD by worktree root.
    pub heads: BTreeMap<PathBuf, Head>,
    /// HEAD before the latest switch, by worktree root.
    pub previous_heads: BTreeMap<PathBuf, Head>,
    /// Ref and config changes by common git directory, or by root for a created repository.
    pub repositories: BTreeMap<PathBuf, RepositoryChanges>,
    /// The parents of each simulated commit.
    pub commit_parents: Vector<Vec<RefTarget>>,
    /// The files that each simulated commit contains changes to.
    pub committed_files: RedBlackTreeMap<RefTarget, Vec<PathBuf>>,
    /// The new status of each file that was staged or unstaged.
    pub index: BTreeMap<PathBuf, FileStatus>,
    /// Files whose uncommitted content was saved in a commit or a stash.
    pub saved: RedBlackTreeSet<PathBuf>,
    /// Files whose only copy is now in the working tree, because they were unstaged, uncommitted or popped.
    pub exposed: BTreeSet<PathBuf>,
    /// The files in `exposed` whose content comes from a stash entry that existed before the command.
    pub popped: BTreeSet<PathBuf>,
    /// The files in the stash entry that the command pushed last.
    pub stashed: Vec<PathBuf>,
    /// The files in the commit of `git stash create`, which are saved once that commit is stored.
    pub stash_commit_files: Vec<PathBuf>,
    /// Overlay paths that represent discarded changes inside a patch file.
    pub patch_entries: Vec<PathBuf>,
    /// Files and directories whose execute permission was removed.
    pub non_executable: BTreeSet<PathBuf>,
    /// Branches that were merged with `--squash`.
    pub squashed_branches: BTreeSet<String>,
    /// The ref that the latest fetch requested, or `HEAD` if it named none.
    pub fetched_ref: Option<String>,
    /// Whether a protected branch was pulled, which may bring in the squash commit of another branch.
    pub has_pulled_protected_branch: bool,
    /// Whether the command merges a pull request.
    pub merged_remotely: bool,
}
