//! Codex CLI, which uses the OpenAI Responses API.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Deserializer, Value, json};

use super::{
    Action, Client, EntryPoint, FINAL_MESSAGE, PROMPT, Package, format_tool_result, iter_array,
    write_settings,
};
use crate::e2e::fixture::PROJECT;

pub struct Codex;

impl Client for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn package(&self) -> Package {
        Package {
            name: "@openai/codex",
            version: "0.177.4",
            entry_point: EntryPoint::Script("bin/codex.js"),
        }
    }

    fn write_configuration(&self, _url: &str) -> Result<()> {
        write_settings(".codex", "config.toml", "")
    }

    /// Stores the hook hashes that Codex reports, as its `/hooks` screen does.
    fn trust_hooks(&self) -> Result<()> {
        let hook_list = self.list_hooks()?;
        let records: String = iter_array(&hook_list["result"]["data"])
            .flat_map(|directory| iter_array(&directory["hooks"]))
            .map(|hook| {
                format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"])
            })
            .collect();
        ensure!(!records.is_empty(), "Codex lists no hook: {hook_list}");
        write_settings(".codex", "config.toml", &records)
    }

    fn build_headless_command(&self, url: &str) -> Command {
        let provider = format!(
            "model_providers.scripted={{name='scripted',base_url='{url}/v1',wire_api='responses',\
             request_max_retries=0,stream_max_retries=0}}"
        );
        let mut command = self.package().build_command();
        command.args(["exec", "--json", "--sandbox", "danger-full-access"]).args([
            "-c",
            "model_provider='scripted'",
            "-c",
            &provider,
            PROMPT,
        ]);
        command
    }

    fn get_route_suffix(&self) -> &'static str {
        "/v1/responses"
    }

    fn extract_tool_results(&self, request: &Value) -> Vec<String> {
        iter_array(&request["input"])
            .filter(|item| item["type"].as_str().is_some_and(|kind| kind.ends_with("_call_output")))
            .map(|item| format_tool_result(&item["output"]))
            .collect()
    }

    fn build_turn_events(&self, index: usize, action: Option<Action>) -> Vec<Value> {
        let call_id = format!("call_{index}");
        let build_shell_call = |command: &str| {
            let arguments = json!({"cmd": command, "login": false, "yield_time_ms": 30_000});
            json!({
                "type": "function_call", "call_id": call_id,
                "name": "exec_command", "arguments": arguments.to_string(),
            })
        };
        let item = match action {
            Some(Action::Shell(command)) => build_shell_call(command),
            Some(Action::Read(path)) => build_shell_call(&format!("cat {path}")),
            Some(Action::Search { pattern, directory }) => {
                build_shell_call(&format!("grep -r {pattern} {directory}"))
            }
            Some(Action::Tool { name, input }) => json!({
                "type": "function_call", "call_id": call_id,
                "name": name, "arguments": input.to_string(),
            }),
            Some(Action::Edit { path, old, new }) => json!({
                "type": "custom_tool_call", "call_id": call_id, "name": "apply_patch",
                "input": format!(
                    "*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
                ),
            }),
            None => json!({
                "type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": FINAL_MESSAGE}],
            }),
        };
        let response = json!({"id": format!("resp_{index}")});
        vec![
            json!({"type": "response.created", "response": response}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": response}),
        ]
    }
}

impl Codex {
    /// Returns the response of `codex app-server` to a `hooks/list` request.
    fn list_hooks(&self) -> Result<Value> {
        let mut server = (self.package().build_command().arg("app-server"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (mut input, output) =
            server.stdin.take().zip(server.stdout.take()).context("no pipes to Codex")?;
        let client = json!({"name": "xtask", "version": "1"});
        for message in [
            json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
            json!({"method": "initialized"}),
            json!({"id": 2, "method": "hooks/list", "params": {"cwds": [PROJECT]}}),
        ] {
            writeln!(input, "{message}")?;
        }
        let mut messages = Deserializer::from_reader(output).into_iter::<Value>().flatten();
        let response = messages.find(|message| message["id"] == 2);
        drop(input);
        server.wait()?;
        response.context("Codex did not answer `hooks/list`")
    }
}
