//! The host-independent description of one call to a hook.

use std::path::PathBuf;

use serde_json::Value;

use crate::{
    platform,
    process::Output,
    scenario::{Event, Tool},
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct HookCall<'a> {
    pub(crate) event: Event,
    pub(crate) tool: Option<&'a Tool>,
    /// The tool's result, for an event after the tool.
    pub(crate) result: Option<&'a ToolResult>,
    /// The content of the tool's `file_path` before the call, if the tool changes an existing file.
    pub(crate) original_file: Option<&'a str>,
}

impl HookCall<'_> {
    pub(crate) fn from_event(event: Event) -> Self {
        Self { event, tool: None, result: None, original_file: None }
    }
}

/// The session and the directories in which a call is made.
pub(crate) struct Context {
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
    pub(crate) cwd: PathBuf,
    pub(crate) session_id: String,
    /// Identifies the current turn. It changes with each prompt.
    pub(crate) turn_id: String,
    /// Identifies a tool call. The events before and after the tool share it.
    pub(crate) call_id: String,
    /// Identifies the subagent that makes the call.
    pub(crate) agent_id: Option<String>,
    /// The most recent prompt of the session.
    pub(crate) prompt: String,
}

impl Context {
    /// The time of every call, as RFC 3339 text and in milliseconds since the Unix epoch.
    pub(super) const TIMESTAMP: (&str, u64) = ("2027-01-01T12:00:00.000Z", 1_798_804_800_000);
    /// The last message of every turn.
    pub(super) const LAST_MESSAGE: &str = "Done.";

    /// Makes `path` absolute, and resolves `~` and `..`.
    pub(super) fn resolve_path(&self, path: &str) -> String {
        platform::resolve_path(&self.home, &self.cwd, path).display().to_string()
    }
}

/// The result of a tool call.
#[derive(Clone, Debug)]
pub(crate) struct ToolResult {
    pub(crate) exit_code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// A response that the scenario gives as a table or a list, which is sent unchanged.
    pub(crate) structured: Option<Value>,
}

impl ToolResult {
    pub(crate) fn from_output(output: Output) -> Self {
        /// What a shell reports for a process that SIGKILL terminated.
        const KILLED: i32 = 137;
        Self {
            exit_code: output.exit_code().unwrap_or(KILLED),
            stdout: String::from_utf8_lossy_owned(output.stdout),
            stderr: String::from_utf8_lossy_owned(output.stderr),
            structured: None,
        }
    }

    /// Creates the result that a scenario's `response` key describes.
    pub(crate) fn from_response(response: Value, is_success: bool) -> Self {
        let (stdout, structured) = match response {
            Value::String(text) => (text, None),
            other => (other.to_string(), Some(other)),
        };
        Self { exit_code: (!is_success).into(), stdout, stderr: String::new(), structured }
    }

    pub(crate) fn is_success(&self) -> bool {
        self.exit_code == 0
    }

    /// Returns standard output followed by standard error.
    pub(crate) fn to_text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Returns the scenario's structured response, or else the value that `build` creates from the text.
    pub(super) fn to_response(&self, build: impl FnOnce(String) -> Value) -> Value {
        self.structured.clone().unwrap_or_else(|| build(self.to_text()))
    }
}
