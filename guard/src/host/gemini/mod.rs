//! Gemini CLI.

mod protocol;
mod settings;

use super::protocol::HostDefinition;

pub(super) static DEFINITION: HostDefinition = HostDefinition {
    name: protocol::NAME,
    title: "Gemini CLI",
    protocol: &protocol::GeminiProtocol,
    settings: &settings::LAYOUT,
};
