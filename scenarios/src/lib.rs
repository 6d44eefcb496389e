//! The scenario files of the hookspec suite, embedded so that an installed `hookspec` includes
//! them.
//!
//! Contains only bytes: the `hookspec` crate parses the format.

/// The path of each file relative to `suite/`, with `/` as the separator, and its content.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/suite.rs"));

/// The path under `levels/` and the contents of each file of the frozen conformance levels.
pub static LEVEL_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/levels.rs"));
