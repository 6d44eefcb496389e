//! Tokenizes Perl, Ruby and PHP, so that text in strings, patterns and comments is never taken for code.

use crate::effects::scripts::language::Language::{self, Perl, Php, Ruby};

/// Operators that are a single token despite having two characters.
const COMPOUND_OPERATORS: [&str; 12] =
    ["==", "!=", "<=", ">=", "=>", "&&", "||", "=~", "!~", "+=", "-=", ".="];

/// Words after which `/` starts a pattern.
const WORDS_BEFORE_PATTERN: [&str; 11] =
    ["if", "unless", "return", "and", "or", "not", "split", "grep", "when", "while", "print"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// An identifier with its sigil, a keyword or a number.
    Name(String),
    /// A string literal's source text.
    String { text: String, is_interpolated: bool },
    /// Shell text in backticks.
    Command(String),
    /// `qw(a b)` or `%w[a b]`.
    Words(String),
    /// Perl's `<HANDLE>` or `<*.log>`.
    Angle(String),
    /// A regular expression, or a substitution.
    Pattern { is_substitution: bool },
    /// An operator or a bracket. `->` and `::` become `.`, a concatenating `.` becomes `+`, and a statement end becomes `;`.
    Operator(String),
}

pub(super) fn tokenize_source(code: &str, language: Language) -> Vec<Token> {
    let mut lexer = Lexer { rest: code, language, tokens: Vec::new(), after_heredoc: None };
    while let Some(c) = lexer.rest.chars().next() {
        let token = lexer.read_token(c);
        lexer.tokens.extend(token);
    }
    lexer.tokens
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

struct Lexer<'a> {
    rest: &'a str,
    language: Language,
    tokens: Vec<Token>,
    /// The text after a here-document whose body starts on the next line.
    after_heredoc: Option<&'a str>,
}

impl<'a> Lexer<'a> {
    /// Consumes at least the next character, `c`.
    fn read_token(&mut self, c: char) -> Option<Token> {
        let language = self.language;
        if c == '#' || language == Php && self.rest.starts_with("//") {
            self.take_while(|c| c != '\n');
            return None;
        }
        if language == Php && self.consume_prefix("/*") {
            self.rest = self.rest.split_once("*/").map_or("", |(_, rest)| rest);
            return None;
        }
        if self.consume_prefix("\n") {
            self.rest = self.after_heredoc.take().unwrap_or(self.rest);
            return (language == Ruby).then(|| Token::Operator(";".into()));
        }
        if !self.take_while(|c| c != '\n' && c.is_whitespace()).is_empty() {
            return None;
        }
        if let Some(token) = self.read_literal(c) {
            return Some(token);
        }
        let start = self.rest;
        if is_name_char(c) || c == '$' || c == '@' && language != Php {
            self.rest = &start[c.len_utf8()..];
            if c == '$' && language == Perl {
                self.rest = self.rest.strip_prefix(['#', '/']).unwrap_or(self.rest);
            }
            self.take_while(is_name_char);
            if language == Ruby {
                self.rest = self.rest.strip_prefix(['?', '!']).unwrap_or(self.rest);
            }
            return Some(Token::Name(start[..start.len() - self.rest.len()].into()));
        }
        if self.consume_prefix("::") || self.consume_prefix("->") {
            return Some(Token::Operator(".".into()));
        }
        let compound = COMPOUND_OPERATORS.into_iter().find(|it| start.starts_with(it));
        let operator = compound.unwrap_or(&start[..c.len_utf8()]);
        self.rest = &start[operator.len()..];
        Some(Token::Operator(
            if operator == "." && language != Ruby { "+" } else { operator }.into(),
        ))
    }

    /// Reads the literal that starts with `c`. Consumes nothing if there is none.
    fn read_literal(&mut self, c: char) -> Option<Token> {
        match (self.language, c) {
            (_, '`') => Some(Token::Command(self.take_delimited().into())),
            (_, '\'' | '"') => Some(Token::String {
                text: self.take_delimited().into(),
                is_interpolated: c == '"',
            }),
            (Perl | Ruby, '/') if self.expects_operand() => {
                self.take_delimited();
                self.take_while(is_name_char);
                Some(Token::Pattern { is_substitution: false })
            }
            (_, '<') => self.read_heredoc().or_else(|| self.read_angle_operator()),
            (Perl, _) | (Ruby, '%') => self.read_quote_operator(),
            _ => None,
        }
    }

    /// Reads Perl's `q()`, `qw()` and `s///`, Ruby's `%q()`, and their variants.
    fn read_quote_operator(&mut self) -> Option<Token> {
        let is_delimiter =
            |&(offset, c): &(usize, char)| !is_name_char(c) && (offset, c) != (0, '%');
        let (length, delimiter) = self.rest.char_indices().take(3).find(is_delimiter)?;
        let operator = &self.rest[..length];
        let build_token: fn(String) -> Token = match (self.language, operator) {
            _ if !"/|#!~@:'\"{([<".contains(delimiter) => return None,
            (Perl, "q") | (Ruby, "%q") => |text| Token::String { text, is_interpolated: false },
            (Perl, "qq") | (Ruby, "%Q" | "%") => {
                |text| Token::String { text, is_interpolated: true }
            }
            (Perl, "qx") | (Ruby, "%x") => Token::Command,
            (Perl, "qw") | (Ruby, "%w" | "%W" | "%i") => Token::Words,
            (Perl, "qr" | "m") | (Ruby, "%r") => |_| Token::Pattern { is_substitution: false },
            (Perl, "s" | "tr" | "y") => |_| Token::Pattern { is_substitution: true },
            _ => return None,
        };
        self.rest = &self.rest[length..];
        let token = build_token(self.take_delimited().into());
        if token == (Token::Pattern { is_substitution: true }) {
            if get_closing_delimiter(delimiter) == delimiter {
                self.take_until(delimiter, delimiter);
            } else {
                self.take_while(char::is_whitespace);
                self.take_delimited();
            }
            self.take_while(is_name_char);
        }
        Some(token)
    }

    fn read_angle_operator(&mut self) -> Option<Token> {
        let length = self.rest[1..].find(|c: char| c.is_whitespace() || "<>".contains(c))?;
        let (content, rest) = self.rest[1..].split_at(length);
        self.rest = rest.strip_prefix('>').filter(|_| self.language == Perl)?;
        Some(Token::Angle(content.into()))
    }

    fn read_heredoc(&mut self) -> Option<Token> {
        let header = self.rest.strip_prefix("<<")?;
        let header = header.strip_prefix(['<', '~', '-']).unwrap_or(header);
        let quoted = header.strip_prefix(['\'', '"']);
        let unquoted = quoted.unwrap_or(header);
        let (tag, rest) = unquoted.split_at(unquoted.find(|c| !is_name_char(c))?);
        if !tag.starts_with(|c: char| c.is_ascii_uppercase()) {
            return None;
        }
        self.rest = rest.strip_prefix(['\'', '"']).filter(|_| quoted.is_some()).unwrap_or(rest);
        let following = self.after_heredoc.or_else(|| Some(rest.split_once('\n')?.1)).unwrap_or("");
        let is_body = |line: &&str| line.trim().trim_end_matches([';', ')']) != tag;
        let length = following.split_inclusive('\n').take_while(is_body).map(str::len).sum();
        let (body, after) = following.split_at(length);
        self.after_heredoc = Some(after.trim_start().strip_prefix(tag).unwrap_or(""));
        Some(Token::String { text: body.into(), is_interpolated: !header.starts_with('\'') })
    }

    /// Whether an operand comes next, so that `/` starts a pattern and is not a division.
    fn expects_operand(&self) -> bool {
        match self.tokens.last() {
            None => true,
            Some(Token::Operator(operator)) => !matches!(operator.as_str(), ")" | "]" | "}"),
            Some(Token::Name(name)) => WORDS_BEFORE_PATTERN.contains(&name.as_str()),
            Some(_) => false,
        }
    }

    /// Consumes a delimiter, the text up to its counterpart, and that counterpart. Returns the text.
    fn take_delimited(&mut self) -> &'a str {
        let Some(opening) = self.rest.chars().next() else { return "" };
        self.rest = &self.rest[opening.len_utf8()..];
        self.take_until(opening, get_closing_delimiter(opening))
    }

    fn take_until(&mut self, opening: char, closing: char) -> &'a str {
        let text = self.rest;
        let (mut depth, mut chars) = (0, text.char_indices());
        while let Some((offset, c)) = chars.next() {
            match c {
                '\\' => drop(chars.next()),
                _ if c == closing && depth == 0 => {
                    self.rest = chars.as_str();
                    return &text[..offset];
                }
                _ if c == closing => depth -= 1,
                _ if c == opening => depth += 1,
                _ => {}
            }
        }
        self.rest = "";
        text
    }

    fn consume_prefix(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|c| !predicate(c)).unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }
}

fn get_closing_delimiter(opening: char) -> char {
    match opening {
        '(' => ')',
        '[' => ']',
        '{' => '}',
        '<' => '>',
        other => other,
    }
}
