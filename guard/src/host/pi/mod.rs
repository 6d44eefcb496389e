//! The pi coding agent. It has no command hooks, so `extension.js` sends its events in Claude Code's format.

use super::{
    claude::{
        protocol as claude,
        variant::{ClaudeVariant, has_client_type},
    },
    protocol::HostDefinition,
    settings::{
        format::{self, HooksFormat},
        layout::{DirectoryVariable, SettingsLayout},
    },
};

const NAME: &str = "pi";

pub(super) static DEFINITION: HostDefinition =
    HostDefinition { name: NAME, title: "pi", protocol: &PROTOCOL, settings: &LAYOUT };

static PROTOCOL: ClaudeVariant = ClaudeVariant {
    name: NAME,
    shell_tool: "bash",
    is_sender: |payload| has_client_type(payload, NAME),
    sample_fields: &[("client_type", NAME)],
    before_tool: &claude::BEFORE_TOOL,
    ..ClaudeVariant::DEFAULT
};

static LAYOUT: SettingsLayout = SettingsLayout {
    // A program named `pi` is no evidence, because other tools have the same name.
    programs: &[],
    user_directory: ".pi/agent",
    directory_variable: Some(DirectoryVariable::Directory("PI_CODING_AGENT_DIR")),
    project_directory: ".pi",
    hooks_file: "extensions/hookrail.js",
    hooks_format: HooksFormat::Module(include_str!("extension.js")),
    events: format::MODULE_EVENTS,
    build_entry: format::build_module_entry,
    agent_variables: &["PI_CODING_AGENT"],
    ..SettingsLayout::DEFAULT
};
