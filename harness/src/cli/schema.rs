//! `hookspec schema`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use hookspec::authoring::{PROJECT_SCHEMA, SCENARIO_SCHEMA};

use super::output::print_text;

#[derive(Args)]
pub(super) struct Schema {
    /// The file format
    format: Format,
}

#[derive(Clone, ValueEnum)]
enum Format {
    /// Scenario files
    Scenario,
    /// hookspec.toml and manifests
    Project,
}

impl Schema {
    pub(super) fn run(self) -> Result<bool> {
        print_text(match self.format {
            Format::Scenario => SCENARIO_SCHEMA,
            Format::Project => PROJECT_SCHEMA,
        })?;
        Ok(true)
    }
}
