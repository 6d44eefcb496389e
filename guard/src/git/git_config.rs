//! Reads a repository's `HEAD` and the configuration that affects a scan. Reading initializes
//! libgit2; fingerprinting does not.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    Error,
    object::{HashKind, ObjectId, as_optional_text, as_text},
    repository::{GitConfig, Repository},
    stat::{FileTime, StatFingerprint},
};
use crate::support::{environment::Environment, platform};

/// The resolved value of `HEAD`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Head {
    /// The branch name, or `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// The commit id, or `None` on an unborn branch.
    #[serde(with = "as_optional_text")]
    pub commit: Option<ObjectId>,
    #[serde(with = "as_optional_text")]
    pub tree: Option<ObjectId>,
}

impl Head {
    pub fn read(repo: &Repository) -> Result<Self, Error> {
        let commit = repo.resolve_ref("HEAD")?;
        let tree = commit.map(|commit| repo.read_tree_id(commit)).transpose()?;
        Ok(Self { branch: repo.read_current_branch()?, commit, tree })
    }
}

/// The git configuration values that affect file status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WorktreeSettings {
    #[serde(with = "as_text")]
    pub format: HashKind,
    /// `core.excludesFile`, or its default.
    pub excludes_file: Option<String>,
    pub ignore_case: bool,
    /// `core.fileMode`: whether the executable bit on disk is significant.
    pub file_mode: bool,
    /// `core.symlinks`: whether symlinks are checked out as symlinks.
    pub symlinks: bool,
    /// The values of `include.path` and `includeIf.*.path`.
    include_paths: Vec<String>,
}

impl WorktreeSettings {
    /// Returns the settings for a directory that is not a repository.
    pub fn new(format: HashKind) -> Self {
        Self {
            format,
            excludes_file: None,
            ignore_case: false,
            file_mode: true,
            symlinks: true,
            include_paths: Vec::new(),
        }
    }

    pub fn read(env: &Environment, repo: &Repository) -> Result<Self, Error> {
        let config = repo.read_config()?;
        let excludes_file = match config.get_string("core.excludesFile") {
            Some(path) => Some(platform::resolve_path(env, repo.root(), &path)),
            None => get_user_config_directory(env).map(|directory| directory.join("ignore")),
        };
        let get_bool = |key| GitConfig::parse_bool(&config.get_string(key)?);
        Ok(Self {
            format: repo.read_hash_kind()?,
            excludes_file: excludes_file.map(|path| path.to_string_lossy().into_owned()),
            ignore_case: get_bool("core.ignoreCase").unwrap_or(false),
            file_mode: get_bool("core.fileMode").unwrap_or(true),
            symlinks: get_bool("core.symlinks").unwrap_or(true),
            include_paths: config.list_include_paths()?,
        })
    }

    /// Returns a fingerprint of the config files and of the ignore files that apply to the whole
    /// worktree.
    pub fn compute_fingerprint(
        &self,
        env: &Environment,
        repo: &Repository,
        now: FileTime,
    ) -> StatFingerprint {
        let config_files = [
            Some(repo.common_dir().join("config")),
            env.home().map(|home| home.join(".gitconfig")),
            get_user_config_directory(env).map(|directory| directory.join("config")),
        ];
        let config_files = config_files.iter().flatten();
        // A relative include path is relative to the including file, which libgit2 does not report.
        let included_files =
            config_files.clone().filter_map(|file| file.parent()).flat_map(|base| {
                self.include_paths.iter().map(|path| platform::resolve_path(env, base, path))
            });
        let ignore_files = [repo.root().join(".gitignore"), repo.common_dir().join("info/exclude")];
        config_files
            .cloned()
            .chain(included_files)
            .chain(ignore_files)
            .chain(self.excludes_file.as_ref().map(PathBuf::from))
            .map(|path| StatFingerprint::from_path(&path, now))
            .fold(StatFingerprint::ABSENT, StatFingerprint::combine_with)
    }
}

fn get_user_config_directory(env: &Environment) -> Option<PathBuf> {
    Some(env.resolve_directory("XDG_CONFIG_HOME", ".config")?.join("git"))
}
