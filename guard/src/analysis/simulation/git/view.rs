//! A worktree with its refs, config and history, as earlier steps of the command leave them.

mod config;
mod history;
mod refs;

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    rc::Rc,
};

pub use self::config::{normalize_config_key, parse_config_bool};
use super::state::{GitState, Head, RefTarget, RepositoryChanges, WorktreeSource};
use crate::{
    analysis::queries::error::{QueryError, QueryResult},
    git::repository::{RefValue, Repository},
    support::files,
};

/// The worktree that a git command runs in: a repository on disk overlaid with a snapshot of [`GitState`].
#[derive(Clone)]
pub struct RepositoryView {
    /// The root directory. It is empty if `source` is [`WorktreeSource::Unknown`].
    pub root: PathBuf,
    /// The working directory of the git command.
    pub cwd: PathBuf,
    /// How the worktree came to exist.
    pub source: WorktreeSource,
    /// The repository on disk that has the refs, config and objects.
    pub repository: Option<Rc<Repository>>,
    /// The simulated changes at the time the view was created.
    pub state: Rc<GitState>,
    /// Config values that apply only to this git command.
    pub config_overrides: Vec<(String, String)>,
    head: OnceCell<Head>,
}

impl RepositoryView {
    /// Creates a view of the worktree at `root` for a command that runs there.
    pub fn new(
        root: &Path,
        source: WorktreeSource,
        repository: Option<Rc<Repository>>,
        state: &Rc<GitState>,
    ) -> Self {
        Self {
            root: root.into(),
            cwd: root.into(),
            source,
            repository,
            state: Rc::clone(state),
            config_overrides: Vec::new(),
            head: OnceCell::new(),
        }
    }

    /// Creates a view of a worktree that existed before the command.
    pub fn from_disk(repository: Rc<Repository>, state: &Rc<GitState>) -> Self {
        Self::new(repository.root(), WorktreeSource::OnDisk, Some(Rc::clone(&repository)), state)
    }

    /// Returns a view of the same worktree with the newer `state`.
    pub fn with_state(&self, state: &Rc<GitState>) -> Self {
        Self { state: Rc::clone(state), head: OnceCell::new(), ..self.clone() }
    }

    /// Returns the repository if the working tree existed before the command.
    pub fn get_worktree_on_disk(&self) -> Option<&Repository> {
        self.repository.as_deref().filter(|_| self.source == WorktreeSource::OnDisk)
    }

    /// Returns the repository, or an error if there is none on disk.
    pub fn require_repository(&self) -> QueryResult<&Repository> {
        self.repository.as_deref().ok_or(QueryError::Unresolved)
    }

    /// Returns the root directory, unless it is unknown.
    pub fn get_location(&self) -> Option<&Path> {
        (self.source != WorktreeSource::Unknown).then_some(&self.root)
    }

    /// Returns whether the repository did not exist before the command, so that it has no history to lose.
    pub fn is_new(&self) -> bool {
        matches!(self.source, WorktreeSource::Cloned | WorktreeSource::Initialized)
    }

    /// Returns whether a modeled step of the command creates the repository.
    pub fn is_created_by_command(&self) -> bool {
        self.is_new() && self.state.worktrees.contains_key(&self.root)
    }

    /// Returns the key of this repository in [`GitState::repositories`].
    pub fn get_repository_key(&self) -> &Path {
        self.repository.as_deref().map_or(&self.root, Repository::common_dir)
    }

    fn get_changes(&self) -> Option<&RepositoryChanges> {
        self.state.repositories.get(self.get_repository_key())
    }

    /// Returns the value of HEAD.
    pub fn get_head(&self) -> &Head {
        self.head.get_or_init(|| {
            let simulated = self.state.heads.get(&self.root).cloned();
            simulated.unwrap_or_else(|| {
                match self.repository.as_ref().map(|it| it.find_ref("HEAD")) {
                    Some(Ok(Some(RefValue::Symbolic(name)))) => {
                        Head::Branch(name.trim_prefix("refs/heads/").into())
                    }
                    Some(Ok(Some(RefValue::Object(id)))) => Head::Detached(RefTarget::Stored(id)),
                    _ => Head::Unknown,
                }
            })
        })
    }

    /// Returns the short name of the checked-out branch, unless HEAD is detached or unknown.
    pub fn get_current_branch(&self) -> Option<&str> {
        match self.get_head() {
            Head::Branch(name) => Some(name),
            Head::Detached(_) | Head::Unknown => None,
        }
    }

    /// Returns the repository's worktrees that existed before the command, the main worktree first.
    pub fn list_worktrees(&self) -> Vec<Self> {
        let worktrees = self.repository.as_deref().map_or_default(Repository::list_worktrees);
        worktrees
            .into_iter()
            .map(|worktree| Self::from_disk(worktree.into(), &self.state))
            .collect()
    }

    /// Returns whether another worktree has `branch` checked out.
    pub fn is_checked_out_elsewhere(&self, branch: &str) -> bool {
        let has_branch =
            |other: &Self| other.root != self.root && other.get_current_branch() == Some(branch);
        self.list_worktrees().iter().any(has_branch)
    }

    /// Resolves `path` against the working directory and returns it relative to the root, if it is inside.
    pub fn to_relative_path(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let absolute = files::normalize_path(&self.cwd.join(path));
        absolute.strip_prefix(&self.root).ok().map(Path::to_owned)
    }
}
