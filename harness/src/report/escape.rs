//! Escapes untrusted text for XML, HTML and Markdown.

use crate::text::escape_control_characters;

/// Escapes `text` for use as element content or as a quoted attribute value.
pub(super) fn escape_xml(text: &str) -> String {
    html_escape::encode_quoted_attribute(&escape_control_characters(text)).into_owned()
}

/// Escapes `text` for use in one line of Markdown, including a table cell.
pub(super) fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in escape_control_characters(text).replace('\n', " ").chars() {
        if r"\`*_[]<>|#&~!$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Wraps `text` in a fenced code block whose fence is longer than any backtick run in `text`.
pub(super) fn render_code_block(text: &str) -> String {
    let longest_backtick_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_backtick_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", escape_control_characters(text.trim_end()))
}
