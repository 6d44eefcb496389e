//! Diagnostics for config files, with suggestions for misspelled names.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use crate::support::sanitize;

/// Maximum number of diagnostics reported for one file.
const MAX_DIAGNOSTICS_PER_FILE: usize = 10;

/// An error in a config file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigDiagnostic {
    /// Path of the file.
    pub file: PathBuf,
    /// One-based line number, or `None` if the error concerns the whole file.
    pub line: Option<usize>,
    /// Error message.
    pub cause: String,
    /// Whether only one entry is ignored. After any other error, the whole file stops relaxing settings.
    pub is_warning: bool,
}

impl fmt::Display for ConfigDiagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&sanitize::escape_control_characters(&self.file.to_string_lossy()))?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", sanitize::escape_control_characters(&self.cause))
    }
}

/// Collects the diagnostics of one file.
pub(super) struct ConfigDiagnostics<'a> {
    file: &'a Path,
    pub entries: Vec<ConfigDiagnostic>,
}

impl<'a> ConfigDiagnostics<'a> {
    pub fn new(file: &'a Path) -> Self {
        Self { file, entries: Vec::new() }
    }

    /// Returns `true` if further diagnostics would be dropped, so callers can skip computing them.
    pub fn is_full(&self) -> bool {
        self.entries.len() >= MAX_DIAGNOSTICS_PER_FILE
    }

    /// Returns `true` if a further warning would be kept. The last slot is reserved for an error.
    pub fn accepts_warning(&self) -> bool {
        self.entries.len() + 1 < MAX_DIAGNOSTICS_PER_FILE
    }

    /// Adds a diagnostic for one ignored entry.
    pub fn add_warning(&mut self, line: usize, cause: String) {
        if self.accepts_warning() {
            self.entries.push(ConfigDiagnostic {
                file: self.file.to_owned(),
                line: Some(line),
                cause,
                is_warning: true,
            });
        }
    }

    pub fn add_error(&mut self, line: Option<usize>, cause: impl Into<String>) {
        if !self.is_full() {
            self.entries.push(ConfigDiagnostic {
                file: self.file.to_owned(),
                line,
                cause: cause.into(),
                is_warning: false,
            });
        }
    }
}

/// Formats an error that `name` is not a valid `kind`, suggesting the most similar of `valid`.
pub(crate) fn format_unknown_name<'a>(
    kind: &str,
    name: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> String {
    let name = sanitize::format_excerpt(name);
    let lower = name.to_lowercase();
    let similarity = |valid: &str| {
        let valid = valid.to_lowercase();
        strsim::normalized_damerau_levenshtein(&lower, &valid)
            + strsim::sorensen_dice(&lower, &valid)
    };
    match valid.into_iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) => format!("unknown {kind} `{name}`; the nearest valid one is `{nearest}`"),
        None => format!("unknown {kind} `{name}`"),
    }
}
