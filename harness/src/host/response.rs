//! The effect of a hook's response, independent of the host that interpreted it.

use std::{fmt, sync::LazyLock};

use fancy_regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Matches an escaped lone surrogate, which JavaScript accepts and serde_json rejects. The group
/// `kept` matches complete pairs and escaped backslashes.
static LONE_SURROGATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?<kept>\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")
        .expect("the pattern is valid")
});

/// The effect of a response. When several handlers respond to one call, the greatest value wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// No effect: the host's own permissions decide.
    Pass,
    /// The call proceeds, with a message for the user or context for the model.
    Warn,
    /// The call proceeds without the host's permission prompt.
    Approve,
    /// The tool's input or output is replaced.
    Rewrite,
    /// The hook crashed, timed out or printed a response that the host rejects. It never counts as a stop.
    Error,
    /// The user decides.
    Ask,
    /// The call does not run.
    Deny,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HookResponse {
    pub(crate) outcome: Outcome,
    /// The text that the host passes to the user or the model, or the cause of an error.
    pub(crate) message: String,
    /// The tool input that replaces the original, in the host's argument names.
    pub(crate) updated_input: Option<Map<String, Value>>,
}

impl HookResponse {
    pub(crate) fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into(), updated_input: None }
    }

    pub(crate) fn pass() -> Self {
        Self::new(Outcome::Pass, "")
    }

    pub(crate) fn from_error(cause: impl Into<String>) -> Self {
        Self::new(Outcome::Error, cause)
    }

    pub(super) fn from_exit_code(code: i32) -> Self {
        Self::from_error(format!("exit {code}"))
    }

    /// Combines two responses: the greater outcome, both messages, and the later updated input.
    pub(crate) fn merge(self, other: Self) -> Self {
        let messages: Vec<_> =
            [self.message, other.message].into_iter().filter(|text| !text.is_empty()).collect();
        Self {
            outcome: self.outcome.max(other.outcome),
            message: messages.join("\n"),
            updated_input: other.updated_input.or(self.updated_input),
        }
    }

    /// Adds a warning for each non-empty string at one of the JSON `pointers` in `reply`.
    pub(super) fn with_warnings(self, reply: &Value, pointers: &[&str]) -> Self {
        let warnings = pointers
            .iter()
            .map(|pointer| get_string(reply, pointer))
            .filter(|text| !text.is_empty());
        warnings.fold(self, |response, text| response.merge(Self::new(Outcome::Warn, text)))
    }

    /// Adds a rewrite of the tool's input, if `input` is an object.
    pub(super) fn with_updated_input(self, input: &Value) -> Self {
        let Some(input) = input.as_object() else { return self };
        self.merge(Self { updated_input: Some(input.clone()), ..Self::new(Outcome::Rewrite, "") })
    }

    /// Adds a rewrite of the tool's output, unless `output` is null. Its strings become the message.
    pub(super) fn with_updated_output(self, output: &Value) -> Self {
        match output {
            Value::Null => self,
            Value::Array(items) => items.iter().fold(self, Self::with_updated_output),
            Value::Object(fields) => fields.values().fold(self, Self::with_updated_output),
            scalar => self.merge(Self::new(Outcome::Rewrite, scalar.as_str().unwrap_or_default())),
        }
    }

    /// Converts a denial to a warning if `event_name` is an event that a hook cannot block.
    pub(super) fn limit_to_event(self, event_name: &str) -> Self {
        const NON_BLOCKING_EVENTS: &[&str] = &[
            "SessionStart",
            "SessionEnd",
            "SubagentStart",
            "Notification",
            "Setup",
            "PreCompress",
            "PostCompact",
            "CwdChanged",
            "FileChanged",
            "InstructionsLoaded",
            "PermissionDenied",
            "StopFailure",
            "WorktreeRemove",
        ];
        if self.outcome == Outcome::Deny && NON_BLOCKING_EVENTS.contains(&event_name) {
            Self::new(Outcome::Warn, self.message)
        } else {
            self
        }
    }
}

/// Parses `stdout` as a JSON object. Returns null for plain text, and an error for text that only starts like an object.
pub(super) fn parse_json_reply(stdout: &str) -> Result<Value, HookResponse> {
    if !stdout.trim_start().starts_with('{') {
        return Ok(Value::Null);
    }
    serde_json::from_str(stdout)
        .or_else(|_| serde_json::from_str(&LONE_SURROGATE.replace_all(stdout, "$kept")))
        .map_err(|cause| HookResponse::from_error(format!("invalid JSON: {cause}")))
}

/// Returns the string at the JSON `pointer` in `reply`, or an empty string.
pub(super) fn get_string<'a>(reply: &'a Value, pointer: &str) -> &'a str {
    reply.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}
