//! GitHub Copilot CLI.

mod protocol;
pub(super) mod settings;

use super::protocol::HostDefinition;

pub(super) static DEFINITION: HostDefinition = HostDefinition {
    name: protocol::NAME,
    title: "Copilot CLI",
    protocol: &protocol::CopilotProtocol,
    settings: &settings::LAYOUT,
};
