//! Decides which ignored paths checkpoints cover: those that are not build artifacts, adjusted by
//! `[checkpoints] include` and `exclude`.

use std::path::Path;

use bstr::ByteSlice;

use super::sqlite;
use crate::{
    git::{
        entry_filter::{Candidate, Selection},
        gitignore::IgnoreStack,
        path_set::{self, PathSet},
        scan_result::{EntryKind, InclusionReason},
        stat,
    },
    model::checkpoint_settings::CheckpointSettings,
    support::build_artifacts::{IgnoreStatus, is_build_artifact, is_tool_directory},
};

/// An ignored directory with more entries is skipped, because each scan would `stat` all of them.
pub(crate) const MAX_IGNORED_DIRECTORY_ENTRIES: usize = 5_000;

/// The `include` and `exclude` patterns.
pub(crate) struct CoveragePatterns {
    include: Option<IgnoreStack>,
    exclude: Option<IgnoreStack>,
}

impl CoveragePatterns {
    pub fn new(settings: &CheckpointSettings) -> Self {
        let parse_patterns = |patterns: &[String]| {
            (!patterns.is_empty()).then(|| IgnoreStack::from_text(&patterns.join("\n")))
        };
        Self {
            include: parse_patterns(&settings.include),
            exclude: parse_patterns(&settings.exclude),
        }
    }

    pub fn is_excluded(&self, path: &[u8], is_directory: bool) -> bool {
        self.exclude.as_ref().is_some_and(|patterns| patterns.covers_path(path, is_directory))
    }

    fn is_included(&self, path: &[u8], is_directory: bool) -> bool {
        self.include.as_ref().is_some_and(|patterns| patterns.covers_path(path, is_directory))
    }
}

/// Returns the literal leading components of the `include` patterns that contain a directory, so
/// that a scan enters a build directory to reach them.
pub(super) fn list_include_prefixes(settings: &CheckpointSettings) -> PathSet {
    let patterns = settings.include.iter().map(|pattern| pattern.trim_end_matches('/'));
    let find_prefix = |pattern: &str| {
        let components = pattern.split('/').filter(|component| !component.is_empty());
        let literal =
            components.take_while(|component| !component.contains(['*', '?', '[', '!', '\\']));
        literal.collect::<Vec<_>>().join("/").into_bytes()
    };
    let prefixes = patterns.filter(|pattern| pattern.contains('/')).map(find_prefix);
    prefixes.filter(|prefix| !prefix.is_empty()).collect()
}

/// The selection policy of one scan.
pub(super) struct Coverage<'c> {
    pub root: &'c Path,
    pub patterns: &'c CoveragePatterns,
    pub has_repository: bool,
    /// Whether untracked and ignored files are left out, unless a call or `include` names them.
    pub tracked_only: bool,
    pub retries_oversized: bool,
}

impl Coverage<'_> {
    pub fn select_entry(&self, candidate: &Candidate) -> Selection {
        let Candidate { name, is_directory, is_ignored, .. } = *candidate;
        let is_shared_memory = !is_directory && sqlite::is_shared_memory_file(name);
        if !is_ignored
            && !is_shared_memory
            && self.has_repository
            && self.patterns.exclude.is_none()
        {
            return Selection::Default;
        }
        let path = path_set::join_path(candidate.parent, name);
        let absolute_path = self.root.join(stat::bytes_to_path(&path));
        let is_artifact = |status| is_build_artifact(&absolute_path, is_directory, status);
        if self.patterns.is_excluded(&path, is_directory)
            || is_shared_memory && sqlite::has_database(&absolute_path)
        {
            return Selection::Exclude;
        }
        if self.patterns.is_included(&path, is_directory) {
            return Selection::Include;
        }
        let previous = candidate.previous.map(|entry| (entry.kind, entry.inclusion));
        match candidate.parent_inclusion {
            _ if !is_ignored => {
                let is_skipped =
                    !self.has_repository && is_directory && is_artifact(IgnoreStatus::Untracked);
                if is_skipped { Selection::Ignore } else { Selection::Default }
            }
            _ if self.tracked_only => Selection::Default,
            InclusionReason::Tracked | InclusionReason::Named => Selection::Default,
            // In a data directory, a name such as `000003.log` does not indicate an artifact.
            InclusionReason::Selected
                if is_directory && is_tool_directory(&name.to_str_lossy()) =>
            {
                Selection::Default
            }
            InclusionReason::Selected => Selection::Include,
            _ if previous.is_some_and(|(_, reason)| reason == InclusionReason::Selected) => {
                Selection::Include
            }
            _ if previous.is_some_and(|(kind, _)| kind == EntryKind::OversizedDirectory)
                && !self.retries_oversized =>
            {
                Selection::Oversized
            }
            _ if is_artifact(IgnoreStatus::Ignored) => Selection::Default,
            _ if is_directory && has_too_many_entries(&absolute_path) => Selection::Oversized,
            _ => Selection::Include,
        }
    }
}

/// Counts the entries that a scan of `directory` would visit.
fn has_too_many_entries(directory: &Path) -> bool {
    let is_scanned = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir()
            || !is_tool_directory(&entry.file_name().to_string_lossy())
                && !entry.path().join(".git").exists()
    };
    let mut entries = walkdir::WalkDir::new(directory).into_iter().filter_entry(is_scanned);
    entries.nth(MAX_IGNORED_DIRECTORY_ENTRIES).is_some()
}
