//! Finds the git hooks that can reject a commit or a push.

use std::path::Path;

/// The names of the hooks that can reject a commit or a push.
pub const REJECTING_HOOKS: [&str; 4] = ["pre-commit", "commit-msg", "pre-push", "pre-merge-commit"];

/// Returns whether `path` is one of [`REJECTING_HOOKS`] or a directory that contains one.
pub fn has_hooks(path: &Path) -> bool {
    REJECTING_HOOKS.iter().any(|name| path.ends_with(name) || path.join(name).exists())
}
