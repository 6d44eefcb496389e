//! The agent of VS Code. It loads the hook files of Copilot CLI, and sends Claude Code's format.

use super::{
    claude::{
        protocol as claude,
        variant::{AFTER_TOOL_WITH_CONTEXT, ClaudeVariant},
    },
    copilot,
    protocol::HostDefinition,
    settings::layout::SettingsLayout,
};

const NAME: &str = "vscode";

pub(super) static DEFINITION: HostDefinition =
    HostDefinition { name: NAME, title: "VS Code", protocol: &PROTOCOL, settings: &LAYOUT };

static PROTOCOL: ClaudeVariant = ClaudeVariant {
    name: NAME,
    shell_tool: "run_in_terminal",
    is_sender: |payload| {
        ["timestamp", "tool_use_id"].iter().all(|key| payload.contains_key(key))
            && !payload.contains_key("permission_mode")
    },
    sample_fields: &[("timestamp", "1"), ("tool_use_id", "1")],
    before_tool: &claude::BEFORE_TOOL,
    after_tool: &AFTER_TOOL_WITH_CONTEXT,
    ..ClaudeVariant::DEFAULT
};

static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["code", "code-insiders"],
    managed_file: None,
    ..copilot::settings::LAYOUT
};
