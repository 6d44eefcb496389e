//! Tokenizes and evaluates the expressions of a justfile.

use crate::effects::tasks::plan::{MAX_DEPTH, is_name_char};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// The contents of a quoted string.
    Text(&'a str),
    /// A backtick command, whose output is unknown.
    Command,
    Symbol(char),
}

/// Splits `line` into tokens, up to a comment.
pub(super) fn tokenize_line(line: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next().filter(|c| *c != '#') {
        let tail = &rest[first.len_utf8()..];
        let token;
        (token, rest) = match first {
            '\'' | '"' | '`' => {
                let (text, tail) = tail.split_once(first).unwrap_or((tail, ""));
                (if first == '`' { Token::Command } else { Token::Text(text) }, tail)
            }
            _ if is_name_char(first) => {
                let (name, tail) =
                    rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
                (Token::Name(name), tail)
            }
            _ => (Token::Symbol(first), tail),
        };
        tokens.push(token);
        rest = rest.trim_start();
    }
    tokens
}

/// Returns the number of tokens in the value at the start of `tokens`: a string, a name, a call or
/// a parenthesized expression.
pub(super) fn measure_value(tokens: &[Token], allows_call: bool) -> usize {
    let is_call = allows_call && matches!(tokens, [Token::Name(_), Token::Symbol('('), ..]);
    let mut depth = 0_usize;
    let is_end = |token: &Token| {
        match token {
            Token::Symbol('(') => depth += 1,
            Token::Symbol(')') => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    };
    let start = usize::from(is_call);
    tokens[start..].iter().position(is_end).map_or(tokens.len(), |index| start + index + 1)
}

/// Resolves the names and functions of an expression. `None` represents an unknown value.
pub(super) trait Resolver {
    fn get_value(&self, name: &str) -> Option<String>;
    fn call_function(&self, name: &str, arguments: &[Option<String>]) -> Option<String>;
}

/// Evaluates strings, variables, calls and the `+` and `/` operators. Returns `None` for other
/// syntax and for unknown values.
pub(super) fn evaluate_expression(
    tokens: &[Token],
    resolver: &dyn Resolver,
    depth: usize,
) -> Option<String> {
    /// The maximum size of a value. It terminates exponential growth.
    const MAX_VALUE_BYTES: usize = 64 << 10;
    let (mut result, mut rest) = (String::new(), tokens);
    while let Some(first) = rest.first() {
        let (value, tail) = rest.split_at(measure_value(rest, true));
        let evaluate = |tokens| evaluate_expression(tokens, resolver, depth + 1);
        result += &match (first, value) {
            _ if depth > MAX_DEPTH || result.len() > MAX_VALUE_BYTES => return None,
            (Token::Symbol('+'), _) => String::new(),
            (Token::Symbol('/'), _) => "/".into(),
            (Token::Text(text), _) => (*text).into(),
            (Token::Name(name), [_]) => resolver.get_value(name)?,
            (Token::Name(name), [_, _, arguments @ .., _]) => {
                let arguments = arguments.split(|token| *token == Token::Symbol(','));
                let values: Vec<_> =
                    arguments.filter(|tokens| !tokens.is_empty()).map(evaluate).collect();
                resolver.call_function(name, &values)?
            }
            (Token::Symbol('('), [_, inner @ .., _]) => evaluate(inner)?,
            _ => return None,
        };
        rest = tail;
    }
    Some(result)
}
