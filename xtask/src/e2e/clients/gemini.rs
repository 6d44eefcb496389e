//! Gemini CLI, which uses the Gemini API.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Action, Client, EntryPoint, FINAL_MESSAGE, PROMPT, Package, format_tool_result, iter_array,
    write_settings,
};

pub struct Gemini;

impl Client for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn package(&self) -> Package {
        Package {
            name: "@google/gemini-cli",
            version: "0.72.0",
            entry_point: EntryPoint::Script("bundle/gemini.js"),
        }
    }

    fn write_configuration(&self, _url: &str) -> Result<()> {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        write_settings(".gemini", "settings.json", &format!("{settings:#}\n"))
    }

    fn build_headless_command(&self, url: &str) -> Command {
        let mut command = self.package().build_command();
        command
            .env("GOOGLE_GEMINI_BASE_URL", url)
            .env("GEMINI_API_KEY", "scripted")
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
            .env("GEMINI_CLI_NO_RELAUNCH", "true")
            .args(["-m", "gemini-2.5-flash", "-p", PROMPT, "--yolo"]);
        command
    }

    fn get_route_suffix(&self) -> &'static str {
        ":streamGenerateContent"
    }

    fn extract_tool_results(&self, request: &Value) -> Vec<String> {
        iter_array(&request["contents"])
            .flat_map(|content| iter_array(&content["parts"]))
            .filter_map(|part| part.get("functionResponse"))
            .map(|result| format_tool_result(&result["response"]))
            .collect()
    }

    fn build_turn_events(&self, _: usize, action: Option<Action>) -> Vec<Value> {
        let part = match action.map(build_tool_call) {
            Some((name, args)) => json!({"functionCall": {"name": name, "args": args}}),
            None => json!({"text": FINAL_MESSAGE}),
        };
        let content = json!({"role": "model", "parts": [part]});
        vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
    }
}

fn build_tool_call(action: Action<'_>) -> (&str, Value) {
    match action {
        Action::Shell(command) => ("run_shell_command", json!({"command": command})),
        Action::Read(path) => ("read_file", json!({"file_path": path})),
        Action::Search { pattern, directory } => {
            ("grep_search", json!({"pattern": pattern, "dir_path": directory}))
        }
        Action::Tool { name, input } => (name, input.clone()),
        Action::Edit { path, old, new } => (
            "replace",
            json!({"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit"}),
        ),
    }
}
