//! The pi coding agent.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Action, Client, EntryPoint, PROMPT, Package,
    chat_completions::{self, MODEL},
    write_settings,
};

pub struct Pi;

impl Client for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn package(&self) -> Package {
        Package {
            name: "@mariozechner/pi-coding-agent",
            version: "0.73.1",
            entry_point: EntryPoint::Script("dist/cli.js"),
        }
    }

    fn write_configuration(&self, url: &str) -> Result<()> {
        let provider = json!({
            "api": "openai-completions", "baseUrl": format!("{url}/v1"), "apiKey": MODEL,
            "models": [{"id": MODEL}],
        });
        write_settings(
            ".pi/agent",
            "models.json",
            &json!({"providers": {"mock": provider}}).to_string(),
        )
    }

    fn build_headless_command(&self, _url: &str) -> Command {
        let mut command = self.package().build_command();
        command.env("PI_OFFLINE", "1").args([
            "--provider",
            "mock",
            "--model",
            MODEL,
            "--tools",
            "read,bash,edit,write,grep",
            "-p",
            PROMPT,
        ]);
        command
    }

    fn build_turn_events(&self, index: usize, action: Option<Action>) -> Vec<Value> {
        chat_completions::build_turn_events(index, action.map(build_tool_call))
    }
}

fn build_tool_call(action: Action<'_>) -> (&str, Value) {
    match action {
        Action::Shell(command) => ("bash", json!({"command": command})),
        Action::Read(path) => ("read", json!({"path": path})),
        Action::Edit { path, old, new } => {
            ("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}))
        }
        Action::Search { pattern, directory } => {
            ("grep", json!({"pattern": pattern, "path": directory}))
        }
        Action::Tool { name, input } => (name, input.clone()),
    }
}
