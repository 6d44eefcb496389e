//! Cursor's protocol, according to its documentation. The real client was not run.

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
        ToolMapping::new("Bash", "Shell", &[("command", "command")]),
        ToolMapping::new("Read", "Read", &[("file_path", "file_path")]),
        ToolMapping::new("Write", "Write", &[("file_path", "file_path"), ("content", "content")]),
        ToolMapping::new("Edit", "Write", &[("file_path", "file_path"), ("old_string", "old_string"), ("new_string", "new_string"), ("replace_all", "replace_all")]),
        ToolMapping::new("Grep", "Grep", &[("pattern", "pattern"), ("path", "path"), ("glob", "glob"), ("type", "type"), ("output_mode", "output_mode"), ("-i", "-i")]),
    ],
    other_tools: &["Delete", "Task"],
    mcp_format: Some(("mcp__", "__")),
    has_absolute_paths: true,
};

pub(super) struct Cursor;

impl Protocol for Cursor {
    fn get_event_name(&self, call: &HookCall) -> Option<&'static str> {
        Some(match (call.event.name(), call.tool) {
            ("PreToolUse", Some(tool)) if tool.name == "Bash" => "beforeShellExecution",
            ("PreToolUse", Some(tool)) if tool.name == "Read" => "beforeReadFile",
            ("PreToolUse", Some(tool)) if tool.split_mcp_name().is_some() => "beforeMCPExecution",
            ("PreToolUse", _) => "preToolUse",
            ("PostToolUse", _) => "postToolUse",
            ("PostToolUseFailure", _) => "postToolUseFailure",
            ("SessionStart", _) => "sessionStart",
            ("UserPromptSubmit", _) => "beforeSubmitPrompt",
            ("Stop", _) => "stop",
            ("SubagentStart", _) => "subagentStart",
            ("SubagentStop", _) => "subagentStop",
            ("PreCompact", _) => "preCompact",
            ("SessionEnd", _) => "sessionEnd",
            (name, _) if name.starts_with("after") => name,
            _ => return None,
        })
    }

    fn build_payload(&self, event_name: &str, call: &HookCall, context: &Context) -> Option<Value> {
        let fields = match (call.tool, event_name) {
            (Some(tool), _) => build_tool_fields(event_name, tool, call, context)?,
            (_, "beforeSubmitPrompt") => json!({ "prompt": context.prompt }),
            (_, "stop" | "subagentStop") => json!({ "status": "completed", "loop_count": 0 }),
            (_, "sessionEnd") => json!({ "reason": "completed" }),
            (_, "preCompact") => json!({ "trigger": "manual" }),
            (_, "afterAgentResponse" | "afterAgentThought") => {
                json!({ "text": Context::LAST_MESSAGE })
            }
            _ => Value::Null,
        };
        // An event without a tool has no `cwd`, so another directory appears only as another workspace.
        let root = if call.tool.is_some() { &context.project } else { &context.cwd };
        let common = json!({
            "hook_event_name": event_name,
            "conversation_id": context.session_id,
            "generation_id": context.turn_id,
            "cursor_version": "2.0.0",
            "workspace_roots": [root],
        });
        Some(merge_fields(common, fields))
    }

    fn parse_response(
        &self,
        event_name: &str,
        code: i32,
        stdout: &str,
        stderr: &str,
    ) -> HookResponse {
        match (code, parse_json_reply(stdout)) {
            (0, Ok(reply)) => parse_decision(event_name, &reply),
            (0, Err(error)) => error,
            (2, _) => HookResponse::new(Outcome::Deny, stderr),
            _ => HookResponse::from_exit_code(code),
        }
    }

    fn get_tool_table(&self) -> &ToolTable {
        &TOOLS
    }

    fn get_transcript_path(&self, context: &Context) -> PathBuf {
        context
            .home
            .join(format!(".cursor/projects/app/agent-transcripts/{}.jsonl", context.session_id))
    }

    fn build_environment(&self, _: &str, context: &Context) -> Vec<(&'static str, String)> {
        vec![("CURSOR_PROJECT_DIR", context.project.display().to_string())]
    }

    fn supports_warnings(&self) -> bool {
        false
    }

    fn supports_output_replacement(&self) -> bool {
        false
    }
}

fn build_tool_fields(
    event_name: &str,
    tool: &Tool,
    call: &HookCall,
    context: &Context,
) -> Option<Value> {
    let Tool { mut name, mut input } = TOOLS.translate_tool(tool, context)?;
    let output = call.result.map(|result| result.to_text());
    Some(match event_name {
        "beforeShellExecution" => json!({ "command": input.get("command")?, "cwd": context.cwd }),
        "afterShellExecution" => json!({ "command": input.get("command")?, "output": output }),
        "beforeReadFile" => json!({ "file_path": input.get("file_path")? }),
        "afterFileEdit" => {
            let new_string = input.get("new_string").or(input.get("content"))?;
            let edit = json!({ "old_string": tool.get_string("old_string").unwrap_or_default(), "new_string": new_string });
            json!({ "file_path": input.get("file_path")?, "edits": [edit] })
        }
        "beforeMCPExecution" | "afterMCPExecution" => {
            let (server, name) = tool.split_mcp_name()?;
            json!({ "tool_name": name, "tool_input": Value::Object(input).to_string(), "command": server, "result_json": output })
        }
        _ => {
            if name == "Shell" {
                input.insert("working_directory".into(), json!(context.cwd));
            } else if let Some((_, mcp_name)) = tool.split_mcp_name() {
                name = format!("MCP:{mcp_name}");
            }
            let output_key =
                if event_name == "postToolUseFailure" { "error_message" } else { "tool_output" };
            json!({ "cwd": context.cwd, "tool_name": name, "tool_input": input, "tool_use_id": context.call_id, output_key: output })
        }
    })
}

fn parse_decision(event_name: &str, reply: &Value) -> HookResponse {
    let find_string = |pointers: &[&str]| {
        pointers.iter().map(|pointer| get_string(reply, pointer)).find(|text| !text.is_empty())
    };
    let outcome = match find_string(&["/permission", "/hookSpecificOutput/permissionDecision"]) {
        Some("deny") => Outcome::Deny,
        Some("ask") if matches!(event_name, "beforeShellExecution" | "beforeMCPExecution") => {
            Outcome::Ask
        }
        Some("allow") => Outcome::Approve,
        // A follow-up message prevents the agent from stopping.
        _ if find_string(&["/followup_message"]).is_some() => Outcome::Deny,
        _ if event_name == "beforeSubmitPrompt" && reply["continue"] == false => Outcome::Deny,
        _ => Outcome::Pass,
    };
    let message = find_string(&[
        "/agent_message",
        "/user_message",
        "/hookSpecificOutput/permissionDecisionReason",
        "/followup_message",
    ]);
    HookResponse::new(outcome, message.unwrap_or_default())
        .with_updated_input(&reply["updated_input"])
        .with_updated_output(&reply["updated_mcp_tool_output"])
        .with_warnings(reply, &["/additional_context"])
}
