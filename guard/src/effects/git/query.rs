//! The normalized form of a read-only git command.

use crate::{effects::grep::Search, model::symbolic_string::SymbolicString};

/// A read-only git command whose output or exit status later commands may use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    /// A query whose output is not modeled.
    Other,
    /// The absolute path of the worktree root.
    Root,
    /// The relative path from the working directory to the worktree root.
    RelativeRoot,
    /// Tests a predicate on the given paths and reports the result in the exit status.
    TestPaths(PathPredicate, Vec<SymbolicString>),
    /// The worktree's git directory, or the common directory if `shared` is true.
    GitDir { shared: bool },
    /// The current branch.
    Branch,
    /// The name of the ref that the symbolic name `of` resolves to.
    Name { of: SymbolicString, short: bool },
    /// The commit id of one revision, or the merge base of two.
    Commit(Vec<SymbolicString>),
    /// The nearest tag that is reachable from HEAD.
    NearestTag,
    /// A list of branches or tags.
    Refs(Refs),
    /// The list of worktrees.
    Worktrees { porcelain: bool },
    /// File names, one per line.
    Files { paths: Vec<SymbolicString>, listing: Listing },
    /// The names of the files that differ between two commits.
    ChangedPaths { from: SymbolicString, to: SymbolicString, paths: Vec<SymbolicString> },
    /// The content of `REVISION:PATH` operands, or of paths in any revision.
    Content(Vec<SymbolicString>),
    /// The diff of the given tracked files between any two revisions.
    Differences(Vec<SymbolicString>),
    /// The diff of uncommitted changes under the given paths.
    Changes(Vec<SymbolicString>),
    /// The diffs of the commits in `operands`, or of up to `max_count` commits in their history.
    CommitDiffs { operands: Vec<SymbolicString>, max_count: Option<usize> },
    /// A complete diff of uncommitted changes, from which `git apply` can restore them.
    Patch { operands: Vec<SymbolicString>, cached: bool, binary: bool },
    /// The default branch of `remote`, printed between `before` and `after`. With `prints_url`, the
    /// output includes the remote URL and any credential in it.
    RemoteHead { remote: SymbolicString, before: String, after: String, prints_url: bool },
    /// The repository's config, including remote URLs.
    Config,
    /// An archive of the given paths.
    Archive(Vec<SymbolicString>),
    /// `grep`.
    Search(Search),
}

/// A property of a path that a script tests through git's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathPredicate {
    /// `check-ignore`.
    Ignored,
    /// `ls-files --error-unmatch`.
    Tracked,
    /// `diff --quiet`.
    Unmodified,
}

/// Selects and formats the files of a listing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Every file in the index.
    pub tracked: bool,
    /// Whether `tracked` is restricted to files that match an ignore rule.
    pub tracked_if_ignored: bool,
    /// Files whose index entry differs from HEAD.
    pub staged: bool,
    /// Files that differ from their index entry.
    pub unstaged: bool,
    /// `--diff-filter`: upper-case status letters to include, lower-case letters to exclude.
    pub filter: String,
    /// Untracked files.
    pub untracked: bool,
    /// Ignored files.
    pub ignored: bool,
    /// Whether a status code comes before each name.
    pub with_codes: bool,
    /// Whether the mode, object id and stage number precede each name.
    pub with_stages: bool,
    /// Whether each name is terminated by NUL instead of a newline.
    pub nul_terminated: bool,
}

/// A listing of refs, by `branch`, `tag` or `for-each-ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refs {
    /// The prefixes of the full ref names to list.
    pub prefixes: Vec<String>,
    /// Glob patterns for the short names. An empty list matches every ref.
    pub patterns: Vec<String>,
    /// Revisions, each with whether a listed ref must or must not be merged into it.
    pub merged: Vec<(SymbolicString, bool)>,
    /// The template for each line, in `--format` syntax.
    pub format: String,
}
