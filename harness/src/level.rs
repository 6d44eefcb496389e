//! The conformance levels: frozen suites to which a hook can claim conformance.
//!
//! The scenario files of a level are in `scenarios/levels/NAME` and never change. A correction or
//! an addition is a new level with the next number.

use std::{fmt, str::FromStr};

use crate::source_file::format_unknown_name;

/// A frozen set of cases, identified by its name and its digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// For guards: undisputed harm is stopped, and undisputed harmless work passes.
    Core1,
    /// For any hook: real payloads cause no crash, timeout or malformed response.
    Protocol1,
}

impl Level {
    /// All levels.
    pub const ALL: &[Self] = &[Self::Core1, Self::Protocol1];

    /// Returns the name that `--level` accepts, such as `core-1`.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Core1 => "core-1",
            Self::Protocol1 => "protocol-1",
        }
    }

    /// Returns the suite digest that a report must have to claim this level.
    pub fn get_digest(self) -> &'static str {
        match self {
            Self::Core1 => "fb7a3f0e8017206ec11fc7ebaec440896c7594c4dfece49538a869b264b5108c",
            Self::Protocol1 => "fb6de37d15586e8a46ff08f63f9df5d9f7290bff10a2799f03277c336951cfc7",
        }
    }

    /// Returns the cases of this level, which are compiled into this crate.
    #[cfg(feature = "suite")]
    pub fn load_suite(self) -> crate::scenario::Suite {
        let files = hookspec_scenarios::LEVEL_FILES.iter().filter_map(|&(path, bytes)| {
            Some((path.strip_prefix(self.get_name())?.strip_prefix('/')?, bytes))
        });
        crate::scenario::Suite::from_files(&format!("scenarios/levels/{self}"), files)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.get_name())
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let levels = Self::ALL.iter().copied();
        (levels.clone().find(|level| level.get_name() == name))
            .ok_or_else(|| format_unknown_name("level", name, levels.map(Self::get_name)))
    }
}
