//! Regular expressions of `grep` and `sed`, used to compute the lines that they print.

use fancy_regex::Regex;

use crate::support::lazy_regex;

/// The syntax of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Plain text.
    Fixed,
    /// POSIX basic, where `\(` groups.
    Basic,
    /// POSIX extended, Perl or Rust.
    Extended,
}

/// Translates `pattern` from `syntax` to the syntax of [`compile_pattern`].
pub fn translate_pattern(pattern: &str, syntax: Syntax) -> String {
    if syntax == Syntax::Fixed {
        return fancy_regex::escape(pattern).into_owned();
    }
    let is_flipped = |c: char| syntax == Syntax::Basic && "(){}|+?".contains(c);
    let (mut translated, mut chars) = (String::new(), pattern.chars());
    while let Some(c) = chars.next() {
        match (c, (c == '\\').then(|| chars.next()).flatten()) {
            (_, Some('<' | '>')) => translated.push_str(r"\b"),
            (_, Some(next)) if is_flipped(next) => translated.push(next),
            (_, Some(next)) => translated.extend(['\\', next]),
            _ if is_flipped(c) => translated.extend(['\\', c]),
            _ => translated.push(c),
        }
    }
    translated
}

/// Compiles `pattern`, returning `None` if the regex library rejects it.
pub fn compile_pattern(pattern: &str, ignore_case: bool) -> Option<Regex> {
    lazy_regex::compile_regex(pattern, ignore_case).ok()
}
