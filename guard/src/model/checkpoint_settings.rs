//! The settings that determine what checkpoints cover and how long they are kept.

use std::time::Duration;

/// The resolved `[checkpoints]` table. The limits apply to each project.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CheckpointSettings {
    /// Whether checkpoints are saved.
    pub enabled: bool,
    /// A larger file is skipped, unless `HEAD` has the same content.
    pub max_file_bytes: u64,
    /// The oldest checkpoints are pruned when the store exceeds this size.
    pub max_total_bytes: u64,
    /// Older checkpoints are pruned.
    pub max_age: Duration,
    /// Gitignore patterns of ignored paths to save even if they are build artifacts.
    pub include: Vec<String>,
    /// Gitignore patterns of paths that are never saved.
    pub exclude: Vec<String>,
}

impl Default for CheckpointSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            max_file_bytes: 256 << 20,
            max_total_bytes: 1 << 30,
            max_age: Duration::from_hours(14 * 24),
            include: Vec::new(),
            exclude: Vec::new(),
        }
    }
}
