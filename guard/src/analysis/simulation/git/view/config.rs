//! Config lookups that include `-c` options and earlier `git config` steps.

use super::RepositoryView;
use crate::git::repository::GitConfig;

/// Returns `key` with its section and variable name in lower case, which is how git compares keys.
pub fn normalize_config_key(key: &str) -> String {
    let (prefix, variable) = key.rsplit_once('.').unwrap_or(("", key));
    let (section, subsection) = prefix.split_at(prefix.find('.').unwrap_or(prefix.len()));
    format!("{}{subsection}.{}", section.to_lowercase(), variable.to_lowercase())
}

/// Parses the config `value` as a boolean.
pub fn parse_config_bool(value: &str) -> Option<bool> {
    GitConfig::parse_bool(value)
}

impl RepositoryView {
    /// Returns the value that this command or an earlier step gave `key`. The inner `None` means it was unset.
    pub fn get_changed_config(&self, key: &str) -> Option<Option<String>> {
        let key = normalize_config_key(key);
        let mut overrides = self.config_overrides.iter();
        match overrides.rfind(|(other, _)| normalize_config_key(other) == key) {
            Some((_, value)) => Some(Some(value.clone())),
            None => self.get_changes()?.config.get(&key).cloned(),
        }
    }

    /// Returns the effective value of `key`.
    pub fn get_config(&self, key: &str) -> Option<String> {
        self.get_changed_config(key)
            .unwrap_or_else(|| self.query_stored_config(|config| config.get_string(key)))
    }

    /// Returns the effective value of `key` as a boolean.
    pub fn get_config_bool(&self, key: &str) -> Option<bool> {
        parse_config_bool(&self.get_config(key)?)
    }

    /// Returns every value of the multi-valued `key`.
    pub fn get_config_values(&self, key: &str) -> Vec<String> {
        let stored = self.query_stored_config(|config| config.get_strings(key).ok());
        stored.into_iter().flatten().chain(self.get_changed_config(key).flatten()).collect()
    }

    /// Applies `query` to the config on disk. An unreadable config has no values, since git would not run.
    fn query_stored_config<T>(&self, query: impl FnOnce(&GitConfig) -> Option<T>) -> Option<T> {
        match self.repository.as_ref().map(|repository| repository.read_config()) {
            Some(Ok(config)) => query(config),
            _ => query(&GitConfig::read_global().ok()?),
        }
    }
}
