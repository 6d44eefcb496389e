//! The `tool_response` that Claude Code sends after each tool.

use serde_json::{Value, json};
use similar::TextDiff;

use super::call::ToolResult;
use crate::scenario::{Tool, ToolOperation};

/// Builds the response of the successful call `tool`, whose file had the content `original_file` before.
pub(super) fn build_tool_response(
    tool: &Tool,
    result: &ToolResult,
    original_file: Option<&str>,
) -> Value {
    let original = original_file.unwrap_or_default();
    result.to_response(|text| match tool.to_operation() {
        Some(ToolOperation::Command(_) | ToolOperation::PowerShell(_)) => json!({
            "stdout": result.stdout.trim_end_matches('\n'),
            "stderr": result.stderr.trim_end_matches('\n'),
            "interrupted": false,
            "isImage": false,
            "noOutputExpected": false,
        }),
        Some(ToolOperation::Read(path)) => {
            let line_count = text.split('\n').count();
            let file = json!({
                "filePath": path, "content": text, "numLines": line_count, "startLine": 1, "totalLines": line_count,
            });
            json!({ "type": "text", "file": file })
        }
        Some(ToolOperation::Write { path, content }) => json!({
            "type": if original_file.is_some() { "update" } else { "create" },
            "filePath": path,
            "content": content,
            "structuredPatch": original_file.map_or_default(|original| build_patch(original, content)),
            "originalFile": original_file,
            "userModified": false,
        }),
        Some(ToolOperation::Edit { path, old, new, replace_all }) => json!({
            "filePath": path,
            "oldString": old,
            "newString": new,
            "originalFile": original,
            "structuredPatch": build_patch(original, &ToolOperation::apply_edit(original, old, new, replace_all)),
            "userModified": false,
            "replaceAll": replace_all,
        }),
        None if tool.split_mcp_name().is_some() => json!([{ "type": "text", "text": text }]),
        None => text.into(),
    })
}

/// Builds the `error` field for the failed call `tool`.
pub(super) fn format_tool_error(tool: &Tool, result: &ToolResult) -> String {
    let prefix =
        tool.get_string("command").map_or_default(|_| format!("Exit code {}\n", result.exit_code));
    (prefix + &result.to_text()).trim_end().into()
}

/// Returns the hunks of a unified diff from `old` to `new`.
fn build_patch(old: &str, new: &str) -> Vec<Value> {
    const CONTEXT_LINES: usize = 3;
    let diff = TextDiff::from_lines(old, new);
    let hunks = diff.grouped_ops(CONTEXT_LINES).into_iter().filter_map(|operations| {
        let (first, last) = (operations.first()?, operations.last()?);
        let changes = operations.iter().flat_map(|operation| diff.iter_changes(operation));
        let lines: Vec<_> = changes
            .map(|change| format!("{}{}", change.tag(), change.value().trim_end_matches('\n')))
            .collect();
        Some(json!({
            "oldStart": first.old_range().start + 1,
            "oldLines": last.old_range().end - first.old_range().start,
            "newStart": first.new_range().start + 1,
            "newLines": last.new_range().end - first.new_range().start,
            "lines": lines,
        }))
    });
    hunks.collect()
}
