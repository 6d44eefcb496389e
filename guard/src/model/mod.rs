//! Plain values that the other modules exchange. Performs no I/O.

pub mod checkpoint_settings;
pub mod edits;
pub mod hazard;
pub mod patch;
pub mod request;
pub(crate) mod selector;
pub mod symbolic_string;
pub mod verdict;
