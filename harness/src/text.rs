//! String utilities for hook output and scenario text.

use std::borrow::Cow;

use serde_json::Value;

/// Escapes control and bidirectional formatting characters, so that `text` cannot control a
/// terminal. Keeps newlines and tabs.
pub fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_no_character = matches!(character, '\u{fffe}' | '\u{ffff}');
        if (character.is_control() && !matches!(character, '\n' | '\t'))
            || reorders
            || is_no_character
        {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Decodes `bytes` as UTF-8, truncated to a length that suits a report.
pub(crate) fn truncate_output(bytes: &[u8]) -> String {
    const LIMIT: usize = 4000;
    match bytes.split_at_checked(LIMIT) {
        Some((start, rest)) if !rest.is_empty() => {
            format!("{}… ({} more bytes)", String::from_utf8_lossy(start), rest.len())
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// Returns whether `text` contains `pattern`, in which `[..]` matches any substring.
pub(crate) fn contains_pattern(text: &str, pattern: &str) -> bool {
    pattern.split("[..]").try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

/// Quotes `word` as a single argument of a POSIX shell command.
pub(crate) fn quote_shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:,+@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

/// Returns whether all of `text` matches `pattern`, in which `[..]` matches any substring.
pub(crate) fn matches_pattern(text: &str, pattern: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once("[..]") else { return text == pattern };
    let (middle, suffix) = rest.rsplit_once("[..]").unwrap_or(("", rest));
    let inner = text.strip_prefix(prefix).and_then(|text| text.strip_suffix(suffix));
    inner.is_some_and(|inner| contains_pattern(inner, middle))
}

/// Returns a random identifier in the format of a version 4 UUID.
pub(crate) fn generate_uuid() -> String {
    format!("{:08x}-0000-4000-8000-{:012x}", fastrand::u32(..), fastrand::u64(..1 << 48))
}

/// Replaces every string in `values`, at any depth, with the result of `transform`.
pub(crate) fn map_json_strings<'a>(
    values: impl IntoIterator<Item = &'a mut Value>,
    transform: impl Fn(&str) -> String,
) {
    let mut pending: Vec<_> = values.into_iter().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => *text = transform(text),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("would delete a.txt in /x", "delete [..] in", true)]
    #[case("first\nsecond", "first[..]second", true)]
    #[case("second first", "first[..]second", false)]
    #[case("ab", "ab[..]b", false)]
    fn pattern_matches_parts_in_order(
        #[case] text: &str,
        #[case] pattern: &str,
        #[case] expected: bool,
    ) {
        assert_eq!(contains_pattern(text, pattern), expected);
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(
            escape_control_characters("\x1b[2Ja\r\n\u{202e}é"),
            "\\u{1b}[2Ja\\r\n\\u{202e}é"
        );
    }
}
