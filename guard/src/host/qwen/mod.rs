//! Qwen Code.

use serde_json::{Value, json};

use super::{
    claude::{
        protocol as claude,
        variant::{ClaudeVariant, has_transcript_in},
    },
    protocol::HostDefinition,
    response::{JsonObject, ResponseExtension, ResponseTemplates},
    settings::{
        entry::{EventRole::*, HookCommand, HookEvent},
        layout::{DirectoryVariable, SettingsLayout, SystemPath},
        program::PROGRAM_NAME,
        switches::{DisablingValue, Switch},
    },
};
use crate::model::request::Dialect;

const NAME: &str = "qwen";

pub(super) static DEFINITION: HostDefinition =
    HostDefinition { name: NAME, title: "Qwen Code", protocol: &PROTOCOL, settings: &LAYOUT };

static PROTOCOL: ClaudeVariant = ClaudeVariant {
    name: NAME,
    shell_tool: "run_shell_command",
    is_sender: |payload| {
        has_transcript_in(payload, ".qwen")
            || payload.contains_key("tool_call_id") && payload.contains_key("tool_use_id")
    },
    sample_fields: &[("tool_call_id", "1"), ("tool_use_id", "1")],
    output_keys: &["tool_response", "llmContent"],
    before_tool: &claude::BEFORE_TOOL,
    after_tool: &AFTER_TOOL,
    after_failure: &AFTER_FAILURE,
    ..ClaudeVariant::DEFAULT
};

static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["qwen"],
    user_directory: ".qwen",
    directory_variable: Some(DirectoryVariable::Directory("QWEN_HOME")),
    project_directory: ".qwen",
    managed_file: Some(SystemPath {
        linux: "/etc/qwen-code/settings.json",
        macos: "/Library/Application Support/QwenCode/settings.json",
        windows: r"C:\ProgramData\qwen-code\settings.json",
    }),
    allows_comments: true,
    events: &[
        HookEvent::new("PreToolUse", BeforeTool).with_matcher("*"),
        HookEvent::new("PostToolUse", AfterTool).with_matcher("*"),
        HookEvent::new("PostToolUseFailure", AfterTool).with_matcher("*"),
        HookEvent::new("SessionStart", Lifecycle),
        HookEvent::new("UserPromptSubmit", Lifecycle),
        HookEvent::new("Stop", Lifecycle),
        HookEvent::new("SessionEnd", Lifecycle),
    ],
    build_entry,
    fail_closed_key: Some("onFailure"),
    switches: &[
        Switch::new("/disableAllHooks", DisablingValue::Bool(true)),
        Switch::new("/hooks/disabled", DisablingValue::ListWithGuard),
    ],
    agent_variables: &["QWEN_CODE"],
    ..SettingsLayout::DEFAULT
};

const AFTER_TOOL: ResponseTemplates = ResponseTemplates::with_extension(ResponseExtension {
    can_replace_output: true,
    ..ResponseExtension::new(|response| {
        let output = response.replacement.as_ref().map(|output| {
            JsonObject::default().with_json("llmContent", Some(output.as_json())).to_json()
        });
        claude::build_context_response("PostToolUse", response, output.as_deref()).to_json()
    })
});

/// The output of a failed call cannot be replaced, but the turn can end before it is sent.
const AFTER_FAILURE: ResponseTemplates = ResponseTemplates::with_extension(ResponseExtension {
    can_end_turn: true,
    ..ResponseExtension::new(|response| {
        let reason = response.stop_reason.as_deref();
        claude::build_context_response("PostToolUseFailure", response, None)
            .with_json("continue", reason.and(Some("false")))
            .with_string("stopReason", reason)
            .to_json()
    })
});

fn build_entry(event: &HookEvent, program: &str) -> Value {
    let command = HookCommand::new(program).with_host(NAME).format_line(Dialect::SYSTEM);
    event.build_fail_closed_group(
        json!({"name": PROGRAM_NAME, "type": "command", "command": command}),
    )
}
