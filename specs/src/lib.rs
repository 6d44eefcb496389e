//! Requirements for any coding-agent hook, and the rules and command grammars with which Hookrail
//! meets them.
//!
//! The source is TOML in this package, compiled into static tables. This crate performs no I/O.

pub mod grammars;
pub mod languages;
pub mod lists;
pub mod paths;
pub mod programs;
mod requirements;
mod rules;
pub mod tools;

pub use grammars::{Grammar, OptionSpec, Style, Value};
pub use requirements::{Area, REQUIREMENTS, Requirement, RequirementId};
pub use rules::{Decision, Profile, RULES, Rule, RuleId};

/// Implements `ALL`, `name`, `from_name` and `Display` for an enum.
macro_rules! named {
    ($kind:ident { $($variant:ident => $name:literal),+ $(,)? }) => {
        impl $kind {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Returns the name that files and reports use.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// Returns the value whose name is `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name)
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
use named;
