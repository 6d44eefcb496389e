//! The list of supported hosts.

use std::path::Path;

use super::{
    claude, codex, copilot, cursor, droid, gemini, kimi, opencode, pi,
    protocol::{HostDefinition, Protocol},
    qwen,
    settings::layout::SettingsLayout,
    vscode,
};

/// A coding agent that calls hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    /// Claude Code
    #[value(name = "claude-code", alias = "claude")]
    Claude,
    /// Codex CLI
    Codex,
    /// Gemini CLI
    Gemini,
    /// Cursor
    Cursor,
    /// GitHub Copilot CLI
    Copilot,
    /// Qwen Code
    Qwen,
    /// Factory Droid
    Droid,
    /// Kimi Code
    Kimi,
    /// OpenCode
    #[value(name = "opencode")]
    OpenCode,
    /// pi
    Pi,
    /// VS Code
    #[value(name = "vscode")]
    VsCode,
}

impl Host {
    /// Every host, in display order.
    pub const ALL: [Self; 11] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Cursor,
        Self::Copilot,
        Self::Qwen,
        Self::Droid,
        Self::Kimi,
        Self::OpenCode,
        Self::Pi,
        Self::VsCode,
    ];

    /// The order in which hosts are tested against a payload. Several hosts extend Claude Code's format, so Claude
    /// Code is the fallback.
    pub(super) const DETECTION_ORDER: [Self; 10] = [
        Self::Cursor,
        Self::Kimi,
        Self::OpenCode,
        Self::Pi,
        Self::Gemini,
        Self::Qwen,
        Self::Droid,
        Self::VsCode,
        Self::Copilot,
        Self::Codex,
    ];

    fn get_definition(self) -> &'static HostDefinition {
        match self {
            Self::Claude => &claude::DEFINITION,
            Self::Codex => &codex::DEFINITION,
            Self::Gemini => &gemini::DEFINITION,
            Self::Cursor => &cursor::DEFINITION,
            Self::Copilot => &copilot::DEFINITION,
            Self::Qwen => &qwen::DEFINITION,
            Self::Droid => &droid::DEFINITION,
            Self::Kimi => &kimi::DEFINITION,
            Self::OpenCode => &opencode::DEFINITION,
            Self::Pi => &pi::DEFINITION,
            Self::VsCode => &vscode::DEFINITION,
        }
    }

    /// Returns the name used by `--host` and in the log.
    pub fn name(self) -> &'static str {
        self.get_definition().name
    }

    /// Returns the product name.
    pub fn title(self) -> &'static str {
        self.get_definition().title
    }

    pub(super) fn protocol(self) -> &'static dyn Protocol {
        self.get_definition().protocol
    }

    /// Returns the description of the host's settings files.
    pub(crate) fn settings(self) -> &'static SettingsLayout {
        self.get_definition().settings
    }

    /// Returns the payload that this host would send before it runs `command` in `cwd`.
    pub fn build_shell_payload(self, cwd: &Path, command: &str) -> String {
        self.protocol().build_shell_payload(&cwd.to_string_lossy(), command).to_string()
    }
}
