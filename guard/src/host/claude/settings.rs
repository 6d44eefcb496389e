//! Claude Code's settings files and hook entries.

use serde_json::{Value, json};

use super::validation;
use crate::{
    host::settings::{
        entry::{EventRole::*, HookCommand, HookEvent},
        layout::{DirectoryVariable, SettingsLayout, SystemPath},
        scope::Scope,
        switches::{DisablingValue, Switch},
    },
    model::request::Dialect,
};

pub(super) static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["claude"],
    user_directory: ".claude",
    directory_variable: Some(DirectoryVariable::Directory("CLAUDE_CONFIG_DIR")),
    project_directory: ".claude",
    local_file: Some("settings.local.json"),
    managed_file: Some(SystemPath {
        linux: "/etc/claude-code/managed-settings.json",
        macos: "/Library/Application Support/ClaudeCode/managed-settings.json",
        windows: r"C:\Program Files\ClaudeCode\managed-settings.json",
    }),
    other_files: &["plugins/installed_plugins.json"],
    hook_directories: &["managed-settings.d"],
    events: &[
        HookEvent::new("PreToolUse", BeforeTool).with_matcher("*"),
        HookEvent::new("PreSkillShellCommand", BeforeTool),
        HookEvent::new("PostToolUse", AfterTool).with_matcher("*"),
        HookEvent::new("PostToolUseFailure", AfterTool).with_matcher("*"),
        HookEvent::new("PostToolBatch", AfterTool),
        HookEvent::new("SessionStart", Lifecycle),
        HookEvent::new("UserPromptSubmit", Lifecycle),
        HookEvent::new("Stop", Lifecycle),
        HookEvent::new("SessionEnd", Lifecycle),
        HookEvent::new("ConfigChange", Lifecycle),
    ],
    build_entry,
    fail_closed_key: Some("onFailure"),
    switches: &[
        Switch {
            spares_managed_hooks: true,
            ..Switch::new("/disableAllHooks", DisablingValue::Bool(true))
        },
        Switch {
            is_managed_only: true,
            ..Switch::new("/allowManagedHooksOnly", DisablingValue::Bool(true))
        },
    ],
    disabling_variables: &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"],
    agent_variables: &["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "AI_AGENT"],
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    find_settings_error: Some(validation::find_settings_error),
    get_trust_instructions: |scope| {
        (scope == Scope::Project).then_some(
            "Claude Code reads this file only when started in this exact directory, and only after you trust the directory.",
        )
    },
    ..SettingsLayout::DEFAULT
};

fn build_entry(event: &HookEvent, program: &str) -> Value {
    // With `args`, no shell is started. Older clients ignore `args` and pass `command` to a shell unquoted.
    event.build_fail_closed_group(match HookCommand::new(program).is_plain_path() {
        true => json!({"type": "command", "command": program, "args": ["hook"]}),
        false => {
            json!({"type": "command", "command": HookCommand::new(program).format_line(Dialect::Posix)})
        }
    })
}
