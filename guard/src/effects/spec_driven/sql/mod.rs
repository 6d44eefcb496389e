//! Finds the destructive statements in SQL text. The caller determines whether the text is sent to
//! a database.
//!
//! `sqlparser` tokenizes each dialect. Statements are recognized from the tokens, because its
//! parser rejects much that real databases accept, and a rejected `DROP` must not pass.

mod script;
mod statement;

use hookspec_specs::programs::Language;
use sqlparser::{
    dialect::{
        Dialect, GenericDialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect,
    },
    tokenizer::{Token, Tokenizer},
};

use self::script::SqlSummary;
use crate::{effects::Effect, model::symbolic_string::replace_unknown};

/// The identifier that replaces an unknown segment.
const UNKNOWN: &str = "_unknown_";

/// Text that contains none of these keywords destroys nothing and creates no database, and is not tokenized.
const KEYWORDS: [&str; 7] =
    ["drop", "truncate", "delete", "update", "replace", "overwrite", "database"];

/// Maximum number of times that tokenizing restarts after an error, such as an unclosed quote.
const MAX_TOKENIZER_RESTARTS: usize = 16;

/// Returns the destructive effects of executing `text`, which may contain unknown segments.
pub fn compute_sql_effects(text: &str, language: Language) -> Vec<Effect> {
    analyze_sql(text, language).violations.into_iter().map(|(_, violation)| violation).collect()
}

/// Returns what executing `text` destroys and creates.
pub(super) fn analyze_sql(text: &str, language: Language) -> SqlSummary {
    let lowered = text.to_ascii_lowercase();
    if !KEYWORDS.iter().any(|keyword| lowered.contains(keyword)) {
        return SqlSummary::default();
    }
    let dialect: &dyn Dialect = match language {
        Language::Postgres => &PostgreSqlDialect {},
        Language::Mysql => &MySqlDialect {},
        Language::Sqlite => &SQLiteDialect {},
        Language::Mssql => &MsSqlDialect {},
        _ => &GenericDialect {},
    };
    script::summarize_script(
        &tokenize_sql(&strip_client_commands(&replace_unknown(text, UNKNOWN)), dialect),
        dialect,
    )
}

/// Returns the files that include commands in `text`, such as `\i` and `.read`, execute.
pub fn list_included_files(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let (command, file) = line.trim().split_once(char::is_whitespace)?;
        ["\\i", "\\ir", "\\include", "\\.", ".read", "source", ":r"]
            .iter()
            .any(|name| command.eq_ignore_ascii_case(name))
            .then(|| file.trim_matches([' ', ';', '\'', '"']))
    })
}

/// Replaces client meta-commands in `text` with semicolons, and removes the data rows that follow
/// `COPY … FROM stdin`.
fn strip_client_commands(text: &str) -> String {
    let mut sql = String::with_capacity(text.len());
    let mut in_rows = false;
    for line in text.lines() {
        let trimmed = line.trim();
        if in_rows {
            in_rows = trimmed != "\\.";
        } else if trimmed.starts_with(['\\', '.']) || trimmed.eq_ignore_ascii_case("go") {
            sql += ";\n";
        } else {
            in_rows = trimmed.starts_with("COPY ") && trimmed.ends_with("FROM stdin;");
            sql += line;
            sql.push('\n');
        }
    }
    sql
}

/// Tokenizes `text`, omitting whitespace and comments.
fn tokenize_sql(mut text: &str, dialect: &dyn Dialect) -> Vec<Token> {
    let mut tokens = Vec::new();
    for _ in 0..MAX_TOKENIZER_RESTARTS {
        let mut spanned = Vec::new();
        let outcome = Tokenizer::new(dialect, text).tokenize_with_location_into_buf(&mut spanned);
        let last_line = spanned.last().map_or(1, |last| last.span.end.line as usize);
        let read = spanned.into_iter().map(|spanned| spanned.token);
        tokens.extend(read.filter(|token| !matches!(token, Token::Whitespace(_))));
        let next_line = text.splitn(last_line + 1, '\n').nth(last_line);
        let (Err(_), Some(rest)) = (outcome, next_line) else { break };
        tokens.push(Token::SemiColon);
        text = rest;
    }
    tokens
}
