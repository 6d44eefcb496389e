//! Evaluates a sequence of SQL statements, ignoring routine definitions, rolled-back transactions
//! and tables that the script created.

use std::collections::HashSet;

use sqlparser::{
    dialect::{Dialect, PostgreSqlDialect, SQLiteDialect},
    tokenizer::Token,
};

use super::{
    UNKNOWN,
    statement::{self, DestructiveStatement, is_any_keyword, parse_object_name},
};
use crate::effects::{Effect, spec_driven::build_violation};

/// Object types whose definition contains statements that are not executed at definition time.
const ROUTINES: [&str; 7] = ["FUNCTION", "PROCEDURE", "PROC", "TRIGGER", "RULE", "EVENT", "POLICY"];

const MAX_QUOTING_DEPTH: usize = 3;

#[derive(Default)]
struct Script {
    losses: Vec<DestructiveStatement>,
    /// Objects that the script created, which contain no pre-existing data.
    created: HashSet<String>,
    created_databases: Vec<String>,
    /// Length of `losses` when the open transaction began.
    transaction: Option<usize>,
    /// Whether the statements belong to the `BEGIN … END` of a routine being defined.
    in_routine: bool,
    /// Nesting depth of quoted statement bodies.
    depth: usize,
}

/// The effects of a sequence of statements.
#[derive(Default)]
pub struct SqlSummary {
    /// Each violation with the database that it affects, or `None` for the client's default database.
    pub violations: Vec<(Option<String>, Effect)>,
    pub created_databases: Vec<String>,
}

pub(super) fn summarize_script(tokens: &[Token], dialect: &dyn Dialect) -> SqlSummary {
    let mut script = Script::default();
    script.evaluate_statements(tokens, dialect);
    script
        .losses
        .sort_by(|left, right| (left.rule, &left.database).cmp(&(right.rule, &right.database)));
    let groups = script
        .losses
        .chunk_by(|left, right| (left.rule, &left.database) == (right.rule, &right.database));
    let to_violation = |losses: &[DestructiveStatement]| {
        let names: Vec<_> = losses.iter().map(|loss| loss.name.replace(UNKNOWN, "…")).collect();
        (
            losses[0].database.clone(),
            build_violation(losses[0].rule, names.iter().map(String::as_str)),
        )
    };
    SqlSummary {
        violations: groups.map(to_violation).collect(),
        created_databases: script.created_databases,
    }
}

impl Script {
    fn evaluate_statements(&mut self, tokens: &[Token], dialect: &dyn Dialect) {
        for statement in tokens.split(|token| *token == Token::SemiColon) {
            let Some(first) = statement.first() else { continue };
            let has = |words: &[&str]| statement.iter().any(|token| is_any_keyword(token, words));
            if self.in_routine {
                self.in_routine =
                    !is_any_keyword(first, &["END"]) || has(&["IF", "LOOP", "WHILE", "CASE"]);
            } else if is_any_keyword(first, &["CREATE"])
                && statement.iter().take(8).any(|token| is_any_keyword(token, &ROUTINES))
            {
                self.in_routine = has(&["BEGIN"]) && !has(&["END"]);
            } else if is_any_keyword(first, &["ROLLBACK"]) && !has(&["TO"]) {
                self.roll_back_transaction(dialect);
            } else if is_any_keyword(first, &["COMMIT", "END"]) {
                self.transaction = None;
            } else if !is_any_keyword(first, &["EXPLAIN"]) || has(&["ANALYZE", "ANALYSE"]) {
                if self.depth == 0 && is_any_keyword(first, &["BEGIN", "START"]) {
                    self.transaction.get_or_insert(self.losses.len());
                }
                self.record_created_object(statement);
                let losses = statement::find_destructive_clauses(statement, dialect).into_iter();
                self.losses.extend(losses.filter(|loss| !self.created.contains(&loss.name)));
                self.evaluate_quoted_body(statement, dialect);
            }
        }
    }

    /// Evaluates the body of `DO $$ … $$` or `EXECUTE '…'`.
    fn evaluate_quoted_body(&mut self, statement: &[Token], dialect: &dyn Dialect) {
        let runs = |token| is_any_keyword(token, &["DO", "EXECUTE", "EXEC"]);
        let Some(start) = statement.iter().position(runs) else { return };
        let body = statement[start..].iter().take(4).find_map(|token| match token {
            Token::DollarQuotedString(body) => Some(&body.value),
            Token::SingleQuotedString(body) | Token::NationalStringLiteral(body) => Some(body),
            _ => None,
        });
        if let Some(body) = body.filter(|_| self.depth < MAX_QUOTING_DEPTH) {
            self.depth += 1;
            self.evaluate_statements(&super::tokenize_sql(body, dialect), dialect);
            self.depth -= 1;
        }
    }

    fn roll_back_transaction(&mut self, dialect: &dyn Dialect) {
        let Some(start) = self.transaction.take() else { return };
        // In other dialects, `DROP` and `TRUNCATE` may commit implicitly.
        let undoes_all = dialect.is::<PostgreSqlDialect>() || dialect.is::<SQLiteDialect>();
        let undone = self.losses.split_off(start);
        self.losses.extend(undone.into_iter().filter(|loss| !undoes_all && !loss.is_row_level));
    }

    fn record_created_object(&mut self, statement: &[Token]) {
        let kind = statement
            .iter()
            .take(4)
            .position(|t| is_any_keyword(t, &["TABLE", "DATABASE", "SCHEMA"]));
        if let Some(kind) = kind.filter(|_| is_any_keyword(&statement[0], &["CREATE"])) {
            let is_temporary =
                statement[..kind].iter().any(|t| is_any_keyword(t, &["TEMP", "TEMPORARY"]));
            let may_exist = statement[..statement.len().min(kind + 2)]
                .iter()
                .any(|token| is_any_keyword(token, &["IF", "REPLACE"]));
            if is_temporary || !may_exist {
                let name = parse_object_name(&statement[kind + 1..]).0;
                if is_any_keyword(&statement[kind], &["DATABASE"]) && !name.contains(UNKNOWN) {
                    self.created_databases.push(name.clone());
                }
                self.created.insert(name);
            }
        }
    }
}
