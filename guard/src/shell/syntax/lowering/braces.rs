//! Parses the brace expansions `{a,b}` and `{1..3}` into their alternatives.

use super::{
    Lowerer,
    source_text::{create_too_deep_part, mark_tilde},
};
use crate::shell::syntax::{MAX_BRACE_WORDS, Word, WordPart};

impl Lowerer {
    /// Parses `source_text`, which includes its braces. Each alternative starts with the shell text
    /// `prefix`.
    pub(super) fn parse_braces(self, prefix: &str, source_text: &str) -> Word {
        let inside = source_text.strip_circumfix('{', '}').unwrap_or(source_text);
        let alternatives = split_alternatives(inside);
        let alternative = |text: &str| {
            let mut word = self.parse_unquoted_text(&[prefix, text].concat());
            mark_tilde(&mut word);
            word
        };
        if self.is_too_deep() {
            vec![create_too_deep_part()]
        } else if alternatives.len() > 1 {
            vec![WordPart::Braces(alternatives.into_iter().map(alternative).collect())]
        } else if let Some(range) = parse_range(inside, alternative) {
            vec![range]
        } else {
            let brace = |text: &str| vec![WordPart::Text(text.into(), false)];
            [alternative(""), brace("{"), self.parse_unquoted_text(inside), brace("}")]
                .into_iter()
                .flatten()
                .collect()
        }
    }
}

/// Splits `text` at the commas that are outside quotes and nested braces.
fn split_alternatives(text: &str) -> Vec<&str> {
    let (mut level, mut quote, mut escaped) = (0_usize, None, false);
    text.split(|c| {
        match (quote, c) {
            _ if escaped => escaped = false,
            (None | Some('"'), '\\') => escaped = true,
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '\'' | '"') => quote = Some(c),
            (None, '{' | '(') => level += 1,
            (None, '}' | ')') => level = level.saturating_sub(1),
            (None, ',') => return level == 0,
            _ => {}
        }
        false
    })
    .collect()
}

fn parse_range(text: &str, alternative: impl Fn(&str) -> Word) -> Option<WordPart> {
    let mut bounds = text.split("..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step =
        bounds.next().map_or(Some(1), |step| step.parse::<i64>().ok())?.unsigned_abs().max(1);
    let letter = |bound: &str| {
        bound.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|c| i64::from(c as u8))
    };
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let count = from.abs_diff(to) / step;
    if count >= MAX_BRACE_WORDS as u64 {
        return Some(WordPart::Unknown);
    }
    let padded = [first, last]
        .iter()
        .any(|bound| bound.len() > 1 && bound.trim_start_matches('-').starts_with('0'));
    let width = if padded { first.len().max(last.len()) } else { 0 };
    let values = (0..=count).map(|n| {
        if from <= to {
            from.saturating_add_unsigned(n * step)
        } else {
            from.saturating_sub_unsigned(n * step)
        }
    });
    let format_value = |value: i64| {
        if letters.is_some() {
            char::from(value as u8).to_string()
        } else {
            format!("{value:0width$}")
        }
    };
    Some(WordPart::Braces(values.map(|value| alternative(&format_value(value))).collect()))
}
