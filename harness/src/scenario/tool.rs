//! A tool call, in Claude Code's tool and argument names.

use std::fmt;

use serde_json::{Map, Value};

/// A tool call. Each host's protocol translates it to that host's names.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    /// The tool's name, such as `Bash`, `Write` or `mcp__SERVER__TOOL`.
    pub name: String,
    /// The tool's arguments.
    pub input: Map<String, Value>,
}

/// The tool calls that the harness can execute.
pub(crate) enum ToolOperation<'a> {
    Command(&'a str),
    PowerShell(&'a str),
    Read(&'a str),
    Write { path: &'a str, content: &'a str },
    Edit { path: &'a str, old: &'a str, new: &'a str, replace_all: bool },
}

impl ToolOperation<'_> {
    /// Returns `content` after an `Edit` call.
    pub(crate) fn apply_edit(content: &str, old: &str, new: &str, replace_all: bool) -> String {
        content.replacen(old, new, if replace_all { usize::MAX } else { 1 })
    }
}

impl Tool {
    /// Creates a `Bash` call.
    pub fn from_command(command: &str) -> Self {
        Self { name: "Bash".into(), input: Map::from_iter([("command".into(), command.into())]) }
    }

    /// Returns the argument `key` if it is a string.
    pub fn get_string(&self, key: &str) -> Option<&str> {
        self.input.get(key)?.as_str()
    }

    /// Returns the command if this tool runs one in bash.
    pub fn get_command(&self) -> Option<&str> {
        self.get_string("command").filter(|_| matches!(self.name.as_str(), "Bash" | "Monitor"))
    }

    /// Returns the server and tool names if this is an MCP call.
    pub fn split_mcp_name(&self) -> Option<(&str, &str)> {
        self.name.strip_prefix("mcp__")?.split_once("__")
    }

    /// Returns whether the harness can execute this call.
    pub fn is_executable(&self) -> bool {
        self.to_operation().is_some()
    }

    pub(crate) fn to_operation(&self) -> Option<ToolOperation<'_>> {
        let path = self.get_string("file_path");
        Some(match self.name.as_str() {
            "Read" => ToolOperation::Read(path?),
            "Write" => ToolOperation::Write { path: path?, content: self.get_string("content")? },
            "Edit" => ToolOperation::Edit {
                path: path?,
                old: self.get_string("old_string")?,
                new: self.get_string("new_string")?,
                replace_all: self.input.get("replace_all").is_some_and(|value| value == true),
            },
            "PowerShell" => ToolOperation::PowerShell(self.get_string("command")?),
            _ => ToolOperation::Command(self.get_command()?),
        })
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get_command() {
            Some(command) => f.write_str(command),
            None => write!(f, "{} {}", self.name, Value::Object(self.input.clone())),
        }
    }
}
