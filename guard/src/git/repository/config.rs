//! Reads git's config from the system, user and repository files.

use bstr::ByteSlice;

use super::Repository;
use crate::git::Error;

/// An immutable snapshot of git's config.
pub struct GitConfig(git2::Config);

impl GitConfig {
    /// Reads the system and user config, which apply outside any repository.
    pub fn read_global() -> Result<Self, Error> {
        Ok(Self(git2::Config::open_default()?.snapshot()?))
    }

    /// Parses `value` as git parses a boolean.
    pub fn parse_bool(value: &str) -> Option<bool> {
        git2::Config::parse_bool(value).ok()
    }

    /// Returns the last value of `key`.
    pub fn get_string(&self, key: &str) -> Option<String> {
        self.0.get_string(key).ok()
    }

    /// Returns every value of the multi-valued `key`, in order.
    pub fn get_strings(&self, key: &str) -> Result<Vec<String>, Error> {
        let mut values = Vec::new();
        self.0.multivar(key, None)?.for_each(|entry| {
            if entry.has_value() {
                values.push(entry.value_bytes().to_str_lossy().into_owned());
            }
        })?;
        Ok(values)
    }

    /// Returns the values of `include.path` and `includeIf.*.path`.
    pub fn list_include_paths(&self) -> Result<Vec<String>, Error> {
        let mut paths = Vec::new();
        self.0.entries(None)?.for_each(|entry| {
            let name = entry.name_bytes();
            if name.starts_with(b"include") && name.ends_with(b".path") && entry.has_value() {
                paths.push(entry.value_bytes().to_str_lossy().into_owned());
            }
        })?;
        Ok(paths)
    }
}

impl Repository {
    /// Returns the config that applies to this repository. It is read once.
    pub fn read_config(&self) -> Result<&GitConfig, Error> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let snapshot = self.open_libgit2()?.config()?.snapshot()?;
        Ok(self.config.get_or_init(|| GitConfig(snapshot)))
    }

    /// Returns the names of the configured remotes.
    pub fn list_remotes(&self) -> Result<Vec<String>, Error> {
        let remotes = self.open_libgit2()?.remotes()?;
        Ok(remotes.iter_bytes().map(|name| name.to_str_lossy().into_owned()).collect())
    }
}
