//! Loads the `.hookrail.toml` of another worktree that a call accesses. Only its restricting
//! settings apply.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::{
    Config,
    canonical_directory::CanonicalDirectory,
    file_format::{FileFormat, PROJECT_FILE},
    layer::Layer,
};
use crate::support::files;

/// Maps each queried directory to the config layer of its enclosing worktree.
#[derive(Debug, Default)]
pub(super) struct WorktreeConfigCache(Mutex<HashMap<PathBuf, Option<Arc<Layer>>>>);

impl Config {
    /// Returns the config layer of the worktree that contains `directory`, unless that worktree is
    /// the project.
    pub(super) fn find_worktree_layer(&self, directory: &Path) -> Option<Arc<Layer>> {
        if self
            .project
            .as_ref()
            .is_none_or(|project| self.in_repository && project.contains_path(directory))
        {
            return None;
        }
        let mut cache = self.other_worktrees.0.lock().ok()?;
        let mut visited = Vec::new();
        let found = directory.ancestors().find_map(|directory| {
            if let Some(layer) = cache.get(directory) {
                return Some(layer.clone());
            }
            visited.push(directory);
            directory.join(".git").exists().then(|| load_worktree_layer(directory))
        });
        let layer = found.flatten();
        cache.extend(visited.into_iter().map(|directory| (directory.to_owned(), layer.clone())));
        layer
    }
}

/// Loads the project file in `worktree_root`. Diagnostics are discarded; calls made in that
/// worktree report them.
fn load_worktree_layer(worktree_root: &Path) -> Option<Arc<Layer>> {
    let file = worktree_root.join(PROJECT_FILE);
    let text = files::read_text(&file).ok()?;
    let mut layer = Layer::new(&file, Some(&CanonicalDirectory::new(worktree_root)));
    FileFormat::Toml.parse_text(&text, &mut layer);
    Some(layer.into())
}
