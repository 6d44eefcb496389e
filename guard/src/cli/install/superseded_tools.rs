//! Detects the four tools that Hookrail supersedes in Claude Code's settings and unregisters them,
//! keeping their files.

use serde_json::Value;

use super::settings_file::SettingsFile;
use crate::host::settings::handlers::{self, Handler};

/// A superseded tool and the patterns that identify its registrations.
#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    /// Display name.
    pub name: &'static str,
    /// Consequence of leaving the tool registered.
    pub effect: &'static str,
    /// Substrings that identify the tool's hook commands.
    scripts: &'static [&'static str],
    plugins: &'static [&'static str],
}

const STILL_BLOCKS: &str = "it still blocks calls, whatever Hookrail decides";

const TOOLS: [Tool; 4] = [
    Tool {
        name: "git-safe",
        effect: STILL_BLOCKS,
        scripts: &["git-safe/hook.sh", "git-safe/hook.ps1", "hooks/git-safe.sh"],
        plugins: &[],
    },
    Tool {
        name: "damage-control",
        effect: STILL_BLOCKS,
        scripts: &["-tool-damage-control.py", "-tool-damage-control.ts"],
        plugins: &[],
    },
    // The unrelated `cc-safety-net` must not match.
    Tool {
        name: "safety-net",
        effect: "it still takes checkpoints of its own",
        scripts: &["safety-net-checkpoint.js"],
        plugins: &["safety-net@claude-code-skills"],
    },
    Tool {
        name: "git-guard (in the dev-workflow plugin)",
        effect: STILL_BLOCKS,
        scripts: &[],
        plugins: &["dev-workflow@claude-code-workflows", "dev-workflow@tombakerjr-claude-tools"],
    },
];

impl Tool {
    fn owns_handler(&self, handler: &Handler) -> bool {
        let command =
            format!("{} {}", handler.fields["command"], handler.fields["args"]).replace(r"\\", "/");
        self.scripts.iter().any(|script| command.contains(script))
    }

    /// Removes the tool's handlers from `document` and disables its plugin.
    pub fn unregister_from(&self, document: &SettingsFile) {
        document.remove_handlers(|handler| self.owns_handler(handler));
        self.plugins.iter().for_each(|id| document.disable_plugin(id));
    }
}

/// Returns the superseded tools that `settings` registers.
pub fn find_registered_tools(settings: &Value) -> Vec<&'static Tool> {
    let handlers = handlers::list_handlers(settings);
    let is_registered = |tool: &&Tool| {
        handlers.iter().any(|handler| tool.owns_handler(handler))
            || tool.plugins.iter().any(|id| settings["enabledPlugins"][id] == true)
    };
    TOOLS.iter().filter(is_registered).collect()
}
