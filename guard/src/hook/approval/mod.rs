//! Lets the user override a denial: through the host's own prompt on a retry, or with `hookrail allow`.
//!
//! `hookrail allow` runs either in a terminal or, when the user sends it as a prompt, inside the hook.

pub mod command;
mod earlier_author;
pub(super) mod gate;
pub mod options;
pub(super) mod prompt;
pub(super) mod self_approval;
pub mod trunk;
