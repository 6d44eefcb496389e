//! Lowers the parser library's words to [`Word`]s. The library identifies expansions but leaves the
//! quotes in the literal text.

use rable::{Node, NodeKind};

use super::{
    Lowerer,
    source_text::{
        create_too_deep_part, get_source_text, is_assignment, mark_tilde, parse_backticks,
        parse_words, take_name,
    },
};
use crate::shell::syntax::{
    Command, LENGTH_OPERATOR, Parameter, Subscript, Word, WordPart, parser_workarounds,
};

impl Lowerer {
    pub(super) fn lower_word(self, node: Node) -> Word {
        // A tilde is also expanded in an argument such as `of=~/file`.
        let sets_value =
            get_source_text(&node).contains("=~") && is_assignment(get_source_text(&node));
        let mut word_parts = self.lower_word_without_tilde(node);
        let name = sets_value.then(|| take_name(&mut word_parts));
        mark_tilde(&mut word_parts);
        word_parts.splice(..0, name.map(|name| WordPart::Text(name, false)));
        word_parts
    }

    pub(super) fn lower_word_without_tilde(self, node: Node) -> Word {
        match node.kind {
            NodeKind::Word { value, parts, .. } => {
                let mut parser = WordParser {
                    word_parts: Vec::new(),
                    quote: None,
                    quoted_from: 0,
                    source_text: &value,
                    after_arithmetic: &value,
                    after_literal: &value,
                    lowerer: self,
                };
                parts.into_iter().for_each(|part| parser.push_part(part.kind));
                parser.word_parts
            }
            NodeKind::CondTerm { value, .. } => self.parse_unquoted_text(&value),
            _ => Vec::new(),
        }
    }

    /// Parses `text` as one word, even if it contains unquoted whitespace.
    pub(super) fn parse_unquoted_text(self, text: &str) -> Word {
        if !text.contains(['$', '`', '\'', '"', '\\', '{']) {
            return vec![WordPart::Text(text.into(), false)];
        }
        if self.is_too_deep() {
            return vec![create_too_deep_part()];
        }
        // The surrounding `.` and `%` preserve leading and trailing whitespace, and prevent a `#` from
        // starting a comment.
        let Some(words) = parse_words(&format!(".{text}%")).filter(|_| !text.contains(" #")) else {
            return self.parse_quoted_text(text);
        };
        let mut word_parts = Vec::new();
        for word in words {
            word_parts.extend((!word_parts.is_empty()).then(|| WordPart::Text(" ".into(), false)));
            word_parts.extend(self.lower_word_without_tilde(word));
        }
        if let Some(WordPart::Text(first, _)) = word_parts.first_mut() {
            first.drain(..usize::from(first.starts_with('.')));
        }
        if let Some(WordPart::Text(last, _)) = word_parts.last_mut() {
            last.pop();
        }
        word_parts.retain(|part| !matches!(part, WordPart::Text(text, false) if text.is_empty()));
        word_parts
    }

    pub(super) fn parse_parameter(
        self,
        source_text: &str,
        operator: Option<String>,
        argument: Option<String>,
    ) -> Parameter {
        let (name, index) = source_text
            .split_once('[')
            .map_or((source_text, None), |(name, rest)| (name, rest.strip_suffix(']')));
        let subscript = match (index.unwrap_or(name), index) {
            ("@", _) => Subscript::Each,
            ("*", _) => Subscript::Joined,
            (_, Some(index)) => Subscript::One(self.parse_unquoted_text(index)),
            (_, None) => Subscript::Absent,
        };
        let mut argument = argument.map_or_default(|text| self.parse_unquoted_text(&text));
        if operator.as_deref().is_some_and(|operator| operator.ends_with(['-', '='])) {
            mark_tilde(&mut argument);
        }
        Parameter { name: name.into(), subscript, operator, argument }
    }
}

/// Tracks the quoting state across the parts of one word.
struct WordParser<'a> {
    word_parts: Word,
    quote: Option<char>,
    /// The number of parts when the current quote was opened.
    quoted_from: usize,
    /// The source text of the word.
    source_text: &'a str,
    /// The source text after the last arithmetic expansion.
    after_arithmetic: &'a str,
    /// The source text after the last literal or backtick substitution. Empty after a `$( )`, whose
    /// length is unknown.
    after_literal: &'a str,
    lowerer: Lowerer,
}

impl<'a> WordParser<'a> {
    fn push_part(&mut self, kind: NodeKind) {
        let (quoted, lowerer) = (self.quote.is_some(), self.lowerer.descend());
        let part = match kind {
            NodeKind::WordLiteral { value } => return self.push_literal(&value),
            NodeKind::ParamExpansion { param, op, arg } => {
                WordPart::Parameter(lowerer.parse_parameter(&param, op, arg), quoted)
            }
            NodeKind::ParamIndirect { param, op: None, .. } => {
                WordPart::Parameter(lowerer.parse_parameter(&param, Some("!".into()), None), quoted)
            }
            NodeKind::ParamLength { param } => WordPart::Parameter(
                lowerer.parse_parameter(&param, Some(LENGTH_OPERATOR.into()), None),
                quoted,
            ),
            NodeKind::CommandSubstitution { command, .. } => WordPart::Output(
                self.parse_escaped_backticks().unwrap_or_else(|| lowerer.lower_command(*command)),
                quoted,
            ),
            NodeKind::ProcessSubstitution { command, .. } => {
                WordPart::Pipe(lowerer.lower_command(*command))
            }
            NodeKind::AnsiCQuote { decoded, .. } => WordPart::Text(decoded, true),
            NodeKind::LocaleString { content, .. } => {
                return self.word_parts.extend(lowerer.parse_unquoted_text(&content));
            }
            NodeKind::BraceExpansion { content } => {
                let name = self.take_name_before_braces(&content).unwrap_or_default();
                return self.word_parts.extend(lowerer.parse_braces(&name, &content));
            }
            NodeKind::ArithmeticExpansion { .. } => {
                self.take_arithmetic().map_or(WordPart::Unknown, |text| {
                    WordPart::Arithmetic(lowerer.parse_quoted_text(text), quoted)
                })
            }
            _ => WordPart::Unknown,
        };
        self.word_parts.push(part);
    }

    /// Parses the next substitution if it uses backticks and contains escapes, which the library
    /// does not remove.
    fn parse_escaped_backticks(&mut self) -> Option<Command> {
        let rest = std::mem::take(&mut self.after_literal);
        let rest = &rest[rest.find('`').filter(|offset| !rest[..*offset].contains("$("))?..];
        let (text, length) = parse_backticks(rest, self.quote.is_some())?;
        self.after_literal = &rest[length..];
        rest[..length].contains('\\').then(|| self.lowerer.descend().parse_script(&text))
    }

    /// Removes and returns an unbraced `$name` directly before `braces`. Bash expands braces first,
    /// which may extend the name.
    fn take_name_before_braces(&mut self, braces: &str) -> Option<String> {
        let Some(WordPart::Parameter(Parameter { name, .. }, false)) = self.word_parts.last()
        else {
            return None;
        };
        let name = Some(format!("${name}"))
            .filter(|name| self.source_text.contains(&format!("{name}{braces}")))?;
        self.word_parts.pop();
        Some(name)
    }

    /// Returns the source text of the next `$(( ))`, which the library discards.
    fn take_arithmetic(&mut self) -> Option<&'a str> {
        let (_, rest) = self.after_arithmetic.split_once("$((")?;
        let (inside, after_arithmetic) = parser_workarounds::split_arithmetic(rest)?;
        self.after_arithmetic = after_arithmetic;
        Some(inside)
    }

    fn push_literal(&mut self, text: &str) {
        if self.quote != Some('\'')
            && let Some(part) = self.parse_deep_substitution(text)
        {
            return self.word_parts.push(part);
        }
        self.after_literal = self.after_literal.split_once(text).map_or("", |(_, rest)| rest);
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            match (self.quote, c) {
                (Some(quote), _) if c == quote => {
                    self.quote = None;
                    // Empty quotes produce an empty word, unlike `"$@"` without arguments.
                    if self.word_parts.len() == self.quoted_from {
                        self.get_current_text(true);
                    }
                }
                (None, '\'' | '"') => {
                    (self.quote, self.quoted_from) = (Some(c), self.word_parts.len())
                }
                (None | Some('"'), '\\') => match chars.next().unwrap_or('\\') {
                    '\n' => {}
                    next if self.quote.is_none() || matches!(next, '$' | '`' | '"' | '\\') => {
                        self.get_current_text(true).push(next)
                    }
                    next => self.get_current_text(true).extend(['\\', next]),
                },
                (quote, _) => self.get_current_text(quote.is_some()).push(c),
            }
        }
    }

    /// Parses a substitution that the library left as text, because it is nested three levels deep
    /// or has a syntax error.
    fn parse_deep_substitution(&mut self, text: &str) -> Option<WordPart> {
        let (opener, inside) = text.strip_suffix(')')?.split_at_checked(2)?;
        let lowerer = self.lowerer.descend();
        match (opener, self.quote) {
            ("$(", quote) => {
                let command =
                    self.parse_escaped_backticks().unwrap_or_else(|| lowerer.parse_script(inside));
                Some(WordPart::Output(command, quote.is_some()))
            }
            ("<(" | ">(", None) => Some(WordPart::Pipe(lowerer.parse_script(inside))),
            _ => None,
        }
    }

    /// Returns the last text part, after starting a new one if its quoting differs from `quoted`.
    fn get_current_text(&mut self, quoted: bool) -> &mut String {
        if !matches!(self.word_parts.last(), Some(WordPart::Text(_, last)) if *last == quoted) {
            self.word_parts.push(WordPart::Text(String::new(), quoted));
        }
        match self.word_parts.last_mut() {
            Some(WordPart::Text(text, _)) => text,
            _ => unreachable!("a text part was just pushed"),
        }
    }
}
