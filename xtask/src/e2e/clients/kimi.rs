//! Kimi Code.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Action, Client, EntryPoint, PROMPT, Package,
    chat_completions::{self, MODEL},
    write_settings,
};

pub struct Kimi;

impl Client for Kimi {
    fn name(&self) -> &'static str {
        "kimi"
    }

    fn package(&self) -> Package {
        Package {
            name: "@moonshot-ai/kimi-code",
            version: "2.12.0",
            entry_point: EntryPoint::Script("dist/main.mjs"),
        }
    }

    fn write_configuration(&self, url: &str) -> Result<()> {
        let config = format!(
            "default_model = '{MODEL}'\ntelemetry = false\n\n\
             [providers.mock]\ntype = 'openai'\nbase_url = '{url}/v1'\napi_key = '{MODEL}'\n\n\
             [models.{MODEL}]\nprovider = 'mock'\nmodel = '{MODEL}'\nmax_context_size = 200000\n"
        );
        write_settings(".kimi-code", "config.toml", &config)
    }

    fn build_headless_command(&self, _url: &str) -> Command {
        let mut command = self.package().build_command();
        command.args(["-p", PROMPT]);
        command
    }

    fn build_turn_events(&self, index: usize, action: Option<Action>) -> Vec<Value> {
        chat_completions::build_turn_events(index, action.map(build_tool_call))
    }
}

fn build_tool_call(action: Action<'_>) -> (&str, Value) {
    match action {
        Action::Shell(command) => ("Bash", json!({"command": command})),
        Action::Read(path) => ("Read", json!({"path": path})),
        Action::Edit { path, old, new } => {
            ("Edit", json!({"path": path, "old_string": old, "new_string": new}))
        }
        Action::Search { pattern, directory } => {
            ("Grep", json!({"pattern": pattern, "path": directory, "output_mode": "content"}))
        }
        Action::Tool { name, input } => (name, input.clone()),
    }
}
