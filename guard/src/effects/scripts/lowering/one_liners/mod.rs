//! Lowers the subset of Perl, Ruby and PHP that one-liners use: calls, strings, assignments and loops over a list.
//!
//! The parser skips every token that it does not recognize, and treats every block under a condition as optional.

mod lexer;

use hookspec_specs::languages::Function;

use self::lexer::{Token, is_name_char, tokenize_source};
use super::state::LoweringState;
use crate::effects::scripts::{
    ir::{Block, Expression, Operator, Parameter, Pattern, Statement},
    language::Language::{self, Perl, Php, Ruby},
};

/// Keywords that start a conditional block, or that make the preceding statement conditional.
const CONDITION_KEYWORDS: [&str; 5] = ["if", "unless", "while", "until", "case"];

/// Other keywords that are never operands.
const OTHER_KEYWORDS: [&str; 8] = ["for", "foreach", "as", "and", "or", "do", "end", "then"];

/// The variable that holds the current line or item.
const TOPIC_VARIABLE: &str = "$_";

pub(super) fn lower_program(code: &str, language: Language, state: &LoweringState) -> Block {
    let tokens = tokenize_source(code, language);
    Parser { tokens: &tokens, language, state }.parse_block("")
}

struct Parser<'a> {
    tokens: &'a [Token],
    language: Language,
    state: &'a LoweringState,
}

impl Parser<'_> {
    fn is_next(&self, text: &str) -> bool {
        matches!(self.tokens.first(), Some(Token::Name(it) | Token::Operator(it)) if it == text)
    }

    fn consume_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is_next(text)) && self.tokens.split_off_first().is_some()
    }

    /// Parses statements up to and including the token `closing`.
    fn parse_block(&mut self, closing: &str) -> Block {
        let mut block = Vec::new();
        while !self.tokens.is_empty() && !self.consume_any(&[closing]) {
            let remaining = self.tokens.len();
            block.extend(self.state.enter_node(|| self.parse_statement()).flatten());
            if self.tokens.len() == remaining {
                self.tokens.split_off_first();
            }
        }
        block
    }

    fn parse_body(&mut self) -> Block {
        let closing = if self.language == Ruby {
            "end"
        } else if self.consume_any(&["{"]) {
            "}"
        } else {
            ";"
        };
        self.parse_block(closing)
    }

    fn parse_statement(&mut self) -> Option<Statement> {
        if self.consume_any(&CONDITION_KEYWORDS) {
            let test = self.parse_expression().into_iter().collect();
            return Some(Statement::new_optional(test, self.parse_body()));
        }
        if self.language != Ruby && self.consume_any(&["{"]) {
            let consequent = self.parse_block("}");
            return Some(Statement::If {
                test: Expression::Boolean(true),
                consequent,
                alternate: Vec::new(),
            });
        }
        if self.language != Ruby && self.consume_any(&["for", "foreach"]) {
            let mut target = if self.is_next("(") { None } else { self.parse_primary() };
            self.consume_any(&["("]);
            let mut items = self.parse_list();
            if self.consume_any(&["as"]) {
                target = self.parse_primary();
            }
            items.extend(self.parse_items(")"));
            return Some(build_loop(target, items, self.parse_body()));
        }
        let statement = Statement::Expression(self.parse_expression()?);
        Some(if self.consume_any(&["for", "foreach"]) {
            build_loop(None, self.parse_list(), vec![statement])
        } else if self.consume_any(&["if"]) {
            let test = self.parse_expression().unwrap_or(Expression::UNKNOWN);
            Statement::If { test, consequent: vec![statement], alternate: Vec::new() }
        } else if self.consume_any(&CONDITION_KEYWORDS) {
            Statement::new_optional(self.parse_list(), vec![statement])
        } else {
            statement
        })
    }

    /// Parses an expression, with all binary operators at one precedence. Consumes nothing if none starts here.
    fn parse_expression(&mut self) -> Option<Expression> {
        let left = self.parse_primary()?;
        self.state.enter_node(|| self.parse_operations(left))
    }

    /// Parses the member accesses, calls and binary operators that follow `left`.
    fn parse_operations(&mut self, left: Expression) -> Expression {
        let combined = if let [Token::Operator(dot), Token::Name(member), rest @ ..] = self.tokens
            && dot == "."
        {
            self.tokens = rest;
            let callee = match member.as_str() {
                "sub!" | "gsub!" => {
                    Expression::new_assignment(left.into_pattern(), Expression::UNKNOWN)
                }
                _ => Expression::new_member(left, member),
            };
            // Ruby calls a method without parentheses, but a constant is only a namespace.
            if self.language == Ruby && member.starts_with(char::is_lowercase) {
                self.parse_call(callee)
            } else {
                callee
            }
        } else if self.is_next("(") && matches!(left, Expression::Name(_) | Expression::Member(..))
        {
            self.parse_call(left)
        } else if self.consume_any(&["["]) {
            let key = self.parse_items("]").pop().unwrap_or(Expression::UNKNOWN).into();
            match left {
                Expression::Name(name) if name == "Dir" => Expression::Builtin(Function::Glob, key),
                _ => Expression::Index(left.into(), key),
            }
        } else if matches!(&left, Expression::Name(name) if name == "$ENV")
            && self.consume_any(&["{"])
        {
            let key = match self.parse_items("}").pop() {
                Some(Expression::Name(name)) if !name.starts_with('$') => Expression::String(name),
                key => key.unwrap_or(Expression::UNKNOWN),
            };
            Expression::Index(left.into(), key.into())
        } else {
            return self.parse_binary(left);
        };
        self.state.enter_node(|| self.parse_operations(combined)).unwrap_or(Expression::UNKNOWN)
    }

    fn parse_binary(&mut self, left: Expression) -> Expression {
        let Some(Token::Operator(operator) | Token::Name(operator)) = self.tokens.first() else {
            return left;
        };
        let combine: fn(Expression, Expression) -> Expression = match operator.as_str() {
            "=" => |left, right| Expression::new_assignment(left.into_pattern(), right),
            "=~" => |left, right| match right {
                Expression::Assign { .. } => {
                    Expression::new_assignment(left.into_pattern(), Expression::UNKNOWN)
                }
                _ => Expression::Unknown(vec![left, right]),
            },
            "+=" | ".=" => |left, right| {
                Expression::new_assignment(left.into_pattern(), Expression::Unknown(vec![right]))
            },
            "+" => |left, right| Expression::new_binary(Operator::Add, left, right),
            "&&" | "and" | "?" => |left, right| Expression::new_binary(Operator::And, left, right),
            "||" | "or" => |left, right| Expression::new_binary(Operator::Or, left, right),
            "==" | "!=" | "!~" | "eq" | "ne" | "<" | ">" => {
                |left, right| Expression::Unknown(vec![left, right])
            }
            _ => return left,
        };
        self.tokens.split_off_first();
        combine(left, self.parse_expression().unwrap_or(Expression::UNKNOWN))
    }

    fn parse_primary(&mut self) -> Option<Expression> {
        while self.consume_any(&["my", "our", "new"]) {}
        let (token, rest) = self.tokens.split_first()?;
        let is_operand = match token {
            Token::Name(name) => {
                ![&CONDITION_KEYWORDS[..], &OTHER_KEYWORDS].concat().contains(&name.as_str())
            }
            Token::Operator(operator) => matches!(operator.as_str(), "(" | "[" | "!"),
            _ => true,
        };
        self.tokens = is_operand.then_some(rest)?;
        self.state.enter_node(|| self.lower_token(token))
    }

    fn lower_token(&mut self, token: &Token) -> Expression {
        let lower_topic_assignment =
            |value| Expression::new_assignment(Pattern::Name(TOPIC_VARIABLE.into()), value);
        match token {
            Token::Name(name) if let Ok(number) = name.parse() => Expression::Integer(number),
            Token::Name(name) if name == "true" || name == "false" => {
                Expression::Boolean(name == "true")
            }
            Token::Name(name)
                if self.language.find_function(name).is_some() && self.is_before_arguments() =>
            {
                self.parse_call(Expression::Name(name.clone()))
            }
            Token::Name(name) if self.language == Ruby && (name == "sub" || name == "gsub") => {
                lower_topic_assignment(Expression::UNKNOWN)
            }
            Token::Name(name) => Expression::Name(name.clone()),
            Token::String { text, is_interpolated: false } => Expression::String(text.clone()),
            Token::String { text, .. } => self.lower_interpolated(text),
            Token::Command(text) => {
                Expression::Builtin(Function::Capture, self.lower_interpolated(text).into())
            }
            Token::Words(text) => Expression::List(
                text.split_whitespace().map(|it| Expression::String(it.into())).collect(),
            ),
            Token::Angle(glob) if glob.contains('*') => {
                Expression::Builtin(Function::Glob, self.lower_interpolated(glob).into())
            }
            Token::Angle(handle) => lower_topic_assignment(Expression::new_member(
                Expression::Name(handle.clone()),
                "readline",
            )),
            Token::Pattern { is_substitution: true } => lower_topic_assignment(Expression::UNKNOWN),
            Token::Pattern { .. } => Expression::UNKNOWN,
            Token::Operator(operator) if operator == "!" => {
                Expression::Unknown(self.parse_expression().into_iter().collect())
            }
            Token::Operator(operator) if operator == "[" => Expression::List(self.parse_items("]")),
            Token::Operator(_) => match <[_; 1]>::try_from(self.parse_items(")")) {
                Ok([item]) => item,
                Err(items) => Expression::List(items),
            },
        }
    }

    /// Whether the preceding name is called, as opposed to being a variable such as Ruby's `p`.
    fn is_before_arguments(&self) -> bool {
        !matches!(self.tokens.first(), Some(Token::Operator(it)) if !["(", ";", "}"].contains(&it.as_str()))
    }

    /// Parses the arguments of `callee`, which need no parentheses, and a Ruby block.
    fn parse_call(&mut self, callee: Expression) -> Expression {
        let mut arguments = match self.tokens.first() {
            _ if self.consume_any(&["("]) => self.parse_items(")"),
            Some(Token::Operator(_)) => Vec::new(),
            _ => self.parse_list(),
        };
        if self.language == Ruby {
            arguments.extend(self.parse_ruby_block());
        }
        let Expression::Name(name) = &callee else {
            return Expression::new_call(callee, arguments);
        };
        match (self.language, name.as_str()) {
            (Perl, "open") => return build_perl_open(callee, arguments),
            // `print HANDLE "text"` writes to a file.
            (Perl, "print" | "printf" | "say")
                if arguments.len() == 1 && self.is_before_string_or_variable() =>
            {
                return Expression::Unknown(self.parse_list());
            }
            (Perl | Ruby, "print" | "say" | "unlink") if arguments.is_empty() => {
                arguments.push(Expression::Name(TOPIC_VARIABLE.into()));
            }
            _ => {}
        }
        Expression::new_call(callee, arguments)
    }

    fn is_before_string_or_variable(&self) -> bool {
        match self.tokens.first() {
            Some(Token::Name(name)) => name.starts_with('$'),
            next => matches!(next, Some(Token::String { .. })),
        }
    }

    fn parse_ruby_block(&mut self) -> Option<Expression> {
        let closing = if self.is_next("{") { "}" } else { "end" };
        self.consume_any(&["{", "do"]).then_some(())?;
        let mut parameters = Vec::new();
        if self.consume_any(&["|"]) {
            while let [Token::Name(name), Token::Operator(separator), rest @ ..] = self.tokens {
                self.tokens = rest;
                parameters.push(Parameter { target: Pattern::Name(name.clone()), default: None });
                if separator == "|" {
                    break;
                }
            }
        }
        let mut body = self.parse_block(closing);
        if let Some(Statement::Expression(last)) =
            body.pop_if(|it| matches!(it, Statement::Expression(_)))
        {
            body.push(Statement::Return(last));
        }
        Some(Expression::new_function(parameters, body))
    }

    /// Parses comma-separated expressions.
    fn parse_list(&mut self) -> Vec<Expression> {
        let mut items = Vec::from_iter(self.parse_expression());
        while self.consume_any(&[","]) {
            items.extend(self.parse_expression());
        }
        items
    }

    /// Parses the items up to and including `closing`. An item that is not a single expression is unknown.
    fn parse_items(&mut self, closing: &str) -> Vec<Expression> {
        let mut items = Vec::new();
        while !self.tokens.is_empty() && !self.consume_any(&[closing]) {
            let (mut parts, mut has_skipped) = (Vec::new(), false);
            while !self.tokens.is_empty() && !self.is_next(closing) && !self.consume_any(&[","]) {
                match self.parse_expression() {
                    Some(part) => parts.push(part),
                    None => {
                        has_skipped |=
                            self.tokens.split_off_first() != Some(&Token::Operator(";".into()))
                    }
                }
            }
            items.push(match <[_; 1]>::try_from(parts) {
                Ok([item]) if !has_skipped => item,
                Ok(parts) => Expression::Unknown(parts.into()),
                Err(parts) => Expression::Unknown(parts),
            });
        }
        items
    }

    /// Lowers the source `text` of a string with escapes and interpolated code.
    fn lower_interpolated(&self, mut text: &str) -> Expression {
        let (mut parts, mut literal) = (Vec::new(), String::new());
        while let Some(c) = text.chars().next() {
            if let Some((code, rest)) = split_interpolation(text, self.language) {
                let tokens = tokenize_source(code, self.language);
                let value = Parser { tokens: &tokens, ..*self }.parse_items("").pop();
                parts.push(Expression::String(std::mem::take(&mut literal)));
                parts.push(value.unwrap_or(Expression::UNKNOWN));
                text = rest;
                continue;
            }
            let mut chars = text[c.len_utf8()..].chars();
            literal.push(match (c == '\\').then(|| chars.next()).flatten() {
                Some('n') => '\n',
                Some('t') => '\t',
                escaped => escaped.unwrap_or(c),
            });
            text = chars.as_str();
        }
        parts.push(Expression::String(literal));
        Expression::Template(parts)
    }
}

/// Builds a loop over `items`, whose lists are flattened. The default `target` is the topic variable.
fn build_loop(target: Option<Expression>, items: Vec<Expression>, body: Block) -> Statement {
    Statement::For {
        target: target.map_or(Pattern::Name(TOPIC_VARIABLE.into()), Expression::into_pattern),
        iterable: Expression::List(
            items.into_iter().map(|it| Expression::Spread(it.into())).collect(),
        ),
        body,
    }
}

/// Builds `HANDLE = open(PATH, MODE)` from the arguments of Perl's `open`, whose mode is `<`, `>` or `>>`.
fn build_perl_open(callee: Expression, arguments: Vec<Expression>) -> Expression {
    let mut arguments = arguments.into_iter();
    let handle = arguments.next().map_or(Pattern::Ignore, Expression::into_pattern);
    let mut parts = match arguments.next() {
        Some(Expression::Template(parts)) => parts,
        other => other.into_iter().collect(),
    };
    let mut mode = "r";
    if let Some(Expression::String(prefix)) = parts.first_mut() {
        let modes = [("+<", "r+"), (">>", "a"), (">", "w"), ("+>", "w")];
        mode = modes.iter().find(|(it, _)| prefix.starts_with(it)).map_or(mode, |(_, mode)| mode);
        *prefix = prefix.trim_start_matches(['<', '>', '+', ' ']).into();
    }
    let path = arguments.next().unwrap_or(Expression::Template(parts));
    Expression::new_assignment(
        handle,
        Expression::new_call(callee, [path, Expression::String(mode.into())]),
    )
}

/// Splits `text` into the code that it starts by interpolating, and the remaining text.
fn split_interpolation(text: &str, language: Language) -> Option<(&str, &str)> {
    if matches!(language, Perl | Php) {
        let name = text
            .strip_prefix('$')
            .filter(|name| name.starts_with(is_name_char) || name.starts_with('{'))?;
        let end = if name.starts_with("ENV{") || name.starts_with('{') {
            name.find('}').map(|offset| offset + 1)
        } else {
            name.find(|c| !is_name_char(c))
        };
        return Some(text.split_at(1 + end.unwrap_or(name.len())));
    }
    let code = text.strip_prefix("#{")?;
    Some(code.split_once('}').unwrap_or((code, "")))
}
