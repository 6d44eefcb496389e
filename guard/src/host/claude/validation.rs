//! Detects invalid values that make Claude Code ignore a whole settings file, including its hooks.
//!
//! Only common keys are validated, so Claude Code may still reject a file that passes.

use serde_json::Value;

const MODES: [&str; 8] = [
    "default",
    "manual",
    "acceptEdits",
    "plan",
    "auto",
    "dontAsk",
    "delegate",
    "bypassPermissions",
];

/// A description of the valid values, a predicate for them, and the JSON pointers that it applies
/// to.
struct Expectation(&'static str, fn(&Value) -> bool, &'static [&'static str]);

const EXPECTATIONS: &[Expectation] = &[
    Expectation(
        "an object",
        Value::is_object,
        &["", "/permissions", "/env", "/hooks", "/sandbox", "/attribution"],
    ),
    Expectation(
        "a string",
        Value::is_string,
        &["/model", "/apiKeyHelper", "/outputStyle", "/language"],
    ),
    Expectation(
        "true or false",
        Value::is_boolean,
        &[
            "/disableAllHooks",
            "/includeCoAuthoredBy",
            "/alwaysThinkingEnabled",
            "/enableAllProjectMcpServers",
            "/respectGitignore",
            "/spinnerTipsEnabled",
            "/sandbox/enabled",
        ],
    ),
    Expectation(
        "a list",
        Value::is_array,
        &[
            "/permissions/allow",
            "/permissions/ask",
            "/permissions/deny",
            "/permissions/additionalDirectories",
            "/enabledMcpjsonServers",
            "/disabledMcpjsonServers",
        ],
    ),
    Expectation(
        "a number above 0",
        |days| days.as_f64().is_some_and(|days| days > 0.0),
        &["/cleanupPeriodDays"],
    ),
    Expectation(
        "a known mode",
        |mode| MODES.iter().any(|known| mode == known),
        &["/permissions/defaultMode"],
    ),
    Expectation("an object with a `type`", |line| line["type"].is_string(), &["/statusLine"]),
    Expectation("an object of true or false", is_valid_plugin_map, &["/enabledPlugins"]),
    // Under any other event, Claude Code skips only the malformed entry.
    Expectation("a list of well-formed hooks", is_valid_hook_list, &["/hooks/PreToolUse"]),
];

/// Returns the error for which Claude Code would ignore all of `settings`.
pub fn find_settings_error(settings: &Value) -> Option<String> {
    EXPECTATIONS.iter().find_map(|Expectation(expected, is_valid, keys)| {
        let key =
            keys.iter().find(|key| settings.pointer(key).is_some_and(|value| !is_valid(value)))?;
        Some(match key.strip_prefix('/') {
            Some(key) => format!("`{}` is not {expected}", key.replace('/', ".")),
            None => format!("the file is not {expected}"),
        })
    })
}

fn is_valid_plugin_map(plugins: &Value) -> bool {
    plugins
        .as_object()
        .is_some_and(|plugins| plugins.values().all(|on| on.is_boolean() || on.is_array()))
}

fn is_valid_hook_list(groups: &Value) -> bool {
    let is_handler = |handler: &Value| {
        handler.is_object() && handler.get("timeout").is_none_or(Value::is_number)
    };
    let is_group = |group: &Value| {
        group.get("matcher").is_none_or(Value::is_string)
            && group["hooks"].as_array().is_some_and(|handlers| handlers.iter().all(is_handler))
    };
    groups.as_array().is_some_and(|groups| groups.iter().all(is_group))
}
