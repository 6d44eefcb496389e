//! GitHub Copilot CLI's settings files and hook entries.

use serde_json::{Value, json};

use crate::{
    host::settings::{
        entry::{self, EventRole::*, HookCommand, HookEvent},
        layout::{DirectoryVariable, SettingsLayout, SystemPath},
        switches::{DisablingValue, Switch},
    },
    model::request::Dialect,
};

pub(in crate::host) const LAYOUT: SettingsLayout = SettingsLayout {
    // A program named `copilot` is no evidence, because an AWS tool has the same name.
    programs: &[],
    user_directory: ".copilot",
    directory_variable: Some(DirectoryVariable::Directory("COPILOT_HOME")),
    project_directory: ".github",
    hooks_file: "hooks/hookrail.json",
    managed_file: Some(SystemPath {
        linux: "/etc/github-copilot/policy.d/hookrail.json",
        macos: "/etc/github-copilot/policy.d/hookrail.json",
        windows: r"C:\ProgramData\GitHub\Copilot\policy.d\hookrail.json",
    }),
    other_files: &["config.json", "settings.json"],
    hook_directories: &[".github/hooks", ".copilot/hooks", ".github/copilot"],
    allows_comments: true,
    required_version: Some(1),
    events: &[
        HookEvent::new("preToolUse", BeforeTool),
        HookEvent::new("postToolUse", AfterTool),
        HookEvent::new("postToolUseFailure", AfterTool),
        HookEvent::new("sessionStart", Lifecycle),
        HookEvent::new("userPromptSubmitted", Lifecycle),
        HookEvent::new("agentStop", Lifecycle),
        HookEvent::new("sessionEnd", Lifecycle),
    ],
    build_entry,
    switches: &[Switch {
        spares_managed_hooks: true,
        ..Switch::new("/disableAllHooks", DisablingValue::Bool(true))
    }],
    agent_variables: &["COPILOT_CLI"],
    ..SettingsLayout::DEFAULT
};

fn build_entry(_: &HookEvent, program: &str) -> Value {
    json!({
        "type": "command",
        "bash": HookCommand::new(program).format_line(Dialect::Posix),
        "powershell": HookCommand::new(program).format_line(Dialect::PowerShell),
        "timeoutSec": entry::TIMEOUT_SECONDS,
    })
}
