//! Determines which branch names are protected. The caller supplies each remote's default branch.

use std::path::Path;

use super::{Config, layer::OverrideScope};
use crate::model::hazard::GitSafeOperation;

/// Branches protected in every repository, in addition to each remote's default branch.
pub(crate) const DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];

/// Additional branches that git-safe protects from a force push even when `push --force` is
/// allowed.
const GIT_SAFE_PROTECTED_BRANCHES: [&str; 2] = ["production", "release"];

impl Config {
    /// Returns `true` if `branch` is protected in the project's repository.
    pub fn is_branch_protected(&self, branch: &str, remote_defaults: &[String]) -> bool {
        self.evaluate_branch_entries(branch, remote_defaults, OverrideScope::is_anywhere)
    }

    /// Returns `true` if `branch` is protected when project-level exceptions are ignored. This
    /// applies to force pushes, remote deletions and other repositories.
    pub fn is_branch_protected_by_user(&self, branch: &str, remote_defaults: &[String]) -> bool {
        let mut allowed_operations = self.layers.iter().flat_map(|layer| &layer.allowed_operations);
        self.evaluate_branch_entries(branch, remote_defaults, OverrideScope::is_everywhere)
            || GIT_SAFE_PROTECTED_BRANCHES.contains(&branch)
                && allowed_operations
                    .any(|allowed| allowed.operation == GitSafeOperation::PushForce)
    }

    /// Returns `true` if the config file of the other worktree at `worktree_root` protects
    /// `branch`.
    pub fn is_branch_protected_in_worktree(&self, worktree_root: &Path, branch: &str) -> bool {
        self.find_worktree_layer(worktree_root).is_some_and(|layer| {
            layer
                .branches
                .iter()
                .rfind(|entry| entry.matches_branch(branch))
                .is_some_and(|entry| !entry.is_exception)
        })
    }

    fn evaluate_branch_entries(
        &self,
        branch: &str,
        remote_defaults: &[String],
        accepts_exceptions: fn(&OverrideScope) -> bool,
    ) -> bool {
        let last_match = self
            .layers
            .iter()
            .flat_map(|layer| {
                layer.branches.iter().filter(move |entry| {
                    !entry.is_exception || accepts_exceptions(&layer.override_scope)
                })
            })
            .rfind(|entry| entry.matches_branch(branch));
        match last_match {
            Some(entry) => !entry.is_exception,
            None => {
                DEFAULT_BRANCHES.contains(&branch)
                    || remote_defaults.iter().any(|default| default == branch)
            }
        }
    }
}
