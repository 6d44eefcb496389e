//! Gemini CLI's settings files and hook entries.

use serde_json::{Value, json};

use crate::{
    host::settings::{
        entry::{self, EventRole::*, HookCommand, HookEvent},
        layout::{DirectoryVariable, SettingsLayout, SystemPath},
        program::PROGRAM_NAME,
        switches::{DisablingValue, Switch},
    },
    model::request::Dialect,
};

pub(super) static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["gemini"],
    user_directory: ".gemini",
    directory_variable: Some(DirectoryVariable::Home("GEMINI_CLI_HOME")),
    project_directory: ".gemini",
    managed_file: Some(SystemPath {
        linux: "/etc/gemini-cli/settings.json",
        macos: "/Library/Application Support/GeminiCli/settings.json",
        windows: r"C:\ProgramData\gemini-cli\settings.json",
    }),
    allows_comments: true,
    events: &[
        HookEvent::new("BeforeTool", BeforeTool).with_matcher("*"),
        HookEvent::new("AfterTool", AfterTool).with_matcher("*"),
        HookEvent::new("SessionStart", Lifecycle),
        HookEvent::new("BeforeAgent", Lifecycle),
        HookEvent::new("AfterAgent", Lifecycle),
        HookEvent::new("SessionEnd", Lifecycle),
    ],
    build_entry,
    switches: &[
        Switch::new("/hooksConfig/enabled", DisablingValue::Bool(false)),
        Switch::new("/hooksConfig/disabled", DisablingValue::ListWithGuard),
        // Earlier releases of the client use these keys.
        Switch::new("/hooks/enabled", DisablingValue::Bool(false)),
        Switch::new("/hooks/disabled", DisablingValue::ListWithGuard),
        Switch::new("/tools/enableHooks", DisablingValue::Bool(false)),
    ],
    agent_variables: &["GEMINI_CLI"],
    ..SettingsLayout::DEFAULT
};

fn build_entry(event: &HookEvent, program: &str) -> Value {
    event.build_group(json!({
        "name": PROGRAM_NAME,
        "type": "command",
        "command": HookCommand::new(program).format_line(Dialect::SYSTEM),
        "timeout": entry::TIMEOUT_SECONDS * 1000,
    }))
}
