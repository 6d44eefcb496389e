//! Determines whether a change to a host's settings would stop that host from calling the guard. Reads no file.

use std::path::Path;

use serde_json::Value;

use super::compat::git_safe;
use crate::host::{
    Host,
    settings::{
        handlers,
        layout::{SYSTEM_ROOT_VARIABLE, SettingsLayout},
        program::PROGRAM_NAME,
        switches,
    },
};

/// Environment variables that change how hooks start or which configuration the guard reads.
const REDIRECTING_VARIABLES: [&str; 9] = [
    "CLAUDE_CODE_SHELL_PREFIX",
    "CLAUDE_CONFIG_DIR",
    git_safe::DISABLED,
    git_safe::CONFIG,
    SYSTEM_ROOT_VARIABLE,
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

/// Returns `true` if replacing the contents `old` of the settings file `path` with `new` would disable the guard.
///
/// `None` represents a missing file. A disabling setting that `old` already has does not count.
pub fn is_guard_disabled_by_change(path: &Path, old: Option<&str>, new: Option<&str>) -> bool {
    let layout = infer_layout(path);
    let parse = |text: Option<&str>| layout.parse_settings(path, text.unwrap_or_default()).ok();
    let old = parse(old);
    let Some(new) = parse(new) else {
        // The host ignores a file that it cannot parse, including the hooks that the file registered.
        return old.is_some_and(|old| !list_registrations(&old).is_empty());
    };
    let old = old.unwrap_or_default();
    let (old_entries, new_entries) = (list_registrations(&old), list_registrations(&new));
    let old_switches = list_disabling_settings(&old);
    let is_invalid = |settings| layout.validate_settings(settings).is_some();
    list_disabling_settings(&new).iter().any(|switch| !old_switches.contains(switch))
        || old_entries.iter().any(|entry| !new_entries.contains(entry))
        || !old_entries.is_empty() && is_invalid(&new) && !is_invalid(&old)
}

/// Returns the layout of the host that reads `path`, by its directory or, if that was relocated, by its file name.
fn infer_layout(path: &Path) -> &'static SettingsLayout {
    let directory = path.parent().unwrap_or(path);
    let directory_name = directory.file_name().unwrap_or_default().to_string_lossy();
    let owns_directory = |host: &Host| {
        directory_name.split(['.', '-']).any(|word| host.name().split('-').next() == Some(word))
            || [host.settings().user_directory, host.settings().project_directory]
                .iter()
                .any(|it| directory.ends_with(it))
            || host.settings().hook_directories.iter().any(|suffix| directory.ends_with(suffix))
    };
    let owns_file =
        |host: &Host| host.settings().iter_file_names().any(|name| path.ends_with(name));
    let host = Host::ALL
        .into_iter()
        .find(owns_directory)
        .or_else(|| Host::ALL.into_iter().find(owns_file));
    host.unwrap_or(Host::Claude).settings()
}

fn iter_members<'a>(
    settings: &'a Value,
    pointer: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    settings.pointer(pointer).and_then(Value::as_object).into_iter().flatten()
}

/// Returns the event or key, the matcher and the value of everything in `settings` that makes the host call the guard.
fn list_registrations(settings: &Value) -> Vec<(&str, &Value, &Value)> {
    let handlers = handlers::list_handlers(settings).into_iter().filter(|handler| {
        handler.event != "disabled" && handler.fields.to_string().contains(PROGRAM_NAME)
    });
    let enabled = iter_members(settings, "/enabledPlugins").filter(|(_, value)| **value != false);
    let plugins = enabled
        .chain(iter_members(settings, "/plugins"))
        .filter(|(id, _)| switches::is_guard_plugin(id));
    // Codex runs a hook only while its trust record exists, and a record does not identify the hook's program.
    let trust_records = iter_members(settings, "/hooks/state");
    handlers
        .map(|handler| (handler.event, &handler.entry["matcher"], handler.fields))
        .chain(plugins.chain(trust_records).map(|(key, value)| (key.as_str(), &Value::Null, value)))
        .collect()
}

/// Returns a description of everything in `settings` that disables the guard on any host.
fn list_disabling_settings(settings: &Value) -> Vec<String> {
    let layouts = Host::ALL.map(Host::settings);
    let keys = (layouts.iter().flat_map(|layout| layout.switches))
        .filter(|switch| switch.is_set_in(settings) == Some(true))
        .map(|switch| switch.format_key());
    let is_relevant = |name: &str| {
        REDIRECTING_VARIABLES.contains(&name)
            || layouts.iter().any(|layout| layout.disabling_variables.contains(&name))
    };
    let variables = iter_members(settings, "/env")
        .filter(|(name, value)| {
            is_relevant(name) && value.as_str().is_none_or(switches::is_variable_enabled)
        })
        .map(|(name, value)| format!("{name}={value}"));
    let plugins = iter_members(settings, "/enabledPlugins")
        .filter(|(id, value)| switches::is_guard_plugin(id) && **value == false)
        .map(|(id, _)| id.clone());
    keys.chain(variables).chain(plugins).collect()
}
