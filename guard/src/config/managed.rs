//! The managed config: an administrator's file that users and projects can only restrict further.

use std::path::{Path, PathBuf};

use super::Config;
use crate::{host::settings::layout::SystemPath, support::environment::Environment};

const MANAGED_FILE: SystemPath = SystemPath {
    linux: "/etc/hookrail/config.toml",
    macos: "/Library/Application Support/Hookrail/config.toml",
    windows: r"C:\Program Files\Hookrail\config.toml",
};

/// Returns the path of the managed config. `HOOKRAIL_SYSTEM_ROOT` relocates it only if the system has none.
pub(super) fn get_managed_path(env: &Environment) -> PathBuf {
    let (system_path, path) = (MANAGED_FILE.as_path(), MANAGED_FILE.resolve_path(env));
    if path != system_path && system_path.exists() { system_path.into() } else { path }
}

/// Returns `true` if `path` is the system's managed config and a user other than root can write it.
pub(super) fn has_unsafe_permissions(path: &Path) -> bool {
    #[cfg(unix)]
    let is_unsafe = |metadata: std::fs::Metadata| {
        use std::os::unix::fs::MetadataExt;
        metadata.uid() != 0 || metadata.mode() & 0o022 != 0
    };
    #[cfg(not(unix))]
    let is_unsafe = |_| false;
    path == MANAGED_FILE.as_path() && path.metadata().is_ok_and(is_unsafe)
}

impl Config {
    /// Returns the path of the managed config, if there is one.
    pub fn find_managed_source(&self) -> Option<&Path> {
        self.layers.first().filter(|layer| layer.is_managed).map(|layer| layer.source.as_path())
    }

    /// Returns `true` if the managed config forbids approving findings of the rule `rule_id`.
    pub fn is_rule_locked(&self, rule_id: &str) -> bool {
        let mut locked = self.layers.iter().flat_map(|layer| &layer.locked_rules);
        locked.any(|locked| locked == "*" || locked == rule_id)
    }

    /// Returns the managed config's `min_version` if this binary is older.
    pub fn find_unmet_version(&self) -> Option<&str> {
        self.layers.iter().find_map(|layer| layer.unmet_version.as_deref())
    }
}
