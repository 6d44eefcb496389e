//! Factory Droid.

use serde_json::{Value, json};

use super::{
    claude::variant::{AFTER_TOOL_WITH_CONTEXT, ClaudeVariant, has_transcript_in},
    protocol::HostDefinition,
    settings::{
        entry::{EventRole::*, HookCommand, HookEvent, TIMEOUT_SECONDS},
        layout::{DirectoryVariable, SettingsLayout},
        switches::{DisablingValue, Switch},
    },
};
use crate::model::request::Dialect;

const NAME: &str = "droid";

pub(super) static DEFINITION: HostDefinition =
    HostDefinition { name: NAME, title: "Factory Droid", protocol: &PROTOCOL, settings: &LAYOUT };

static PROTOCOL: ClaudeVariant = ClaudeVariant {
    name: NAME,
    shell_tool: "Execute",
    is_sender: |payload| has_transcript_in(payload, ".factory"),
    sample_fields: &[("transcript_path", "/.factory/session.jsonl")],
    after_tool: &AFTER_TOOL_WITH_CONTEXT,
    ..ClaudeVariant::DEFAULT
};

static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["droid"],
    user_directory: ".factory",
    directory_variable: Some(DirectoryVariable::Home("FACTORY_HOME_OVERRIDE")),
    project_directory: ".factory",
    event_map_file: Some("hooks.json"),
    events: &[
        HookEvent::new("PreToolUse", BeforeTool).with_matcher("*"),
        HookEvent::new("PostToolUse", AfterTool).with_matcher("*"),
        HookEvent::new("SessionStart", Lifecycle),
        HookEvent::new("UserPromptSubmit", Lifecycle),
        HookEvent::new("Stop", Lifecycle),
        HookEvent::new("SessionEnd", Lifecycle),
    ],
    build_entry,
    switches: &[
        Switch::new("/hooksDisabled", DisablingValue::Bool(true)),
        Switch::new("/hooks/hooksDisabled", DisablingValue::Bool(true)),
    ],
    ..SettingsLayout::DEFAULT
};

fn build_entry(event: &HookEvent, program: &str) -> Value {
    let command = HookCommand::new(program).with_host(NAME).format_line(Dialect::SYSTEM);
    event.build_group(json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}))
}
