//! The inputs and results of `doctor`'s checks.

use std::path::Path;

use crate::{
    host::settings::program::Program,
    support::{environment::Environment, sanitize},
};

/// Severity of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The check passed.
    Ok,
    /// The guard works, with a caveat.
    Note,
    /// The guard is fully or partly disabled.
    Error,
}

/// The result of one check.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Severity.
    pub level: Level,
    /// Description of the result.
    pub text: String,
    /// Suggested fix.
    pub remedy: Option<String>,
}

impl Finding {
    pub fn from_success(text: impl Into<String>) -> Self {
        Self { level: Level::Ok, text: text.into(), remedy: None }
    }

    pub fn from_note(text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { level: Level::Note, text: text.into(), remedy: Some(remedy.into()) }
    }

    pub fn from_error(text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { level: Level::Error, ..Self::from_note(text, remedy) }
    }
}

/// Inputs shared by all checks.
pub struct DoctorContext<'a> {
    pub env: &'a Environment,
    pub program: Program,
    pub project: &'a Path,
}

impl DoctorContext<'_> {
    pub fn format_path(&self, path: &Path) -> String {
        sanitize::format_path(self.env, path)
    }
}
