//! Settings that stop a host from running hooks.

use serde_json::Value;

use super::program::PROGRAM_NAME;

/// A settings key that disables hooks when it has a certain value.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// JSON pointer to the key.
    pub pointer: &'static str,
    pub disabling_value: DisablingValue,
    /// Whether a hook in the managed settings still runs when a non-managed file sets the key.
    pub spares_managed_hooks: bool,
    /// Whether the host reads the key only from the managed settings. It then disables only non-managed hooks.
    pub is_managed_only: bool,
}

/// The values of a [`Switch`] that disable the guard.
#[derive(Clone, Copy, Debug)]
pub enum DisablingValue {
    Bool(bool),
    /// An array of hook names that includes the guard.
    ListWithGuard,
}

impl Switch {
    pub const fn new(pointer: &'static str, disabling_value: DisablingValue) -> Self {
        Self { pointer, disabling_value, spares_managed_hooks: false, is_managed_only: false }
    }

    /// Returns whether `settings` disables the guard through this key, or `None` if the key is absent.
    pub fn is_set_in(&self, settings: &Value) -> Option<bool> {
        let value = settings.pointer(self.pointer)?;
        Some(match self.disabling_value {
            DisablingValue::Bool(disabling) => *value == disabling,
            DisablingValue::ListWithGuard => value.to_string().contains(PROGRAM_NAME),
        })
    }

    /// Returns the key in dotted notation.
    pub fn format_key(&self) -> String {
        self.pointer[1..].replace('/', ".")
    }
}

/// Returns `true` if `value` enables a boolean environment variable.
pub fn is_variable_enabled(value: &str) -> bool {
    !matches!(value, "" | "0" | "false")
}

/// Returns `true` if the Claude Code plugin id `id` is Hookrail's, from any marketplace.
pub fn is_guard_plugin(id: &str) -> bool {
    id.split('@').next() == Some(PROGRAM_NAME)
}

/// Returns whether `settings` enables Hookrail's plugin, or `None` if it does not mention the plugin.
pub fn is_plugin_enabled(settings: &Value) -> Option<bool> {
    let plugins = settings["enabledPlugins"].as_object()?.iter();
    plugins.filter(|(id, _)| is_guard_plugin(id)).map(|(_, enabled)| *enabled != false).max()
}
