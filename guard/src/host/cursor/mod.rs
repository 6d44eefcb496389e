//! Cursor, implemented from its documentation.

mod protocol;
mod settings;

use super::protocol::HostDefinition;

pub(super) static DEFINITION: HostDefinition = HostDefinition {
    name: protocol::NAME,
    title: "Cursor",
    protocol: &protocol::CursorProtocol,
    settings: &settings::LAYOUT,
};
