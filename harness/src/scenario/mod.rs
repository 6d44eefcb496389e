//! The scenario model: an initial state, the calls made in it, and the expected responses.
//!
//! This module runs nothing and does not depend on any host's protocol.

mod bless;
mod call;
mod case;
mod definitions;
mod event;
mod expectation;
mod parse;
mod parse_call;
mod raw;
mod suite;
mod tool;

pub(crate) use bless::{Correction, TextAssertion, write_corrections};
pub use call::{Call, CallStep, Transcript, TranscriptEntry};
pub use case::{Action, Case, CaseKind, GroundTruth, ScenarioFile, Step, VARIANT_SEPARATOR};
pub use definitions::{CustomFixture, Definitions, Fixture, PROJECT_FILE, Requirement, Rule};
pub use event::Event;
pub use expectation::{ExpectedOutcome, ExpectedOutput};
pub use suite::{Shard, Suite};
pub use tool::Tool;
pub(crate) use tool::ToolOperation;
