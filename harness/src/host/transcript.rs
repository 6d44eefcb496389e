//! Formats a session's transcript as JSON Lines, in the structure that Claude Code writes.

use serde_json::{Value, json};

use super::call::{Context, ToolResult};
use crate::scenario::{Tool, Transcript, TranscriptEntry};

pub(crate) fn format_transcript(transcript: &Transcript, context: &Context) -> String {
    let entries = match transcript {
        Transcript::Text(text) => return text.clone(),
        Transcript::Entries(entries) => entries.iter().enumerate(),
    };
    let lines = entries.map(|(index, entry)| match entry {
        TranscriptEntry::User(text) => format_line("user", text.as_str().into(), context),
        TranscriptEntry::Assistant(text) => {
            format_line("assistant", json!([{ "type": "text", "text": text }]), context)
        }
        TranscriptEntry::Command(command) => {
            let result = ToolResult::from_response("".into(), true);
            format_tool_lines(
                &format!("toolu_earlier_{index}"),
                &Tool::from_command(command),
                &result,
                context,
            )
        }
    });
    lines.collect()
}

/// Returns the two lines for a tool call and its result.
pub(crate) fn format_tool_lines(
    call_id: &str,
    tool: &Tool,
    result: &ToolResult,
    context: &Context,
) -> String {
    let call =
        json!([{ "type": "tool_use", "id": call_id, "name": tool.name, "input": tool.input }]);
    let result = json!([{
        "type": "tool_result", "tool_use_id": call_id, "content": result.to_text(), "is_error": !result.is_success(),
    }]);
    format_line("assistant", call, context) + &format_line("user", result, context)
}

fn format_line(role: &str, content: Value, context: &Context) -> String {
    let line = json!({
        "type": role,
        "message": { "role": role, "content": content },
        "isSidechain": false,
        "cwd": context.cwd,
        "sessionId": context.session_id,
        "timestamp": Context::TIMESTAMP.0,
    });
    format!("{line}\n")
}
