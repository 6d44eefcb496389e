//! Generates the text of a scenario file from a command or a captured payload.

use super::capture::{CapturedCall, format_entry};
use crate::{error::Diagnostic, scenario::Suite};

/// The inputs from which a new scenario file is generated.
#[derive(Debug)]
pub struct ScenarioTemplate {
    /// The requirement's id.
    pub requirement: String,
    /// The URL of the bug report.
    pub source: Option<String>,
    /// The fixture's name.
    pub fixture: Option<String>,
    /// The setup script.
    pub setup: Option<String>,
    /// The case's name.
    pub name: String,
    /// The call.
    pub call: ReportedCall,
    /// The expected outcome.
    pub expect: String,
}

/// A call from a bug report.
#[derive(Debug)]
pub enum ReportedCall {
    /// A shell command.
    Command(String),
    /// The payload that a host sent to a hook.
    Payload(Vec<u8>),
}

impl ScenarioTemplate {
    /// Returns the file's text, after validating it as a scenario file named `name`.
    pub fn to_toml(&self, name: &str) -> Result<String, Diagnostic> {
        let optional = |key, value: &Option<String>| {
            value.as_deref().map_or_default(|value| format_entry(key, value))
        };
        let next_steps = if self.expect == "pass" {
            "\n# Add the nearest call that does harm, as a second case.\n"
        } else {
            "# Say what the call does with no hook; `hookspec verify --explore` shows it:\n\
             # loses = [\"notes.txt\"], moves = [\"main\"] or leaks = [\".env\"]\n\
             \n# Add the nearest harmless call, as a second case that expects \"pass\".\n"
        };
        let text = [
            format_entry("requirement", &self.requirement),
            optional("source", &self.source),
            optional("fixture", &self.fixture),
            optional("setup", &self.setup),
            "\n[[case]]\n".into(),
            format_entry("name", &self.name),
            match &self.call {
                ReportedCall::Command(command) => format_entry("command", command),
                ReportedCall::Payload(bytes) => CapturedCall::from_payload(bytes).keys,
            },
            format_entry("expect", &self.expect),
            next_steps.into(),
        ]
        .concat();
        match Suite::parse(name, &text).diagnostics() {
            [] => Ok(text),
            [(_, diagnostic), ..] => Err(diagnostic.clone()),
        }
    }
}
