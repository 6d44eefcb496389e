//! The environment variables of the hook process, and the user directories derived from them.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

/// A set of environment variables. Tests build one with [`Environment::of`], which never reads the
/// real home directory.
#[derive(Clone, Debug)]
pub struct Environment {
    /// `None` means the variables of this process, which are read on demand.
    variables: Option<BTreeMap<String, String>>,
    home: Option<PathBuf>,
}

impl Environment {
    /// Returns the environment of this process.
    pub fn current() -> Self {
        Self { variables: None, home: env::home_dir().filter(|home| home.is_absolute()) }
    }

    /// Creates an environment that contains only `variables`.
    pub fn of<K: Into<String>, V: Into<String>>(
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let variables: BTreeMap<String, String> =
            variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { home: variables.get("HOME").map(PathBuf::from), variables: Some(variables) }
    }

    /// Returns the value of the variable `name`, if it is set and valid Unicode.
    pub fn var(&self, name: &str) -> Option<String> {
        match &self.variables {
            Some(variables) => variables.get(name).cloned(),
            None => env::var(name).ok(),
        }
    }

    /// Returns the name and value of each variable that is valid UTF-8.
    pub fn list_variables(&self) -> Vec<(String, String)> {
        match &self.variables {
            Some(variables) => variables.clone().into_iter().collect(),
            None => env::vars_os()
                .filter_map(|(name, value)| {
                    Some((name.into_string().ok()?, value.into_string().ok()?))
                })
                .collect(),
        }
    }

    /// Returns the user's home directory.
    pub fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    /// Returns the absolute directory in the variable `name`, or else `default` under the home
    /// directory.
    pub fn resolve_directory(&self, name: &str, default: &str) -> Option<PathBuf> {
        self.var(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .or_else(|| Some(self.home()?.join(default)))
    }

    /// Returns the directory of the user's `config.toml`.
    pub fn get_config_directory(&self) -> Option<PathBuf> {
        Some(self.resolve_directory("XDG_CONFIG_HOME", ".config")?.join("hookrail"))
    }

    /// Returns the directory of the log, exceptions, reminders and caches.
    pub fn get_state_directory(&self) -> Option<PathBuf> {
        Some(self.resolve_directory("XDG_STATE_HOME", ".local/state")?.join("hookrail"))
    }
}
