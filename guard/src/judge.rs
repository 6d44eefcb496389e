//! The public entry point of the analysis.

pub use crate::analysis::{Analysis, judge, trace_request};
