//! Runs cases against a hook, each in a fresh sandbox state, and records the results.

mod agent;
mod comparison;
mod invoker;
mod parallel;
mod runner;
mod steps;

pub(crate) use parallel::map_in_parallel;
pub use runner::Runner;
