//! What a git command is about to do, with its repository, paths and refs resolved.

use std::path::PathBuf;

use super::{state::RefTarget, view::RepositoryView};
use crate::model::{hazard::GitSafeOperation, symbolic_string::SymbolicString};

/// One step of a git command, before it is applied to the state.
pub struct GitOperation<'a> {
    /// The worktree that the step affects.
    pub view: &'a RepositoryView,
    /// What the step does.
    pub kind: GitOperationKind<'a>,
}

/// The steps that git commands consist of.
#[derive(Clone, Copy)]
pub enum GitOperationKind<'a> {
    /// Discards `files`, which have no other copy. With `is_uncertain`, the list is incomplete or over-approximated.
    DiscardChanges { cause: DiscardCause, files: &'a [PathBuf], is_uncertain: bool },
    /// Removes the worktree, including its HEAD and the reflog of that HEAD.
    RemoveWorktree { is_forced: bool },
    /// Creates commits on the checked-out branch.
    Commit,
    /// Merges the revisions `sources` into the checked-out branch.
    Merge { sources: &'a [SymbolicString] },
    /// Merges the `branches` of a remote, or with `is_local` of this repository, into the checked-out branch.
    Pull { branches: &'a [String], is_local: bool },
    /// Creates commits on `branch`, which need not be checked out.
    AdvanceBranch { branch: &'a str },
    /// Recreates the commits of `branches` that follow a base commit.
    Rebase { branches: RebasedBranches<'a>, range: RebaseRange<'a> },
    /// Points `branch` at `target`, which the command names by `revision`.
    MoveBranch { branch: &'a str, target: RefTarget, revision: Option<&'a str> },
    /// Deletes `branch`, or replaces it with another branch of a remote.
    ReplaceBranch { branch: &'a str },
    /// Points the ref with the full `name` at `target` without a fast-forward check, or deletes it.
    OverwriteRef { name: &'a str, target: Option<RefTarget>, cause: OverwriteCause },
    /// `git branch -D` of `branch`, or without an operand.
    ForceDeleteBranch { branch: Option<&'a str> },
    /// Updates or deletes one ref of `remote`. `has_lease` is true for `--force-with-lease`.
    Push { remote: &'a str, update: &'a RefUpdate, has_lease: bool, is_mirror: bool },
    /// A forced push that selects no ref.
    EmptyForcePush,
    /// Drops the stash entry at `index`, or every entry.
    DropStash { index: Option<usize> },
    /// Deletes reflog entries.
    ExpireReflog,
    /// Deletes unreachable objects.
    Prune,
    /// Rewrites all history.
    FilterHistory,
    /// Runs the hooks that can reject a commit or a push, if the config and the hook files allow it.
    RunHooks,
    /// Bypasses those hooks with the given option or environment variable.
    BypassHooks(&'a str),
    /// Sets the normalized config `key` to `value`, or unsets it.
    SetConfig { key: &'a str, value: Option<&'a str> },
}

/// The command that discards uncommitted changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiscardCause {
    /// `git reset --hard`.
    HardReset,
    /// `git checkout` or `git restore` of the whole working directory.
    RestoreAll(GitSafeOperation),
    /// `git clean --force`.
    Clean,
    /// `git worktree remove`.
    RemoveWorktree { is_forced: bool },
    /// Any other command, with its name in `.git-safe` if it has one.
    Other(Option<GitSafeOperation>),
}

/// The command that overwrites a ref.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverwriteCause {
    /// `git reset --hard`.
    HardReset,
    /// The removal of a worktree together with its branch.
    RemoveWorktree,
    /// Any other command, with its name in `.git-safe` if it has one.
    Other(Option<GitSafeOperation>),
}

/// The branches that a rebase moves.
#[derive(Clone, Copy, Debug)]
pub enum RebasedBranches<'a> {
    /// The checked-out branch.
    Current,
    /// One branch, without checking it out.
    Named(&'a str),
    /// The branches that point into the rebased range and are not checked out, as with `--update-refs`.
    InRange,
    /// Every branch that contains the given commit.
    Containing(RefTarget),
}

/// The commits that a rebase recreates, and their new base.
#[derive(Clone, Copy, Debug, Default)]
pub struct RebaseRange<'a> {
    /// The revision whose history is kept. `None` means the configured upstream.
    pub upstream: Option<&'a str>,
    /// The new base, if it differs from `upstream`.
    pub onto: Option<&'a str>,
    /// Whether the range starts at the root commit.
    pub includes_root: bool,
    /// Whether commits that are already based on `upstream` are recreated.
    pub rewrites_commits: bool,
}

/// One ref that a push changes on the remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RefUpdate {
    /// The local revision that is pushed. `None` deletes `destination`.
    pub source: Option<String>,
    /// The full name of the remote ref, which may have unknown segments.
    pub destination: String,
    /// Whether `--force`, `--mirror` or a `+` in the refspec allows any commit to be overwritten.
    pub is_forced: bool,
}
