//! Markdown elements for generated documentation pages.

use std::collections::BTreeSet;

use crate::{scenario::Case, text::escape_control_characters};

/// The maximum length of a call that is shown as an example.
const MAX_EXAMPLE_BYTES: usize = 80;

/// The targets of the links on a page, relative to that page.
pub struct LinkTargets<'a> {
    /// The directory of the scenario files.
    pub scenario_directory: &'a str,
    /// The page that has the rule sections. Empty for the same page.
    pub rules_page: &'a str,
    /// The page that has the requirement sections. Empty for the same page.
    pub requirements_page: &'a str,
}

/// Renders `text` as one line. Its code spans are kept, and everything else is escaped.
pub fn render_text(text: &str) -> String {
    let line = escape_control_characters(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    let segments: Vec<_> = line.split('`').collect();
    let mut rendered = String::new();
    for (index, segment) in segments.iter().enumerate() {
        let follows_opening_backtick = index % 2 == 1;
        if follows_opening_backtick && index + 1 < segments.len() && !segment.is_empty() {
            rendered += &format!("`{segment}`");
            continue;
        }
        if follows_opening_backtick {
            rendered += if index + 1 < segments.len() { r"\`\`" } else { r"\`" };
        }
        for character in segment.chars() {
            if r"\*_[]<>&#~".contains(character) {
                rendered.push('\\');
            }
            rendered.push(character);
        }
    }
    rendered
}

/// Renders `text` as a single-line code span, even if it contains backticks.
pub fn render_code(text: &str) -> String {
    let longest_backtick_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_backtick_run + 1);
    let padding = if longest_backtick_run > 0 { " " } else { "" };
    let line = escape_control_characters(text).replace('\n', "\\n");
    format!("{fence}{padding}{line}{padding}{fence}")
}

/// Renders `texts` as comma-separated code spans.
pub fn render_code_list(texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| render_code(text.as_ref())).collect::<Vec<_>>().join(", ")
}

/// Renders `cells` as one table row.
pub fn render_row<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> String {
    let cells: Vec<_> = cells.into_iter().map(|cell| cell.as_ref().replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

/// Renders the header row and the delimiter row of a table.
pub fn render_header(titles: &[&str]) -> String {
    render_row(titles) + &render_row(titles.iter().map(|_| "---"))
}

/// Renders a link to the section `name` of `page`.
pub fn render_section_link(page: &str, name: &str) -> String {
    format!("[{}]({page}#{})", render_text(name), encode_url_path(&name.to_lowercase()))
}

/// Renders a bulleted list of the `items` whose value is not empty.
pub(super) fn render_items(items: &[(&str, String)]) -> String {
    let items = items.iter().filter(|(_, value)| !value.is_empty());
    items.map(|(label, value)| format!("- **{label}:** {value}\n")).collect()
}

/// Renders a link to each file under `directory` that contains one of `cases`.
pub(super) fn render_scenario_links<'a>(
    directory: &str,
    cases: impl Iterator<Item = &'a Case>,
) -> String {
    let paths: BTreeSet<_> = cases.map(|case| case.file.path.as_str()).collect();
    let render_link = |path: &str| {
        let url = encode_url_path(&format!("{directory}/{path}"));
        format!("[{}]({url})", render_text(path.trim_end_matches(".toml")))
    };
    paths.into_iter().map(render_link).collect::<Vec<_>>().join(", ")
}

/// Returns the last call of `case`, if it is short and has no placeholder or control character.
pub(super) fn get_example_call(case: &Case) -> Option<String> {
    let call = case.calls().next_back()?.call.to_string();
    let is_plain = !call.contains("{{") && !call.contains(char::is_control);
    (is_plain && call.len() <= MAX_EXAMPLE_BYTES && !call.trim().is_empty()).then_some(call)
}

fn encode_url_path(path: &str) -> String {
    let encode_byte = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(encode_byte).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn table_cell_escapes_pipes_and_backticks() {
        assert_eq!(render_row([render_code("echo `id` | cat")]), "| `` echo `id` \\| cat `` |\n");
    }

    #[rstest]
    #[case("use `git <x>` on <branch>", r"use `git <x>` on \<branch\>")]
    #[case("one\n# two *.py", r"one \# two \*.py")]
    #[case("open ` <b>", r"open \` \<b\>")]
    #[case("`` <b> ``", r"\`\` \<b\> \`\`")]
    fn text_is_escaped_outside_code_spans(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(render_text(text), expected);
    }
}
