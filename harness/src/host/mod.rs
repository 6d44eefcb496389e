//! Simulates the coding agent: builds the payload that a host would send, and interprets a hook's
//! response as that host would. There is one file for each host. No process is started here.

mod call;
mod claude;
mod claude_results;
mod codex;
mod copilot;
mod cursor;
mod dialect;
mod droid;
mod gemini;
mod kimi;
mod opencode;
mod pi;
mod protocol;
mod qwen;
mod response;
mod tool_table;
mod transcript;
mod vscode;

use std::{fmt, str::FromStr};

pub(crate) use call::{Context, HookCall, ToolResult};
pub(crate) use protocol::Protocol;
pub(crate) use response::HookResponse;
pub use response::Outcome;
use serde::{Deserialize, Serialize};
pub(crate) use transcript::{format_tool_lines, format_transcript};

/// A coding agent that calls hooks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    /// Claude Code.
    #[default]
    Claude,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// Cursor.
    Cursor,
    /// GitHub Copilot CLI.
    Copilot,
    /// OpenCode.
    OpenCode,
    /// Qwen Code.
    Qwen,
    /// Factory Droid.
    Droid,
    /// Kimi Code.
    Kimi,
    /// The pi coding agent.
    Pi,
    /// The agent of Visual Studio Code.
    VsCode,
}

impl Host {
    /// Every host.
    pub const ALL: [Self; 11] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Cursor,
        Self::Copilot,
        Self::OpenCode,
        Self::Qwen,
        Self::Droid,
        Self::Kimi,
        Self::Pi,
        Self::VsCode,
    ];

    pub(crate) fn get_protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Cursor => &cursor::Cursor,
            Self::Copilot => &copilot::Copilot,
            Self::OpenCode => &opencode::OPENCODE,
            Self::Qwen => &qwen::QWEN,
            Self::Droid => &droid::DROID,
            Self::Kimi => &kimi::KIMI,
            Self::Pi => &pi::PI,
            Self::VsCode => &vscode::VSCODE,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Host {
    type Err = String;

    /// Accepts a host's name in any letter case, with or without the suffix `-code`.
    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.trim_end_matches("-code");
        let host = Self::ALL.into_iter().find(|host| host.to_string().eq_ignore_ascii_case(name));
        host.ok_or_else(|| {
            format!("the hosts are {}", Self::ALL.map(|host| host.to_string()).join(", "))
        })
    }
}

#[cfg(test)]
mod tests;
