//! `hookspec report`: merges, compares and renders JSON reports.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hookspec::{Report, report};

use super::{formats::Formats, output::print_text};

#[derive(Args)]
pub(super) struct Compare {
    /// Files written by `hookspec run --json`. Shards of one hook and suite are merged
    #[arg(value_name = "JSON", required = true)]
    results: Vec<PathBuf>,
    #[command(flatten)]
    formats: Formats,
}

impl Compare {
    pub(super) fn run(self) -> Result<bool> {
        let reports =
            Report::merge_shards(self.results.iter().map(Report::read).collect::<Result<_, _>>()?);
        self.formats.write_reports(&reports)?;
        if !self.formats.uses_stdout() {
            print_text(&report::render_terminal(&reports))?;
        }
        Ok(true)
    }
}
