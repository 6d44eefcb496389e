//! Determines which branches are protected.

use crate::{config::Config, git::repository::Repository};

/// The protected branches of one repository.
#[derive(Clone, Copy)]
pub enum BranchProtection<'a> {
    /// No branch is protected.
    Disabled,
    /// The config and the default branches of the remotes decide.
    Configured {
        /// The config that applies to the call.
        config: &'a Config,
        /// The repository, if it is on disk.
        repository: Option<&'a Repository>,
        /// Whether the project's own config files may exempt a branch.
        allows_project_exceptions: bool,
    },
}

impl<'a> BranchProtection<'a> {
    /// Creates the protection that `config` gives the branches of `repository`.
    pub fn new(
        config: &'a Config,
        repository: Option<&'a Repository>,
        allows_project_exceptions: bool,
    ) -> Self {
        Self::Configured { config, repository, allows_project_exceptions }
    }

    /// Returns whether the branch with the short name `branch` is protected.
    pub fn is_protected(&self, branch: &str) -> bool {
        let Self::Configured { config, repository, allows_project_exceptions } = *self else {
            return false;
        };
        let remote_defaults = repository.map_or_default(Repository::list_remote_default_branches);
        let is_protected_by_config = if allows_project_exceptions {
            config.is_branch_protected(branch, remote_defaults)
        } else {
            config.is_branch_protected_by_user(branch, remote_defaults)
        };
        is_protected_by_config
            || repository.is_some_and(|repository| {
                config.is_branch_protected_in_worktree(repository.root(), branch)
            })
    }
}

/// Returns whether `branch` of `repository` is protected.
pub fn is_protected(config: &Config, repository: &Repository, branch: &str) -> bool {
    BranchProtection::new(config, Some(repository), config.is_in_project(repository.root()))
        .is_protected(branch)
}
