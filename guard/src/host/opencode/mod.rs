//! OpenCode. It has no command hooks, so `plugin.js` sends its events in Claude Code's format.

use super::{
    claude::variant::{ClaudeVariant, has_client_type},
    protocol::HostDefinition,
    settings::{
        format::{self, HooksFormat},
        layout::{DirectoryVariable, SettingsLayout},
    },
};

const NAME: &str = "opencode";

pub(super) static DEFINITION: HostDefinition =
    HostDefinition { name: NAME, title: "OpenCode", protocol: &PROTOCOL, settings: &LAYOUT };

static PROTOCOL: ClaudeVariant = ClaudeVariant {
    name: NAME,
    shell_tool: "bash",
    is_sender: |payload| has_client_type(payload, NAME),
    sample_fields: &[("client_type", NAME)],
    ..ClaudeVariant::DEFAULT
};

static LAYOUT: SettingsLayout = SettingsLayout {
    programs: &["opencode"],
    user_directory: ".config/opencode",
    directory_variable: Some(DirectoryVariable::Parent("XDG_CONFIG_HOME")),
    project_directory: ".opencode",
    hooks_file: "plugins/hookrail.js",
    hooks_format: HooksFormat::Module(include_str!("plugin.js")),
    events: format::MODULE_EVENTS,
    build_entry: format::build_module_entry,
    disabling_variables: &["OPENCODE_PURE"],
    agent_variables: &["OPENCODE"],
    ..SettingsLayout::DEFAULT
};
