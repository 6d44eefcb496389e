//! The config file formats, their file names, and the parsing of one file into a layer.

use std::{
    io::{self, ErrorKind},
    path::Path,
};

use super::{
    compat::{damage_control, git_safe},
    diagnostic::{ConfigDiagnostic, ConfigDiagnostics},
    layer::{Layer, OverrideScope},
    rule_index::{MIN_INDEXED_BYTES, Remainder, RuleIndex},
    toml_file,
};
use crate::support::{environment::Environment, files};

pub(super) const PROJECT_FILE: &str = ".hookrail.toml";
pub(super) const GIT_SAFE_FILE: &str = ".git-safe";

/// Paths of damage-control's file relative to a project or the home: the installed copy, then the skill's copy.
pub(super) const PATTERNS_FILES: [&str; 2] =
    [".claude/hooks/damage-control/patterns.yaml", ".claude/skills/damage-control/patterns.yaml"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileFormat {
    Toml,
    GitSafe,
    Patterns,
}

impl FileFormat {
    /// Parses `text` into `layer` and returns the diagnostics.
    pub fn parse_text(self, text: &str, layer: &mut Layer) -> Vec<ConfigDiagnostic> {
        let source = layer.source.clone();
        let mut diagnostics = ConfigDiagnostics::new(&source);
        match self {
            Self::Toml => toml_file::parse_config(text, layer, &mut diagnostics),
            Self::GitSafe => git_safe::parse_git_safe(text, layer, &mut diagnostics),
            Self::Patterns => damage_control::parse_patterns(text, layer, &mut diagnostics),
        }
        diagnostics.entries
    }

    /// Like [`Self::parse_text`], but leaves the custom rules of a large file in a cached [`RuleIndex`].
    pub fn parse_with_index(
        self,
        env: &Environment,
        text: &str,
        layer: &mut Layer,
    ) -> Vec<ConfigDiagnostic> {
        if text.len() < MIN_INDEXED_BYTES || self == Self::GitSafe {
            return self.parse_text(text, layer);
        }
        if let Some((index, remainder)) = RuleIndex::load_cached(env, &layer.source, text) {
            let diagnostics = self.parse_text(&remainder.text, layer);
            layer.upstream_default_count = remainder.upstream_default_count;
            layer.rule_index = Some(index);
            return diagnostics;
        }
        let diagnostics = self.parse_text(text, layer);
        // A file with diagnostics is not indexed, because their line numbers refer to the original text.
        let remainder_text = match self {
            _ if !diagnostics.is_empty() => None,
            Self::Patterns => Some(damage_control::render_path_lists(layer)),
            _ => toml_file::remove_custom_rules(text),
        };
        if let Some(remainder_text) = remainder_text {
            let remainder = Remainder {
                text: remainder_text,
                upstream_default_count: layer.upstream_default_count,
            };
            RuleIndex::write_cache(env, &layer.source, text, &layer.custom, &remainder);
        }
        diagnostics
    }
}

/// Reads the config file `path`. Returns `None` if it does not exist.
pub(super) fn read_config_file(path: &Path) -> Option<io::Result<String>> {
    match files::read_text(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            None
        }
        result => Some(result),
    }
}

/// Returns the diagnostic for a file that cannot be read, and stops its `layer` from relaxing settings.
pub(super) fn report_read_error(layer: &mut Layer, error: &io::Error) -> Vec<ConfigDiagnostic> {
    layer.override_scope = OverrideScope::Nowhere;
    let mut diagnostics = ConfigDiagnostics::new(&layer.source);
    diagnostics.add_error(None, format!("cannot be read: {error}"));
    diagnostics.entries
}
