//! Parses text in which expansions are active and quotes are literal, as in a here-document.
//!
//! The parser library does not parse such text, and takes quadratic time on a long word, so it is
//! given one expansion at a time.

use super::{
    Lowerer,
    source_text::{create_too_deep_part, parse_backticks, parse_words},
};
use crate::shell::syntax::{Word, WordPart};

/// Limits the search for the end of an expansion, in bytes and in candidate closing brackets.
#[derive(Clone, Copy)]
struct SearchLimit {
    bytes: usize,
    closing_brackets: usize,
}

const DEFAULT_SEARCH_LIMIT: SearchLimit = SearchLimit { bytes: 64 << 10, closing_brackets: 256 };

/// The limit after a malformed expansion. Bash stops there, but other shells may continue, so short
/// expansions are still parsed.
const SEARCH_LIMIT_AFTER_ERROR: SearchLimit = SearchLimit { bytes: 256, closing_brackets: 2 };

impl Lowerer {
    pub(super) fn parse_quoted_text(self, text: &str) -> Word {
        let (mut word, mut plain) = (Vec::new(), String::new());
        let (mut rest, mut limit) = (text, DEFAULT_SEARCH_LIMIT);
        while let Some(offset) = rest.find(['$', '`', '\\']) {
            plain.push_str(&rest[..offset]);
            rest = &rest[offset..];
            let found = match rest.as_bytes() {
                [b'\\', escaped @ (b'$' | b'`' | b'\\'), ..] => {
                    plain.push(char::from(*escaped));
                    rest = &rest[2..];
                    continue;
                }
                [b'\\', ..] => None,
                _ if self.is_too_deep() => return vec![create_too_deep_part()],
                [b'`', ..] => parse_backticks(rest, false).map(|(text, length)| {
                    (vec![WordPart::Output(self.descend().parse_script(&text), true)], length)
                }),
                [_, open @ (b'(' | b'{'), ..] => {
                    let found = self.parse_bracketed_expansion(
                        rest,
                        if *open == b'(' { ')' } else { '}' },
                        limit,
                    );
                    limit = if found.is_some() { limit } else { SEARCH_LIMIT_AFTER_ERROR };
                    found
                }
                _ => self.parse_variable(rest),
            };
            let Some((parts, length)) = found else {
                plain.push_str(&rest[..1]);
                rest = &rest[1..];
                continue;
            };
            word.extend(
                (!plain.is_empty()).then(|| WordPart::Text(std::mem::take(&mut plain), true)),
            );
            word.extend(parts);
            rest = &rest[length..];
        }
        plain.push_str(rest);
        word.extend((!plain.is_empty()).then_some(WordPart::Text(plain, true)));
        word
    }

    /// Parses the `$name` at the start of `text`, and returns it with its length.
    fn parse_variable(self, text: &str) -> Option<(Word, usize)> {
        let name = &text[1..];
        let length = match name.bytes().next()? {
            b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-' => 1,
            _ => name
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
                .count(),
        };
        let parts =
            || vec![WordPart::Parameter(self.parse_parameter(&name[..length], None, None), true)];
        (length > 0).then(|| (parts(), length + 1))
    }

    /// Parses the `$(...)` or `${...}` at the start of `text`, and returns it with its length. It ends
    /// at the first `close` that makes it parse.
    fn parse_bracketed_expansion(
        self,
        text: &str,
        close: char,
        limit: SearchLimit,
    ) -> Option<(Word, usize)> {
        let within = &text[..text.floor_char_boundary(limit.bytes)];
        within.match_indices(close).take(limit.closing_brackets).find_map(|(offset, _)| {
            let [word] = parse_words(&format!("\"{}\"", &text[..=offset]))?.try_into().ok()?;
            Some((self.lower_word_without_tilde(word), offset + 1))
        })
    }
}
