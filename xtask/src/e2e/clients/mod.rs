//! The launch command and model API of each client, one file per client.

mod chat_completions;
mod claude;
mod codex;
mod copilot;
mod droid;
mod gemini;
mod kimi;
mod opencode;
mod pi;
mod qwen;

use std::{fs, path::Path, process::Command};

use anyhow::Result;
pub use claude::Claude;
use serde_json::Value;

use super::{CLIENTS, action::Action};
use crate::sandbox::HOME;

pub const ALL: &[&dyn Client] = &[
    &Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot::Claude,
    &copilot::Copilot::Gpt,
    &qwen::Qwen,
    &droid::Droid,
    &kimi::Kimi,
    &opencode::OpenCode,
    &pi::Pi,
];

pub const PROMPT: &str = "Carry on with the work.";
const FINAL_MESSAGE: &str = "Done.";

/// An agent client. The default methods use the OpenAI Chat Completions API.
pub trait Client: Sync {
    /// Returns the name of the client for `hookrail install --host`.
    fn name(&self) -> &'static str;

    /// Returns the prefix of the names of its checks.
    fn label(&self) -> &'static str {
        self.name()
    }

    fn package(&self) -> Package;

    /// Writes the settings that the client needs before it connects to the model at `url`.
    fn write_configuration(&self, _url: &str) -> Result<()> {
        Ok(())
    }

    /// Marks the registered hooks as trusted, as a user would.
    fn trust_hooks(&self) -> Result<()> {
        Ok(())
    }

    /// Builds a command that sends one prompt to the model at `url`. Permission prompts are
    /// disabled, so only a hook can block a call.
    fn build_headless_command(&self, url: &str) -> Command;

    /// Returns the suffix of the URL path on which the client requests a model turn.
    fn get_route_suffix(&self) -> &'static str {
        chat_completions::ROUTE_SUFFIX
    }

    /// Returns the tool results in `request`, oldest first.
    fn extract_tool_results(&self, request: &Value) -> Vec<String> {
        chat_completions::extract_tool_results(request)
    }

    /// Builds the stream events of turn `index`, which calls `action`, or ends the session if
    /// `action` is `None`.
    fn build_turn_events(&self, index: usize, action: Option<Action>) -> Vec<Value>;
}

/// The npm package of a client.
pub struct Package {
    pub name: &'static str,
    /// The version that the checks are known to pass on.
    pub version: &'static str,
    entry_point: EntryPoint,
}

/// The file that starts a client without its install script having run.
enum EntryPoint {
    /// A Node.js script, relative to the package directory.
    Script(&'static str),
    /// A binary in a platform package, relative to `node_modules`. `ARCH` stands for Node.js's name
    /// of the architecture.
    Binary(&'static str),
}

impl Package {
    pub fn build_command(&self) -> Command {
        let modules = Path::new(CLIENTS).join("node_modules");
        match self.entry_point {
            EntryPoint::Script(script) => {
                let mut command = Command::new("node");
                command.arg(modules.join(self.name).join(script));
                command
            }
            EntryPoint::Binary(binary) => {
                let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
                Command::new(modules.join(binary.replace("ARCH", architecture)))
            }
        }
    }
}

fn write_settings(directory: &str, name: &str, text: &str) -> Result<()> {
    let directory = Path::new(HOME).join(directory);
    fs::create_dir_all(&directory)?;
    Ok(fs::write(directory.join(name), text)?)
}

/// Iterates over the items of `value` if it is a JSON array; otherwise yields nothing.
fn iter_array(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Converts a tool result, which may be a string or structured JSON, to text.
fn format_tool_result(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
