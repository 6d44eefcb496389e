//! The normalized form of a git command. The analysis determines its impact.

use std::path::PathBuf;

use super::Query;
use crate::{
    model::{hazard::GitSafeOperation, symbolic_string::SymbolicString},
    shell::interpreter::SymbolicPath,
};

/// A parsed git command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitCommand {
    /// The inputs to repository discovery.
    pub location: RepositoryLocation,
    /// Config values from `-c` and the environment. Keys are not normalized.
    pub config_overrides: Vec<(String, String)>,
    /// The operation that the subcommand performs.
    pub action: Action,
    /// Whether the command runs git hooks or bypasses them.
    pub hooks: HookUsage,
}

/// The inputs from which git discovers its repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepositoryLocation {
    /// The working directory after every `-C`, or `None` if it is unknown.
    pub cwd: Option<PathBuf>,
    /// `--git-dir` or `GIT_DIR`.
    pub git_dir: Option<SymbolicPath>,
    /// `--work-tree` or `GIT_WORK_TREE`.
    pub work_tree: Option<SymbolicPath>,
}

/// Whether a command runs the git hooks that can reject it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookUsage {
    /// The command has no hook that can reject it.
    None,
    /// The command runs hooks, unless `core.hooksPath` disables them.
    Run,
    /// The given option or environment variable bypasses the hooks.
    Skipped(String),
}

/// The operation that a git command performs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// A read-only command.
    Query(Query),
    /// Modifies repository metadata, but no file in the working tree.
    UpdateMetadata,
    /// May modify files, but aborts if that would overwrite uncommitted changes.
    SafeUpdate,
    /// A subcommand that is not built in.
    External(ExternalSubcommand),
    /// `init`, or `clone` from `source`, into `directory` with the initial `branch`.
    Create {
        directory: SymbolicString,
        branch: Option<SymbolicString>,
        source: Option<SymbolicString>,
    },
    /// `add`.
    Stage(Stage),
    /// `commit`. If `paths` is not empty, they are committed from the working tree instead of the
    /// index.
    Commit { paths: Vec<SymbolicString>, amends: bool },
    /// `cherry-pick`, `revert` and `am`.
    ApplyCommits,
    /// Merges into the branch that the git-flow config assigns to the given role, and checks it
    /// out.
    FinishFlow(&'static str),
    /// `merge`. An empty `sources` means the upstream branch.
    Merge { sources: Vec<SymbolicString> },
    /// `merge --squash`.
    Squash { sources: Vec<SymbolicString> },
    /// `pull` and `fetch`.
    Fetch {
        remote: Option<SymbolicString>,
        refspecs: Vec<SymbolicString>,
        merges: bool,
        prunes: bool,
    },
    /// `rebase`, and commands that are equivalent to it.
    Rebase(Rebase),
    /// `history`, which recreates `commit` in every local branch, or with `is_head_only` in the current one.
    RewriteCommit { commit: SymbolicString, is_head_only: bool },
    /// `replay --advance` and `replay --revert`, which create commits on the given branch.
    AdvanceBranch(SymbolicString),
    /// `push`.
    Push(Push),
    /// `reset`. The first operand may be a commit or a path.
    Reset { mode: ResetMode, operands: Vec<SymbolicString>, separator: Option<usize> },
    /// `checkout` with no `--`, whose first operand may be a commit or a path.
    Checkout { operands: Vec<SymbolicString>, switch: Switch, resolves_conflicts: bool },
    /// `switch`.
    Switch(Switch),
    /// `restore`, and `checkout` with paths.
    Restore(Restore),
    /// `sparse-checkout set` in cone mode, with the directories to keep.
    SetSparseCone(Vec<SymbolicString>),
    /// `sparse-checkout clean --force`.
    CleanOutsideCone,
    /// `clean` without `--dry-run`.
    Clean { paths: Vec<SymbolicString>, forced: bool, untracked: bool, ignored: bool },
    /// `rm`.
    Remove { paths: Vec<SymbolicString>, forced: bool },
    /// `branch -d` and `-D`.
    DeleteBranches { names: Vec<SymbolicString>, forced: bool },
    /// `branch -m` and `-c`.
    RenameBranch { from: Option<SymbolicString>, to: SymbolicString, forced: bool, is_copy: bool },
    /// Sets `start` as the upstream of the new `branch`, if `start` is a remote-tracking branch.
    SetUpstream { branch: SymbolicString, start: SymbolicString },
    /// Points the ref with the full `name` at the revision `to`, or deletes it if `to` is `None`.
    SetRef {
        name: SymbolicString,
        to: Option<SymbolicString>,
        replaces: bool,
        operation: Option<GitSafeOperation>,
    },
    /// `stash push`.
    Stash { paths: Vec<SymbolicString>, untracked: bool, staged_only: bool },
    /// `stash create`.
    CreateStashCommit,
    /// `stash store`.
    StoreStashCommit,
    /// `apply` without `--reverse`.
    ApplyPatch,
    /// `stash pop` of the given entry.
    PopStash(SymbolicString),
    /// `restore --staged`.
    Unstage(Vec<SymbolicString>),
    /// `rm --cached`.
    Untrack(Vec<SymbolicString>),
    /// `stash drop` of the given entry, or `stash clear` if it is `None`.
    DropStash(Option<SymbolicString>),
    /// `reflog expire`, `reflog delete` and `reflog drop`.
    ExpireReflog,
    /// Deletes unreachable objects with no grace period.
    Prune,
    /// `filter-branch`, and `filter-repo --force`.
    FilterHistory,
    /// `worktree add`.
    AddWorktree { directory: SymbolicString, switch: Switch },
    /// `worktree remove`.
    RemoveWorktree { directory: SymbolicString, forced: bool },
    /// `submodule update --force`, or `submodule deinit --force` if `deinitializes` is true.
    ResetSubmodules { paths: Vec<SymbolicString>, deinitializes: bool },
    /// `submodule foreach`.
    ForEachSubmodule(String),
    /// Sets the config `key`, or unsets it if `value` is `None`.
    Configure { key: String, value: Option<SymbolicString> },
}

/// A subcommand that is not built into git: an alias, an extension, or one from a newer release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalSubcommand {
    /// The options of `git` that precede `name`.
    pub global_options: Vec<SymbolicString>,
    /// The name of the subcommand.
    pub name: String,
    /// The arguments that follow `name`.
    pub args: Vec<SymbolicString>,
    /// The operands that the subcommand may delete, judging by a verb in its name or its first operand.
    pub deleted_operands: Vec<SymbolicString>,
}

/// The arguments of `add`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stage {
    /// The pathspecs.
    pub paths: Vec<SymbolicString>,
    /// Whether untracked files are added.
    pub untracked: bool,
    /// Whether ignored files are added.
    pub ignored: bool,
    /// Whether the paths enter the index without their content.
    pub intent_to_add: bool,
}

/// The arguments of a rebase.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rebase {
    /// The revision whose history is kept. `None` means the configured upstream.
    pub upstream: Option<SymbolicString>,
    /// The new base, if it differs from `upstream`.
    pub onto: Option<SymbolicString>,
    /// The branch to rebase. `None` means the current one.
    pub branch: Option<SymbolicString>,
    /// Whether `branch` is rebased without being checked out.
    pub keeps_head: bool,
    /// Whether the rebase starts at the root commit.
    pub root: bool,
    /// Whether commits that are already based on `upstream` may be rewritten.
    pub rewrites_commits: bool,
    /// `--update-refs` or its negation. `None` defers to `rebase.updateRefs`.
    pub updates_refs: Option<bool>,
}

/// The arguments of a command that copies files into the working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restore {
    /// The commit to copy from. `None` means the index.
    pub source: Option<SymbolicString>,
    /// The pathspecs.
    pub paths: Vec<SymbolicString>,
    /// Whether an option such as `--ours` resolves conflicts.
    pub resolves_conflicts: bool,
    /// Whether the index is left unchanged.
    pub keeps_index: bool,
    /// The name of the command in `.git-safe`.
    pub operation: GitSafeOperation,
}

/// The arguments of a branch switch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Switch {
    /// The branch or commit to check out, or the start point of the new branch.
    pub target: Option<SymbolicString>,
    /// The branch to create.
    pub create: Option<SymbolicString>,
    /// Whether an existing branch named `create` is reset.
    pub replaces: bool,
    /// Whether HEAD is detached.
    pub detaches: bool,
    /// Whether the new branch gets no upstream, even if it starts from a remote-tracking branch.
    pub no_track: bool,
    /// Whether uncommitted changes are merged into the target commit's files.
    pub merges: bool,
    /// Whether uncommitted changes are discarded.
    pub forced: bool,
}

/// The effect of `reset` on the index and the working tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResetMode {
    /// Modifies neither the index nor the working tree.
    Soft,
    /// Resets the index and leaves the working tree unchanged.
    Mixed,
    /// Resets the index and keeps uncommitted changes on top of the target commit.
    Keep,
    /// Discards staged changes.
    Merge,
    /// Discards staged and unstaged changes.
    Hard,
}

/// The arguments of `push` without `--dry-run`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Push {
    /// The remote's name or URL.
    pub remote: Option<SymbolicString>,
    /// The refspecs, including those implied by `--delete`, `--all` and `--tags`.
    pub refspecs: Vec<SymbolicString>,
    /// Whether non-fast-forward updates are allowed.
    pub force: Force,
    /// `--mirror`.
    pub mirror: bool,
    /// `--prune`.
    pub prune: bool,
    /// `--set-upstream`.
    pub sets_upstream: bool,
}

/// Whether a push may overwrite commits on the remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    /// Only fast-forward updates are allowed.
    No,
    /// `--force-with-lease`: only commits that were fetched may be overwritten.
    WithLease,
    /// `--force`: any commit may be overwritten.
    Yes,
}
