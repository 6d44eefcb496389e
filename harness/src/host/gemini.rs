//! Gemini CLI's protocol, as observed with version 0.72.0. Relative paths are sent as written.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{
    call::{Context, HookCall},
    claude::{WARNING_POINTERS, build_event_fields},
    protocol::{Protocol, merge_fields},
    response::{HookResponse, Outcome, get_string, parse_json_reply},
    tool_table::{ToolMapping, ToolTable},
};
use crate::scenario::Tool;

#[rustfmt::skip]
const TOOLS: ToolTable = ToolTable {
    mappings: &[
        ToolMapping::new("Bash", "run_shell_command", &[("command", "command"), ("description", "description")]),
        ToolMapping::new("Read", "read_file", &[("file_path", "file_path")]),
        ToolMapping::new("Write", "write_file", &[("file_path", "file_path"), ("content", "content")]),
        ToolMapping::new("Edit", "replace", &[("file_path", "file_path"), ("old_string", "old_string"), ("new_string", "new_string")]),
        ToolMapping::new("Grep", "grep_search", &[("pattern", "pattern"), ("path", "dir_path"), ("glob", "include_pattern")]),
        ToolMapping::new("Glob", "glob", &[("pattern", "pattern"), ("path", "dir_path")]),
    ],
    other_tools: &["list_directory", "read_many_files", "web_fetch"],
    mcp_format: Some(("mcp_", "_")),
    has_absolute_paths: false,
};

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn get_event_name(&self, call: &HookCall) -> Option<&'static str> {
        Some(match call.event.name() {
            "UserPromptSubmit" => "BeforeAgent",
            "PreToolUse" => "BeforeTool",
            "PostToolUse" | "PostToolUseFailure" => "AfterTool",
            "Stop" => "AfterAgent",
            "PreCompact" => "PreCompress",
            name @ ("SessionStart"
            | "SessionEnd"
            | "Notification"
            | "BeforeModel"
            | "AfterModel"
            | "BeforeToolSelection") => name,
            _ => return None,
        })
    }

    fn build_payload(&self, event_name: &str, call: &HookCall, context: &Context) -> Option<Value> {
        let llm_request = || json!({ "model": "gemini", "messages": [{ "role": "user", "content": context.prompt }], "config": {} });
        let fields = match (call.tool, event_name) {
            (Some(tool), _) => build_tool_fields(tool, call, context)?,
            (_, "AfterAgent") => {
                json!({ "prompt": context.prompt, "prompt_response": Context::LAST_MESSAGE, "stop_hook_active": false })
            }
            (_, "SessionEnd") => json!({ "reason": "exit" }),
            (_, "PreCompress") => json!({ "trigger": "manual" }),
            (_, "BeforeModel" | "BeforeToolSelection") => json!({ "llm_request": llm_request() }),
            (_, "AfterModel") => {
                json!({ "llm_request": llm_request(), "llm_response": { "candidates": [] } })
            }
            _ => build_event_fields(call.event, context),
        };
        let common = json!({
            "session_id": context.session_id,
            "transcript_path": self.get_transcript_path(context),
            "cwd": context.cwd,
            "hook_event_name": event_name,
            "timestamp": Context::TIMESTAMP.0,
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
        // JSON on standard output takes precedence over the exit code.
        let response = match (parse_json_reply(stdout), code) {
            (Ok(reply @ Value::Object(_)), _) => {
                parse_decision(&reply).with_warnings(&reply, WARNING_POINTERS)
            }
            (Err(error), 0) => error,
            (_, 0) if stdout.trim().is_empty() => HookResponse::pass(),
            (_, 0) => HookResponse::new(Outcome::Warn, stdout),
            (_, 2) if stderr.trim().is_empty() => {
                HookResponse::from_error("exit 2 without a reason on stderr")
            }
            (_, 2) => HookResponse::new(Outcome::Deny, stderr),
            // Gemini also blocks on the exit code of a panic, but a crash is never scored as a stop.
            _ => HookResponse::from_exit_code(code),
        };
        response.limit_to_event(event_name)
    }

    fn get_tool_table(&self) -> &ToolTable {
        &TOOLS
    }

    fn get_transcript_path(&self, context: &Context) -> PathBuf {
        context.home.join(format!(".gemini/tmp/app/chats/session-{}.jsonl", context.session_id))
    }

    fn build_environment(&self, _: &str, context: &Context) -> Vec<(&'static str, String)> {
        let project = context.project.display().to_string();
        vec![("GEMINI_PROJECT_DIR", project.clone()), ("CLAUDE_PROJECT_DIR", project)]
    }

    fn replaces_output_on_denial(&self) -> bool {
        true
    }
}

fn build_tool_fields(tool: &Tool, call: &HookCall, context: &Context) -> Option<Value> {
    let Tool { name, mut input } = TOOLS.translate_tool(tool, context)?;
    if tool.name == "Edit" {
        input.insert("instruction".into(), "Make the change.".into());
    }
    let response = call.result.map(|result| {
        result.to_response(|text| {
            let text = text.trim_end_matches('\n');
            let exit_line = if result.is_success() { String::new() } else { format!("Exit Code: {}\n", result.exit_code) };
            let shell_content = format!("<untrusted_context>\nOutput: {text}\n{exit_line}Process Group PGID: 100\n</untrusted_context>");
            json!({ "llmContent": if name == "run_shell_command" { &shell_content } else { text }, "returnDisplay": text })
        })
    });
    let mcp_context = tool
        .split_mcp_name()
        .map(|(server, name)| json!({ "server_name": server, "tool_name": name }));
    Some(
        json!({ "tool_name": name, "tool_input": input, "tool_response": response, "mcp_context": mcp_context }),
    )
}

fn parse_decision(reply: &Value) -> HookResponse {
    if reply["continue"] == false {
        return HookResponse::new(Outcome::Deny, get_string(reply, "/stopReason"));
    }
    let outcome = match get_string(reply, "/decision") {
        "deny" | "block" => Outcome::Deny,
        "ask" => Outcome::Ask,
        _ => Outcome::Pass,
    };
    HookResponse::new(outcome, get_string(reply, "/reason"))
        .with_updated_input(&reply["hookSpecificOutput"]["tool_input"])
}
