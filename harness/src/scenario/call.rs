//! A step in which the host calls the hook.

use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    event::Event,
    expectation::{ExpectedOutcome, ExpectedOutput},
    tool::Tool,
};

/// A call to the hook, with the assertions about its response.
#[derive(Clone, Debug)]
pub struct CallStep {
    /// What the host sends to the hook.
    pub call: Call,
    /// The event whose response the assertions describe. For a tool call the default is `PreToolUse`.
    pub event: Event,
    /// The text of the user's prompt.
    pub prompt: Option<String>,
    /// Top-level payload fields that replace or extend the generated ones.
    pub fields: Map<String, Value>,
    /// The tool's result. If it is given, the tool is not executed.
    pub response: Option<Value>,
    /// The content of the session's transcript file from this call on.
    pub transcript: Option<Transcript>,
    /// The name of the session, if it is not the case's main session.
    pub session: Option<String>,
    /// The name of the subagent that makes the call.
    pub agent: Option<String>,
    /// The expected outcome. `None` requires only that the call proceeds.
    pub expect: Option<ExpectedOutcome>,
    /// Whether a handler must be invoked, or must not be.
    pub fires: Option<bool>,
    /// Assertions about the output.
    pub expected_output: ExpectedOutput,
    /// A command that must pass in the same state.
    pub safer: Option<String>,
    /// Whether the tool is executed if the hook lets it proceed.
    pub run: bool,
}

impl CallStep {
    /// Creates a step for `call` without assertions.
    pub fn new(call: Call) -> Self {
        Self {
            event: if let Call::Event(event) = call { event } else { Event::PreToolUse },
            call,
            prompt: None,
            fields: Map::new(),
            response: None,
            transcript: None,
            session: None,
            agent: None,
            expect: None,
            fires: None,
            expected_output: ExpectedOutput::default(),
            safer: None,
            run: false,
        }
    }

    /// Returns the expected outcome, which defaults to `Pass`.
    pub fn expected_outcome(&self) -> ExpectedOutcome {
        self.expect.unwrap_or(ExpectedOutcome::Pass)
    }
}

/// What the host sends to the hook.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    /// An event for a tool call.
    Tool(Tool),
    /// Raw standard input.
    Payload(Vec<u8>),
    /// An event without a tool call.
    Event(Event),
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(tool) => tool.fmt(f),
            Self::Payload(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
            Self::Event(event) => write!(f, "event {event}"),
        }
    }
}

/// The content of a transcript file.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "the file's text, or a list of { user = TEXT }, { assistant = TEXT } and { command = TEXT }"
)]
pub enum Transcript {
    /// The file's exact text.
    Text(String),
    /// Entries that are written in Claude Code's JSON Lines format.
    Entries(Vec<TranscriptEntry>),
}

/// One message of a transcript.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TranscriptEntry {
    /// A prompt.
    User(String),
    /// A message from the model.
    Assistant(String),
    /// A successful `Bash` call.
    Command(String),
}
