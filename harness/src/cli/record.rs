//! `hookspec record`.

use std::{
    env,
    io::{self, IsTerminal, Read},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use clap::Args;
use hookspec::{Project, authoring::record_payload, escape_control_characters};

const MAX_PAYLOAD_BYTES: u64 = 4 << 20;

#[derive(Args)]
#[command(
    after_help = "Register `hookspec record` as a hook for the events that you want to capture. \
                        It prints nothing and never blocks a call."
)]
pub(super) struct Record {
    /// The scenario file to append to [default: recorded.toml in the project's scenario directory]
    file: Option<PathBuf>,
}

impl Record {
    /// Returns `false` instead of an error, because an error's exit code 2 would block the agent's call.
    pub(super) fn run(self) -> bool {
        let report_error = |error: &anyhow::Error| {
            eprintln!("hookspec: {}", escape_control_characters(&format!("{error:#}")))
        };
        self.record_stdin().inspect_err(report_error).is_ok()
    }

    fn record_stdin(self) -> Result<()> {
        ensure!(
            !io::stdin().is_terminal(),
            "`record` reads a hook's payload from standard input; see --help"
        );
        let mut payload = Vec::new();
        let byte_count = io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut payload)? as u64;
        ensure!(
            byte_count <= MAX_PAYLOAD_BYTES,
            "the payload exceeds {} MiB, and was not recorded",
            MAX_PAYLOAD_BYTES >> 20
        );
        ensure!(byte_count > 0, "standard input is empty");
        // A hook starts in the agent's current directory, which changes during a session.
        if let Some(directory) = env::var_os("CLAUDE_PROJECT_DIR") {
            env::set_current_dir(directory)?;
        }
        let file = match self.file {
            Some(file) => file,
            None => {
                let directory = Project::find()?.map(|project| project.scenarios().to_owned());
                directory.unwrap_or_else(|| Project::DEFAULT_SCENARIOS.into()).join("recorded.toml")
            }
        };
        Ok(record_payload(&file, &payload)?)
    }
}
