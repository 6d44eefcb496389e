//! The nesting limit and the encoding of unknown segments, which all languages share during lowering.

use std::{borrow::Cow, cell::Cell};

use crate::{
    effects::scripts::ir::Expression,
    model::symbolic_string::{has_unknown, is_marker},
};

/// Maximum depth of the syntax tree. It bounds the recursion of the evaluator.
const MAX_NESTING_DEPTH: usize = 256;

/// Prefix of the identifier that replaces a marker. Six hexadecimal digits follow.
const MARKER_PREFIX: &str = "__hookrail_marker_";

/// The syntax tree is deeper than the limit.
#[derive(Debug, thiserror::Error)]
#[error("the script nests more than {MAX_NESTING_DEPTH} levels deep")]
pub struct NestingError;

/// Tracks the depth of the node that is being lowered.
#[derive(Default)]
pub(super) struct LoweringState {
    depth: Cell<usize>,
    has_exceeded_limit: Cell<bool>,
}

impl LoweringState {
    /// Calls `lower` one level deeper, or returns `None` if that exceeds the limit.
    pub fn enter_node<T>(&self, lower: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        if depth >= MAX_NESTING_DEPTH {
            self.has_exceeded_limit.set(true);
            return None;
        }
        self.depth.set(depth + 1);
        let node = lower();
        self.depth.set(depth);
        Some(node)
    }

    pub fn check_depth(&self) -> Result<(), NestingError> {
        if self.has_exceeded_limit.get() { Err(NestingError) } else { Ok(()) }
    }
}

/// Replaces each marker in `code` with an identifier, so that an unknown segment outside a string is valid syntax.
pub(super) fn encode_markers(code: &str) -> Cow<'_, str> {
    if !has_unknown(code) {
        return code.into();
    }
    let mut encoded = String::with_capacity(code.len());
    for c in code.chars() {
        if is_marker(c) {
            encoded += &format!("{MARKER_PREFIX}{:06x}", u32::from(c));
        } else {
            encoded.push(c);
        }
    }
    encoded.into()
}

/// Lowers the value of a string literal, restoring the markers that [`encode_markers`] replaced.
pub(super) fn lower_string(text: &str) -> Expression {
    let mut pieces = text.split(MARKER_PREFIX);
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(6).unwrap_or(("", piece));
        decoded.extend(u32::from_str_radix(digits, 16).ok().and_then(char::from_u32));
        decoded += rest;
    }
    Expression::String(decoded)
}
