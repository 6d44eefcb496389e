//! Everything that differs between coding agents: payload and response formats, settings files and registration.
//!
//! Each host has one directory that defines its protocol (payloads and responses) and the layout of its settings
//! files. To add a host, add such a directory and an entry in `registry.rs`. This module names no rule.

pub(crate) mod agent_environment;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod droid;
mod fields;
mod gemini;
mod kimi;
mod opencode;
mod output;
mod payload;
mod pi;
mod protocol;
mod qwen;
mod registry;
mod response;
pub(crate) mod settings;
mod tools;
mod vscode;

pub use self::{
    fields::PayloadError,
    output::ToolOutput,
    payload::Payload,
    registry::Host,
    response::{Response, ResponseTemplate, ResponseTemplates},
};

#[cfg(test)]
mod tests;
