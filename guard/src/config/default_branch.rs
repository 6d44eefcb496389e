//! Reads a project's config files as they are on the repository's default branch.
//!
//! Every hook call needs them, so the result is cached until one of the ref files that it depends on changes.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use crate::{
    git::{
        ObjectId,
        repository::{RefValue, Repository},
    },
    support::{digest, environment::Environment, files, state_files},
};

const DIRECTORY: &str = "default-branch-config-v1";

/// The refs that may be the default branch, in order of preference.
const CANDIDATE_REFS: [&str; 7] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/remotes/upstream/HEAD",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
];

/// The config files on the default branch.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct DefaultBranchFiles {
    /// Each file's path relative to the worktree root, and its text.
    files: Vec<(PathBuf, String)>,
    /// The git files and directories that the result depends on, with their modification times.
    dependencies: Vec<(PathBuf, Option<SystemTime>)>,
}

impl DefaultBranchFiles {
    /// Reads those of the relative `paths` that exist on the default branch of the worktree at `root`.
    pub fn load(env: &Environment, root: &Path, paths: &[PathBuf], updates_cache: bool) -> Self {
        let key = [root].into_iter().chain(paths.iter().map(PathBuf::as_path));
        let name = format!(
            "{DIRECTORY}/{}",
            digest::hash_to_file_name(key.map(|it| it.as_os_str().as_encoded_bytes()))
        );
        let cached = state_files::read_state_file(env, &name)
            .and_then(|json| serde_json::from_str::<Self>(&json).ok());
        if let Some(cached) = cached
            && cached.dependencies.iter().all(|(path, time)| read_modification_time(path) == *time)
        {
            return cached;
        }
        let Some(loaded) = Self::read_from_repository(root, paths) else { return Self::default() };
        if updates_cache && let Ok(json) = serde_json::to_vec(&loaded) {
            state_files::remove_expired_files(env, DIRECTORY);
            // Without the cache, the next call reads the repository again.
            let _ = state_files::write_state_file(env, &name, &json);
        }
        loaded
    }

    fn read_from_repository(root: &Path, paths: &[PathBuf]) -> Option<Self> {
        let repository = Repository::from_root(root)?;
        let ref_name = find_default_ref(&repository);
        let watched =
            ["refs/remotes", "refs/remotes/origin", "packed-refs", "reftable/tables.list"];
        let watched = watched.into_iter().chain([ref_name.as_deref().unwrap_or("refs/heads")]);
        // Read the times before the ref, so that a concurrent update invalidates the result.
        let dependencies = watched
            .map(|name| repository.common_dir().join(name))
            .map(|path| (path.clone(), read_modification_time(&path)))
            .collect();
        let commit = ref_name.and_then(|name| repository.resolve_ref(&name).ok()?);
        let read_file =
            |path: &PathBuf| Some((path.clone(), read_committed_text(&repository, commit?, path)?));
        Some(Self { files: paths.iter().filter_map(read_file).collect(), dependencies })
    }

    /// Returns the text of the file at the relative `path`.
    pub fn get_text(&self, path: &Path) -> Option<&str> {
        self.files.iter().find(|(known, _)| known == path).map(|(_, text)| text.as_str())
    }
}

fn read_modification_time(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// Returns the full name of the ref that represents the default branch.
pub(super) fn find_default_ref(repository: &Repository) -> Option<String> {
    CANDIDATE_REFS.into_iter().find_map(|name| match repository.find_ref(name).ok()?? {
        RefValue::Symbolic(target) => {
            repository.find_ref(&target).ok()?.map(|_| target.to_string())
        }
        RefValue::Object(_) => Some(name.into()),
    })
}

/// Returns the text of the file at `path` in `commit`, or `None` if it is absent, too large or unreadable.
pub(super) fn read_committed_text(
    repository: &Repository,
    commit: ObjectId,
    path: &Path,
) -> Option<String> {
    let blob = repository.find_tree_entry(commit, path).ok()??;
    if repository.read_object_size(blob).ok()? > files::MAX_FILE_BYTES {
        return None;
    }
    Some(encoding_rs::UTF_8.decode(&repository.read_object(blob).ok()?).0.into_owned())
}
