//! Claude Code. Several other hosts reuse its payload and settings formats.

pub(super) mod protocol;
mod settings;
mod validation;
pub(super) mod variant;

use super::protocol::HostDefinition;

pub(super) static DEFINITION: HostDefinition = HostDefinition {
    name: protocol::NAME,
    title: "Claude Code",
    protocol: &protocol::ClaudeProtocol,
    settings: &settings::LAYOUT,
};
