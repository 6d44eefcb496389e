//! Finds repositories and caches the status of their working trees.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    ops::Bound,
    path::{Path, PathBuf},
    rc::Rc,
};

use super::error::{QueryError, QueryResult};
use crate::{
    git::{self, FileStatus, StatusEntry, repository::Repository},
    model::request::{Request, SessionId},
    session::{authorship::AgentAuthoredFiles, projects},
    support::environment::Environment,
};

/// Number of single-path status queries after which one scan of the whole worktree is cheaper.
const MAX_SCOPED_QUERIES: usize = 4;

/// The repositories that the call refers to.
#[derive(Default)]
pub struct Repositories {
    /// The worktree that contains each queried directory.
    by_directory: RefCell<BTreeMap<PathBuf, Option<Rc<Repository>>>>,
    worktrees: RefCell<BTreeMap<PathBuf, Rc<WorktreeCache>>>,
    /// The root and the authorship records of the call's project, if it is not a repository.
    plain_project: OnceCell<Option<(PathBuf, AgentAuthoredFiles)>>,
}

#[derive(Default)]
struct WorktreeCache {
    scoped_query_count: Cell<usize>,
    full_status: OnceCell<QueryResult<BTreeMap<PathBuf, FileStatus>>>,
    authorship: OnceCell<AgentAuthoredFiles>,
    untracked_directories: RefCell<BTreeMap<PathBuf, QueryResult<bool>>>,
}

impl Repositories {
    /// Returns the innermost worktree on disk whose root is `directory` or one of its ancestors.
    pub fn find_containing(&self, directory: &Path) -> Option<Rc<Repository>> {
        let mut cache = self.by_directory.borrow_mut();
        let mut uncached = Vec::new();
        let result = directory.ancestors().find_map(|ancestor| {
            cache.get(ancestor).cloned().or_else(|| {
                uncached.push(ancestor);
                Repository::from_root(ancestor).map(|repository| Some(Rc::new(repository)))
            })
        });
        let repository = result.flatten();
        cache.extend(uncached.into_iter().map(|path| (path.to_owned(), repository.clone())));
        repository
    }

    fn get_cache(&self, repository: &Repository) -> Rc<WorktreeCache> {
        self.worktrees.borrow_mut().entry(repository.root().into()).or_default().clone()
    }

    /// Lists the modified, untracked and ignored entries at or under `scope`, which is relative to the worktree root.
    pub fn list_changes(
        &self,
        repository: &Repository,
        scope: &Path,
    ) -> QueryResult<Vec<StatusEntry>> {
        let cache = self.get_cache(repository);
        if !scope.is_empty()
            && cache.full_status.get().is_none()
            && cache.scoped_query_count.get() < MAX_SCOPED_QUERIES
        {
            cache.scoped_query_count.update(|count| count + 1);
            return git::compute_status(repository, &[scope.into()]).map_err(QueryError::from_git);
        }
        let statuses = cache.full_status.get_or_init(|| {
            let entries = git::compute_status(repository, &[]).map_err(QueryError::from_git)?;
            Ok(entries.into_iter().map(|entry| (entry.path, entry.state)).collect())
        });
        let statuses = statuses.as_ref().map_err(Clone::clone)?;
        if let Some(state) = scope.ancestors().skip(1).find_map(|ancestor| statuses.get(ancestor)) {
            return Ok(vec![StatusEntry { path: scope.into(), state: *state }]);
        }
        Ok(statuses
            .range::<Path, _>((Bound::Included(scope), Bound::Unbounded))
            .take_while(|(path, _)| path.starts_with(scope))
            .map(|(path, state)| StatusEntry { path: path.clone(), state: *state })
            .collect())
    }

    /// Returns the status of the file at the absolute `path`, or `None` if it is committed and unmodified.
    pub fn get_file_state(
        &self,
        repository: &Repository,
        path: &Path,
    ) -> QueryResult<Option<FileStatus>> {
        let Ok(scope) = path.strip_prefix(repository.root()) else { return Ok(None) };
        Ok(self.list_changes(repository, scope)?.first().map(|entry| entry.state))
    }

    /// Returns `true` if the index has no entry at or under `scope`, which is relative to the worktree root.
    pub fn is_fully_untracked(&self, repository: &Repository, scope: &Path) -> QueryResult<bool> {
        self.get_cache(repository)
            .untracked_directories
            .borrow_mut()
            .entry(scope.into())
            .or_insert_with(|| Ok(list_tracked_files(repository, scope)?.is_empty()))
            .clone()
    }

    /// Returns `true` if the project of `request` is not a repository and its session authored the file at the absolute `path`.
    pub fn is_authored_outside_git(
        &self,
        env: &Environment,
        request: &Request,
        path: &Path,
    ) -> bool {
        let project = self.plain_project.get_or_init(|| {
            let root = projects::find_project_root(env, &request.cwd);
            let session =
                request.session.as_ref().filter(|_| Repository::from_root(&root).is_none())?;
            Some((root.clone(), AgentAuthoredFiles::read(env, &root, session)))
        });
        project.as_ref().is_some_and(|(root, files)| {
            path.is_file() && path.strip_prefix(root).is_ok_and(|path| files.contains_path(path))
        })
    }

    /// Runs `query` for the absolute `path` on the authorship records of `session`.
    pub fn query_authorship<T>(
        &self,
        env: &Environment,
        repository: &Repository,
        session: Option<&SessionId>,
        path: &Path,
        query: fn(&AgentAuthoredFiles, &Path) -> T,
    ) -> Option<T> {
        let (session, relative_path) = (session?, path.strip_prefix(repository.root()).ok()?);
        let cache = self.get_cache(repository);
        let authorship = cache
            .authorship
            .get_or_init(|| AgentAuthoredFiles::read(env, repository.root(), session));
        Some(query(authorship, relative_path))
    }
}

/// Lists the index entries at or under `scope`. Both are relative to the worktree root.
pub fn list_tracked_files(repository: &Repository, scope: &Path) -> QueryResult<Vec<PathBuf>> {
    let scopes = Vec::from_iter((!scope.is_empty()).then(|| scope.to_owned()));
    git::list_tracked_paths(repository, &scopes).map_err(QueryError::from_git)
}
