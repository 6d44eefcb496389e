//! Parses source code and lowers it to the intermediate representation.

mod javascript;
mod one_liners;
mod python;
mod state;

pub(super) use self::state::NestingError;
use self::state::{LoweringState, encode_markers};
use super::{ir::Block, language::Language};

/// Lowers `code`, which may contain unknown segments. Statements with syntax errors are omitted.
pub(super) fn lower_source(language: Language, code: &str) -> Result<Block, NestingError> {
    let state = LoweringState::default();
    let block = match language {
        Language::Python => python::lower_module(&encode_markers(code), &state),
        Language::Javascript => javascript::lower_program(&encode_markers(code), &state),
        _ => one_liners::lower_program(code, language, &state),
    };
    state.check_depth().map(|()| block)
}

/// Runs `work`, which parses and evaluates `code`, on a stack that is large enough for the parser libraries.
///
/// They recurse once for each level of nesting, without a limit. Stack pages that are never touched cost nothing.
pub(super) fn run_with_stack_for<T>(code: &str, work: impl FnOnce() -> T) -> T {
    match code.len() {
        #[cfg(unix)]
        length @ 512.. => stacker::grow(length.saturating_mul(16 << 10).min(1 << 30), work),
        _ => work(),
    }
}
