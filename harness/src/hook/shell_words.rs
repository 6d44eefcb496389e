//! Quote-aware edits of a shell command line.

use std::ops::Range;

use crate::text::quote_shell_word;

/// Returns the byte range of each word of `script`. Whitespace and operators outside quotes separate words.
pub(super) fn find_words(script: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let (mut quote, mut is_escaped) = (None, false);
    for (offset, character) in script.char_indices() {
        let is_operator = character.is_whitespace() || ";|&<>()".contains(character);
        if is_operator && quote.is_none() && !is_escaped {
            continue;
        }
        if !is_escaped {
            quote = update_quote(quote, character);
        }
        is_escaped = !is_escaped && character == '\\' && quote != Some('\'');
        let end = offset + character.len_utf8();
        match words.last_mut() {
            Some(word) if word.end == offset => word.end = end,
            _ => words.push(offset..end),
        }
    }
    words
}

/// Replaces the variable `name` in `command` with `value`, which is quoted so that it stays one word.
pub(super) fn substitute_variable(command: &str, name: &str, value: &str) -> String {
    let (braced, bare) = (format!("${{{name}}}"), format!("${name}"));
    let continues_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut result, mut rest, mut quote) = (String::new(), command, None);
    while let Some(next) = rest.chars().next() {
        let after_bare =
            rest.strip_prefix(&bare).filter(|after| !after.starts_with(continues_name));
        if let Some(after) = rest.strip_prefix(&braced).or(after_bare) {
            let delimiter = quote.map_or_default(String::from);
            result += &[&delimiter, &*quote_shell_word(value), &delimiter].concat();
            rest = after;
            continue;
        }
        quote = update_quote(quote, next);
        result.push(next);
        rest = &rest[next.len_utf8()..];
    }
    result
}

/// Returns the open quote character after `character`, given the one that was open before it.
fn update_quote(quote: Option<char>, character: char) -> Option<char> {
    match quote {
        None if matches!(character, '"' | '\'') => Some(character),
        Some(open) if open == character => None,
        unchanged => unchanged,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#""$DIR"/hook"#, "/my $app's/hook")]
    #[case(r#""${DIR}/hook""#, "/my $app's/hook")]
    #[case("$DIR/hook", "/my $app's/hook")]
    #[case("$DIRECTORY/hook", "$DIRECTORY/hook")]
    fn substituted_directory_stays_one_word(#[case] command: &str, #[case] word: &str) {
        let substituted = substitute_variable(command, "DIR", "/my $app's");
        assert_eq!(shlex::split(&substituted).unwrap(), [word]);
    }

    #[test]
    fn words_are_split_outside_quotes() {
        let script = r#"a "b c"/d\ e;f>'g|h'"#;
        let words: Vec<_> = find_words(script).into_iter().map(|range| &script[range]).collect();
        assert_eq!(words, ["a", r#""b c"/d\ e"#, "f", "'g|h'"]);
    }
}
