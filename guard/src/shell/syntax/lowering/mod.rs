//! Lowers shell text to [`Command`]s through the parser library.
//!
//! Commands contain words and words contain commands, so the submodules are mutually recursive
//! methods of one type.

mod assignments;
mod braces;
mod commands;
mod heredoc;
mod redirections;
mod script;
mod source_text;
mod words;

use super::{Command, MAX_NESTING_DEPTH};

/// Parses `text` at the nesting depth `depth`. Lines with a syntax error become
/// [`Command::Unparsed`].
pub fn parse_script(text: &str, depth: usize) -> Command {
    Lowerer { depth }.parse_script(text)
}

/// Calls `work`, which parses and evaluates `text`, on a sufficiently large stack.
///
/// The parser library recurses once per list operator. Untouched stack pages are never committed.
pub fn run_with_sufficient_stack<T>(text: &str, work: impl FnOnce() -> T) -> T {
    let operator_count = text.bytes().filter(|byte| b";&|\n(!".contains(byte)).count();
    match operator_count {
        #[cfg(unix)]
        200.. => stacker::grow((operator_count << 12).clamp(32 << 20, 256 << 20), work),
        _ => work(),
    }
}

/// Lowers the constructs at one nesting depth.
#[derive(Clone, Copy)]
struct Lowerer {
    depth: usize,
}

impl Lowerer {
    /// Returns the lowerer for the next nesting level.
    fn descend(self) -> Self {
        Self { depth: self.depth + 1 }
    }

    fn is_too_deep(self) -> bool {
        self.depth > MAX_NESTING_DEPTH
    }
}
