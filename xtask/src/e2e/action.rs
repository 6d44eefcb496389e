//! The tool calls that a check makes the mock model request.

use serde_json::Value;

/// One tool call of the model. Paths are relative to the project.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    Shell(&'a str),
    Read(&'a str),
    /// Replaces one whole line.
    Edit {
        path: &'a str,
        old: &'a str,
        new: &'a str,
    },
    /// Prints the lines that match `pattern` under `directory`, with the client's search tool.
    Search {
        pattern: &'a str,
        directory: &'a str,
    },
    /// Calls a tool by the client's own name for it.
    Tool {
        name: &'a str,
        input: &'a Value,
    },
}
