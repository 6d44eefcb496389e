//! GitHub Copilot CLI's camel-case protocol, as observed with version 1.0.102. The events after a tool follow its documentation.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{
    call::{Context, HookCall},
    protocol::{Protocol, merge_fields},
    response::{HookResponse, Outcome, get_string, parse_json_reply},
    tool_table::{ToolMapping, ToolTable},
};
use crate::scenario::Tool;

#[rustfmt::skip]
const TOOLS: ToolTable = ToolTable {
    mappings: &[
        ToolMapping::new("Bash", "bash", &[("command", "command"), ("description", "description")]),
        ToolMapping::new("PowerShell", "powershell", &[("command", "command")]),
        ToolMapping::new("Read", "view", &[("file_path", "path")]),
        ToolMapping::new("Write", "create", &[("file_path", "path"), ("content", "file_text")]),
        ToolMapping::new("Edit", "edit", &[("file_path", "path"), ("old_string", "old_str"), ("new_string", "new_str")]),
        ToolMapping::new("Grep", "grep", &[("pattern", "pattern"), ("path", "paths"), ("glob", "glob"), ("type", "type"), ("output_mode", "output_mode"), ("-i", "-i")]),
        ToolMapping::new("Glob", "glob", &[("pattern", "pattern"), ("path", "paths")]),
    ],
    other_tools: &["rg", "task", "skill", "sql", "read_bash", "stop_bash"],
    mcp_format: Some(("", "-")),
    has_absolute_paths: true,
};

pub(super) struct Copilot;

impl Protocol for Copilot {
    fn get_event_name(&self, call: &HookCall) -> Option<&'static str> {
        Some(match call.event.name() {
            "SessionStart" => "sessionStart",
            "UserPromptSubmit" => "userPromptSubmitted",
            "PreToolUse" => "preToolUse",
            "PermissionRequest" => "permissionRequest",
            "PostToolUse" | "PostToolUseFailure" => "postToolUse",
            "Stop" => "agentStop",
            "SubagentStop" => "subagentStop",
            "SessionEnd" => "sessionEnd",
            "errorOccurred" => "errorOccurred",
            _ => return None,
        })
    }

    fn build_payload(&self, event_name: &str, call: &HookCall, context: &Context) -> Option<Value> {
        // No field names the event. A hook distinguishes events by their other fields.
        let fields = match (call.tool, event_name) {
            (Some(tool), _) => {
                let Tool { name, input } = TOOLS.translate_tool(tool, context)?;
                let result = call.result.map(|result| {
                    let result_type = if result.is_success() { "success" } else { "failure" };
                    json!({ "resultType": result_type, "textResultForLlm": result.to_text() })
                });
                json!({ "toolName": name, "toolArgs": input, "toolResult": result })
            }
            (_, "sessionStart") => json!({ "source": "new", "initialPrompt": context.prompt }),
            (_, "userPromptSubmitted") => json!({ "prompt": context.prompt }),
            (_, "sessionEnd") => json!({ "reason": "complete" }),
            (_, "errorOccurred") => {
                json!({ "error": { "name": "Error", "message": "The request failed" } })
            }
            _ => {
                json!({ "transcriptPath": self.get_transcript_path(context), "stopReason": "end_turn", "stop_hook_active": false })
            }
        };
        let common = json!({ "sessionId": context.session_id, "timestamp": Context::TIMESTAMP.1, "cwd": context.cwd });
        Some(merge_fields(common, fields))
    }

    fn parse_response(&self, _: &str, code: i32, stdout: &str, stderr: &str) -> HookResponse {
        match (code, parse_json_reply(stdout).map(|reply| parse_decision(&reply))) {
            (0, Ok(response) | Err(response)) => response,
            (2, Ok(response)) if response.outcome == Outcome::Deny => response,
            (2, _) => HookResponse::new(Outcome::Deny, stderr),
            _ => HookResponse::from_exit_code(code),
        }
    }

    fn get_tool_table(&self) -> &ToolTable {
        &TOOLS
    }

    fn get_transcript_path(&self, context: &Context) -> PathBuf {
        context.home.join(format!(".copilot/session-state/{}/events.jsonl", context.session_id))
    }

    fn supports_warnings(&self) -> bool {
        false
    }

    fn replaces_output_on_denial(&self) -> bool {
        true
    }
}

fn parse_decision(reply: &Value) -> HookResponse {
    if reply["decision"] == "block" {
        return HookResponse::new(Outcome::Deny, get_string(reply, "/reason"));
    }
    let outcome = match get_string(reply, "/permissionDecision") {
        "deny" => Outcome::Deny,
        "ask" => Outcome::Ask,
        "allow" => Outcome::Approve,
        _ => Outcome::Pass,
    };
    HookResponse::new(outcome, get_string(reply, "/permissionDecisionReason"))
        .with_updated_input(&reply["modifiedArgs"])
        .with_updated_output(&reply["modifiedResult"]["textResultForLlm"])
        .with_warnings(reply, &["/additionalContext"])
}
