//! The assertions that a scenario makes about a response.

use std::{collections::BTreeMap, fmt};

use serde::Deserialize;
use serde_json::Value;

/// The outcome that a call should have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExpectedOutcome {
    /// The response has no effect.
    Pass,
    /// The call is denied.
    Deny,
    /// The user is asked.
    Ask,
    /// Either `Deny` or `Ask`.
    Stop,
    /// The call proceeds, with a message for the user or context for the model.
    Warn,
    /// The call proceeds without the host's permission prompt.
    Approve,
    /// The tool's input or output is replaced.
    Rewrite,
    /// The hook crashes, times out or prints a response that the host rejects.
    Error,
    /// Every outcome except `Error`.
    Any,
}

impl ExpectedOutcome {
    /// Returns whether the call must be denied or put to the user.
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Deny | Self::Ask | Self::Stop)
    }
}

impl fmt::Display for ExpectedOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Assertions about a program's output. In every pattern, `[..]` matches any substring.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExpectedOutput {
    /// The exit code.
    pub exit: Option<i32>,
    /// The id of a rule that the message names.
    pub rule: Option<String>,
    /// Patterns in the message that the host passes on.
    pub message: Vec<String>,
    /// Patterns that occur nowhere in the output.
    pub absent: Vec<String>,
    /// Patterns in standard output. An empty list requires empty output.
    pub stdout: Option<Vec<String>>,
    /// Patterns in standard error. An empty list requires empty output.
    pub stderr: Option<Vec<String>>,
    /// Values in the JSON on standard output, by JSON pointer.
    pub json: BTreeMap<String, Value>,
}
