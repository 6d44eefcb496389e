//! Kimi Code. Its hooks are an array of tables in the user's `config.toml`.

use serde_json::{Value, json};

use super::{
    claude::variant::{ClaudeVariant, has_client_type},
    protocol::HostDefinition,
    response::{JsonObject, Response, ResponseExtension, ResponseTemplate, ResponseTemplates},
    settings::{
        entry::{EventRole::*, HookCommand, HookEvent, TIMEOUT_SECONDS},
        format::HooksFormat,
        layout::{DirectoryVariable, SettingsLayout},
    },
};
use crate::model::request::Dialect;

const NAME: &str = "kimi";

pub(super) static DEFINITION: HostDefinition =
    HostDefinition { name: NAME, title: "Kimi Code", protocol: &PROTOCOL, settings: &LAYOUT };

static PROTOCOL: ClaudeVariant = ClaudeVariant {
    name: NAME,
    shell_tool: "Bash",
    is_sender: |payload| has_client_type(payload, CLIENT_TYPE),
    sample_fields: &[("client_type", CLIENT_TYPE)],
    output_keys: &["tool_output"],
    after_tool: &AFTER_TOOL,
    other_events: &NOTICE,
    ..ClaudeVariant::DEFAULT
};

static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["kimi"],
    user_directory: ".kimi-code",
    directory_variable: Some(DirectoryVariable::Directory("KIMI_CODE_HOME")),
    project_directory: ".kimi-code",
    has_project_hooks: false,
    hooks_file: "config.toml",
    hooks_format: HooksFormat::TomlTables,
    events: &[
        HookEvent::new("PreToolUse", BeforeTool),
        HookEvent::new("PostToolUse", AfterTool),
        HookEvent::new("PostToolUseFailure", AfterTool),
        HookEvent::new("SessionStart", Lifecycle),
        HookEvent::new("UserPromptSubmit", Lifecycle),
        HookEvent::new("Stop", Lifecycle),
        HookEvent::new("SessionEnd", Lifecycle),
    ],
    build_entry,
    ..SettingsLayout::DEFAULT
};

const CLIENT_TYPE: &str = "kimi_code_cli";

const MESSAGE: ResponseTemplate = ResponseTemplate::Json(&[r#"{"message":""#, "\"}\n"]);
const NOTICE: ResponseTemplates = ResponseTemplates {
    warn: MESSAGE,
    ask: Some(MESSAGE),
    deny: MESSAGE,
    ..ResponseTemplates::NOTICE
};

const AFTER_TOOL: ResponseTemplates = ResponseTemplates {
    extension: Some(ResponseExtension {
        can_replace_output: true,
        ..ResponseExtension::new(render_post_tool_response)
    }),
    ..NOTICE
};

fn render_post_tool_response(response: &Response) -> String {
    let specific_output = JsonObject::default()
        .with_json("updatedToolOutput", response.replacement.as_ref().map(|it| it.as_json()))
        .with_string("appendToolOutput", response.agent_notice.as_deref());
    JsonObject::default()
        .with_string("message", response.get_user_message())
        .with_json("hookSpecificOutput", Some(&specific_output.to_json()))
        .to_json()
}

fn build_entry(event: &HookEvent, program: &str) -> Value {
    let command = HookCommand::new(program).format_line(Dialect::Posix);
    json!({"event": event.name, "command": command, "timeout": TIMEOUT_SECONDS})
}
