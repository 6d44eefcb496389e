//! User-supplied regular expressions, compiled only for text that contains their required literals.
//!
//! Parsing an expression takes microseconds and compiling it up to a millisecond, so the prefilter
//! avoids most of the cost.

use std::sync::OnceLock;

use fancy_regex::{Expr, LookAround, Regex, RegexBuilder};

/// Maximum number of backtracking steps in one search.
const BACKTRACK_LIMIT: usize = 1_000_000;

/// A regular expression in the dialect that Python and JavaScript share, lookaround included.
#[derive(Clone, Debug)]
pub(crate) struct LazyRegex {
    pub source_text: String,
    ignore_case: bool,
    required_literals: RequiredLiterals,
    compiled: OnceLock<Result<Regex, String>>,
}

/// The reason why a search produced no result.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum RegexError {
    /// The expression does not compile. Contains the compiler's message.
    Invalid(String),
    /// The search exceeded [`BACKTRACK_LIMIT`].
    BacktrackLimitExceeded,
}

/// Lower-case literals that a text must contain for an expression to match.
#[derive(Clone, Debug)]
enum RequiredLiterals {
    Text(String),
    All(Vec<RequiredLiterals>),
    Any(Vec<RequiredLiterals>),
}

impl LazyRegex {
    pub fn new(source_text: &str, ignore_case: bool) -> Result<Self, String> {
        let tree = Expr::parse_tree(&translate_escapes(source_text))
            .map_err(|cause| format!("the pattern is not valid: {cause}"))?;
        let required_literals = RequiredLiterals::from_expression(&tree.expr);
        Ok(Self {
            source_text: source_text.to_owned(),
            ignore_case,
            required_literals,
            compiled: OnceLock::new(),
        })
    }

    /// Returns the first match in `text`. `lowercase_text` must be `text` in ASCII lower case.
    pub fn find_match<'t>(
        &self,
        text: &'t str,
        lowercase_text: &str,
    ) -> Result<Option<&'t str>, RegexError> {
        if !self.required_literals.are_present_in(lowercase_text) {
            return Ok(None);
        }
        let regex = self.get_or_compile().map_err(|cause| RegexError::Invalid(cause.to_owned()))?;
        let found = regex.find(text).map_err(|_| RegexError::BacktrackLimitExceeded)?;
        Ok(found.map(|found| found.as_str()))
    }

    /// Returns the longest lower-case literal that every match contains. It may be empty.
    pub fn find_longest_literal(&self) -> &str {
        self.required_literals.find_longest_literal()
    }

    pub fn get_or_compile(&self) -> Result<&Regex, &str> {
        self.compiled
            .get_or_init(|| compile_regex(&self.source_text, self.ignore_case))
            .as_ref()
            .map_err(String::as_str)
    }
}

/// Compiles `source_text` immediately. The error is the compiler's message.
pub(crate) fn compile_regex(source_text: &str, ignore_case: bool) -> Result<Regex, String> {
    RegexBuilder::new(&translate_escapes(source_text))
        .case_insensitive(ignore_case)
        .backtrack_limit(BACKTRACK_LIMIT)
        .build()
        .map_err(|cause| cause.to_string())
}

/// Unescapes `\<` and `\>`, which are literals in Python and JavaScript but word boundaries in
/// `fancy_regex`.
fn translate_escapes(source_text: &str) -> String {
    let mut translated = String::with_capacity(source_text.len());
    let mut chars = source_text.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some(plain @ ('<' | '>')) => translated.push(plain),
            Some(escaped) => translated.extend([c, escaped]),
            None => translated.push(c),
        }
    }
    translated
}

impl RequiredLiterals {
    fn from_expression(expr: &Expr) -> Self {
        match expr {
            Expr::Literal { val, .. } if val.is_ascii() => Self::Text(val.to_ascii_lowercase()),
            Expr::Concat(parts) => {
                let mut all = Vec::new();
                let mut literal_run = String::new();
                for part in parts {
                    match part {
                        Expr::Literal { val, .. } if val.is_ascii() => literal_run.push_str(val),
                        other => {
                            all.push(Self::Text(
                                std::mem::take(&mut literal_run).to_ascii_lowercase(),
                            ));
                            all.push(Self::from_expression(other));
                        }
                    }
                }
                all.push(Self::Text(literal_run.to_ascii_lowercase()));
                Self::All(all)
            }
            Expr::Alt(choices) => Self::Any(choices.iter().map(Self::from_expression).collect()),
            Expr::Group(inner) => Self::from_expression(inner),
            Expr::LookAround(inner, LookAround::LookAhead | LookAround::LookBehind) => {
                Self::from_expression(inner)
            }
            Expr::Repeat { child, lo: 1.., .. } => Self::from_expression(child),
            _ => Self::All(Vec::new()),
        }
    }

    fn find_longest_literal(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::All(all) => all
                .iter()
                .map(Self::find_longest_literal)
                .max_by_key(|text| text.len())
                .unwrap_or_default(),
            Self::Any(_) => "",
        }
    }

    fn are_present_in(&self, lowercase_text: &str) -> bool {
        match self {
            Self::Text(text) => lowercase_text.contains(text.as_str()),
            Self::All(all) => {
                all.iter().all(|required_literals| required_literals.are_present_in(lowercase_text))
            }
            Self::Any(any) => {
                any.iter().any(|required_literals| required_literals.are_present_in(lowercase_text))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use rstest::rstest;

    use super::*;

    fn find_in_text<'t>(regex: &LazyRegex, text: &'t str) -> Result<Option<&'t str>, RegexError> {
        regex.find_match(text, &text.to_ascii_lowercase())
    }

    #[rstest]
    #[case(r"\bship\s+--now(?!-ish)", "SHIP  --now", Some("SHIP  --now"))]
    #[case(r"\bship\s+--now(?!-ish)", "ship --now-ish", None)]
    #[case(r"(?<!dry-)run (a|b)\1", "run bb", Some("run bb"))]
    #[case(r"colou?r", "color", Some("color"))]
    #[case(r"\>\s*out\Z", "ls > out", Some("> out"))]
    #[case(r"löschen", "LÖSCHEN", Some("LÖSCHEN"))]
    fn find_match_returns_first_match(
        #[case] pattern: &str,
        #[case] text: &str,
        #[case] found: Option<&str>,
    ) {
        assert_eq!(find_in_text(&LazyRegex::new(pattern, true).unwrap(), text), Ok(found));
    }

    #[test]
    fn regex_is_not_compiled_without_required_literals() {
        let regex = LazyRegex::new(r"\bgit\s+(ship|launch)\b", true).unwrap();
        assert_eq!(find_in_text(&regex, "git status"), Ok(None));
        assert!(regex.compiled.get().is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn prefilter_rejects_no_matching_text(
            pattern in r"([abB]|[ab][?*+]|\.|\||\([ab]{1,2}\|[ab]{0,2}\)[?+]?|\(\?[=!][ab]\)){1,6}",
            text in "[abAB.]{0,6}",
        ) {
            let regex = LazyRegex::new(&pattern, true).unwrap();
            let matches = regex.get_or_compile().unwrap().is_match(&text).unwrap();
            prop_assert_eq!(find_in_text(&regex, &text).unwrap().is_some(), matches);
        }
    }
}
