//! Computes the text that an edit tool produces. Performs no I/O.
//!
//! Hosts tolerate wrong indentation and line endings, so a replacement that does not match exactly
//! may still apply.

use crate::model::request::Replacement;

/// Applies `replacements` to `text`. The result has LF line endings.
pub fn apply_replacements(text: &str, replacements: &[Replacement]) -> String {
    replacements.iter().fold(text.replace("\r\n", "\n"), |text, replacement| {
        let old = replacement.old.replace("\r\n", "\n");
        if old.is_empty() {
            // A hunk with no context is appended, and an edit with empty `old` text creates the
            // file.
            text + &replacement.new
        } else if text.contains(&old) {
            text.replacen(&old, &replacement.new, if replacement.all { usize::MAX } else { 1 })
        } else {
            replace_lines(&text, &old, &replacement.new).unwrap_or(text)
        }
    })
}

/// Replaces the first sequence of lines that equals `old`, ignoring leading and trailing
/// whitespace.
fn replace_lines(text: &str, old: &str, new: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let expected_lines: Vec<&str> = old.lines().map(str::trim).collect();
    let matches =
        |window: &[&str]| window.iter().map(|line| line.trim()).eq(expected_lines.iter().copied());
    let start = lines.windows(expected_lines.len()).position(matches)?;
    Some([&lines[..start], &[new], &lines[start + expected_lines.len()..]].concat().join("\n"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a b a", "a", "x b a")]
    #[case("a\r\nb\r\nc", "a\nb", "x\nc")]
    #[case("a\n\tb\n\tc\nd", "  b \n  c", "a\nx\nd")]
    #[case("a\n", "", "a\nx")]
    #[case("a\n", "absent", "a\n")]
    fn replacement_tolerates_whitespace_differences(
        #[case] text: &str,
        #[case] old: &str,
        #[case] expected: &str,
    ) {
        assert_eq!(
            apply_replacements(
                text,
                &[Replacement { old: old.into(), new: "x".into(), all: false }]
            ),
            expected
        );
    }
}
