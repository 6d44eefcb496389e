//! A conformance suite and test harness for coding-agent hooks.
//!
//! A [`Suite`] holds scenarios. A [`Runner`] plays them against a [`Hook`] in real git repositories,
//! as a [`Host`] would, and gives a [`Report`]. [`Trials`] does the same under `cargo test`.
//! The hook is any program on a pipe: this crate links none.

#![warn(missing_docs)]

pub mod authoring;
pub mod docs;
mod error;
mod hook;
mod host;
mod level;
pub mod mutation;
mod platform;
mod process;
mod project;
pub mod report;
mod run;
mod sandbox;
pub mod scenario;
mod source_file;
mod text;
mod trials;
pub mod verify;

pub use error::{Diagnostic, Error, Result};
pub use hook::Hook;
pub use hookspec_specs::Area;
pub use host::{Host, Outcome};
pub use level::Level;
pub use project::Project;
pub use report::Report;
pub use run::Runner;
pub use sandbox::Confinement;
pub use scenario::Suite;
pub use text::escape_control_characters;
pub use trials::Trials;
