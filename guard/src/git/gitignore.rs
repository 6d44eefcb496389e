//! Matches paths against gitignore files. Each file is read on first use.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bstr::ByteSlice;
use gix_ignore::glob::{Pattern, pattern::Case, wildmatch};

use super::{path_set, stat};
use crate::support::files;

/// One ignore file, linked to the ignore files of lower precedence.
pub(crate) struct IgnoreStack {
    parent: Option<Arc<IgnoreStack>>,
    /// The directory that the patterns are relative to.
    directory: Vec<u8>,
    file: PathBuf,
    patterns: OnceLock<Vec<Pattern>>,
}

impl IgnoreStack {
    pub fn new(parent: Option<Arc<Self>>, directory: &[u8], file: PathBuf) -> Arc<Self> {
        Arc::new(Self { parent, directory: directory.to_vec(), file, patterns: OnceLock::new() })
    }

    /// Creates a stack from the lines of an ignore file in the root directory.
    pub fn from_text(text: &str) -> Self {
        let patterns = parse_patterns(text.as_bytes()).into();
        Self { parent: None, directory: Vec::new(), file: PathBuf::new(), patterns }
    }

    /// Returns whether the patterns exclude `path` or one of its ancestor directories.
    pub fn covers_path(&self, path: &[u8], is_directory: bool) -> bool {
        let mut paths = path_set::list_ancestors(path).filter(|ancestor| !ancestor.is_empty());
        paths.any(|ancestor| self.is_excluded(ancestor, is_directory || ancestor != path, false))
    }

    /// Returns whether the patterns exclude `path` itself. Ancestor directories of `path` are not
    /// checked.
    pub fn is_excluded(&self, path: &[u8], is_directory: bool, ignore_case: bool) -> bool {
        let case = if ignore_case { Case::Fold } else { Case::Sensitive };
        let last_match = |stack: &Self| {
            let path = path_set::strip_directory(&stack.directory, path).as_bstr();
            let name = path.rfind_byte(b'/').map(|slash| slash + 1);
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let matches = |it: &&Pattern| {
                it.matches_repo_relative_path(path, name, Some(is_directory), case, mode)
            };
            stack.load_patterns().iter().rev().find(matches).map(|pattern| !pattern.is_negative())
        };
        std::iter::successors(Some(self), |stack| stack.parent.as_deref()).find_map(last_match)
            == Some(true)
    }

    fn load_patterns(&self) -> &[Pattern] {
        self.patterns
            .get_or_init(|| parse_patterns(&files::read_bytes(&self.file).unwrap_or_default()))
    }
}

fn parse_patterns(text: &[u8]) -> Vec<Pattern> {
    gix_ignore::parse(text, false).map(|(pattern, ..)| pattern).collect()
}

/// Returns whether a root `.gitignore` containing `text` would ignore the root-relative path
/// `file`.
pub fn is_ignored_by_patterns(text: &str, file: &Path) -> bool {
    IgnoreStack::from_text(text).covers_path(&stat::path_to_bytes(file), false)
}
