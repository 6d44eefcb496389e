//! The formats of hooks files, and their conversion to and from Claude Code's JSON structure, on which
//! all other code works.

use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::entry::{
    EventRole::*, FALLBACK_DIRECTORIES, HookEvent, MISSING_PROGRAM_MESSAGE, TIMEOUT_SECONDS,
};

/// The code that precedes each host's own part of a module.
const MODULE_RUNTIME: &str = include_str!("module_runtime.js");
const PROGRAM_DECLARATION: &str = "const PROGRAM = ";

/// The events that a module sends. A post-tool event also follows a failed call.
pub const MODULE_EVENTS: &[HookEvent] = &[
    HookEvent::new("PreToolUse", BeforeTool),
    HookEvent::new("PostToolUse", AfterTool),
    HookEvent::new("SessionStart", Lifecycle),
    HookEvent::new("UserPromptSubmit", Lifecycle),
    HookEvent::new("Stop", Lifecycle),
];

/// The format of a file that registers hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HooksFormat {
    /// A JSON object whose `hooks` member maps each event to its entries.
    Json,
    /// A JSON object that itself maps each event to its entries.
    JsonEventMap,
    /// A TOML document with one `[[hooks]]` table for each entry, whose `event` key names the event.
    TomlTables,
    /// A JavaScript module that contains only the guard's registration. The value is the host's part of its code.
    Module(&'static str),
}

/// Builds the entry that represents a module's call of `program` for an event.
pub fn build_module_entry(_: &HookEvent, program: &str) -> Value {
    json!({"command": program, "args": ["hook"]})
}

/// Returns the settings that are equivalent to the module `text`.
pub fn parse_module(text: &str) -> Value {
    let declaration = text.lines().find_map(|line| line.strip_prefix(PROGRAM_DECLARATION));
    let program = declaration
        .and_then(|rest| serde_json::from_str::<String>(rest.trim_end_matches(';')).ok());
    let Some(program) = program else { return json!({}) };
    let build_member =
        |event: &HookEvent| (event.name.into(), json!([build_module_entry(event, &program)]));
    json!({"hooks": MODULE_EVENTS.iter().map(build_member).collect::<Map<String, Value>>()})
}

/// Returns the module that runs `program`, with `host_code` as the host's part.
pub fn render_module(host_code: &str, program: &str) -> String {
    let runtime = MODULE_RUNTIME
        .replace("__FALLBACK_DIRECTORIES__", &json!(FALLBACK_DIRECTORIES).to_string())
        .replace("__MISSING_PROGRAM_MESSAGE__", &json!(MISSING_PROGRAM_MESSAGE).to_string())
        .replace("__TIMEOUT_MILLISECONDS__", &(TIMEOUT_SECONDS * 1000).to_string())
        .replace("__PROGRAM__", &json!(program).to_string());
    runtime + host_code
}

/// Groups the `hooks` array of the parsed TOML document `settings` by event.
pub fn group_tables_by_event(mut settings: Value) -> Value {
    if let Some(tables) = settings["hooks"].as_array() {
        let mut events = Map::new();
        for table in tables {
            let event =
                events.entry(table["event"].as_str().unwrap_or_default()).or_insert(json!([]));
            event.as_array_mut().into_iter().for_each(|entries| entries.push(table.clone()));
        }
        settings["hooks"] = events.into();
    }
    settings
}

/// Returns the TOML document `text` with exactly `entries` as its `[[hooks]]` tables. Tables that stay, and
/// all other text, keep their formatting.
pub fn replace_tables(text: &str, mut entries: Vec<&Value>) -> Result<String, String> {
    let old_settings: Value = toml::from_str(text).map_err(|error| error.message().to_owned())?;
    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    let mut tables = document
        .remove("hooks")
        .and_then(|item| item.into_array_of_tables().ok())
        .unwrap_or_default();
    let mut old_entries = old_settings["hooks"].as_array().into_iter().flatten();
    tables.retain(|_| {
        let old_entry = old_entries.next();
        let index = entries.iter().position(|entry| Some(*entry) == old_entry);
        index.map(|index| entries.remove(index)).is_some()
    });
    for entry in entries {
        let table_text = toml::to_string(entry).map_err(|error| error.to_string())?;
        let table: DocumentMut = table_text.parse().map_err(|error| format!("{error}"))?;
        tables.push(Table::from_iter(table.iter().map(|(key, item)| (key, item.clone()))));
    }
    document.insert("hooks", Item::ArrayOfTables(tables));
    let rendered = document.to_string();
    Ok(if text.contains("\r\n") {
        rendered.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        rendered
    })
}
