//! Parsers for the config files of the tools that Hookrail supersedes.

pub(super) mod damage_control;
pub(crate) mod git_safe;
