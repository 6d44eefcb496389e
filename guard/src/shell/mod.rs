//! Parses and interprets shell text. Executes nothing, and performs I/O only through
//! `interpreter::Runtime`.

pub mod arithmetic;
pub mod batch;

pub mod interpreter;
pub mod pattern;
pub mod powershell;
pub mod syntax;

/// Quotes `text` as one shell word.
pub fn quote_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
