//! Runs every scenario against the built `hookrail`, one trial a case.
//!
//! `HOOKSPEC_HOST=codex` speaks another host's protocol.

use std::{env, error::Error, path::Path, process::ExitCode};

use hookspec::{Hook, Host, Trials};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let scenarios = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("scenarios");
    let host = env::var("HOOKSPEC_HOST").map_or(Ok(Host::default()), |name| name.parse())?;
    let hookrail = Hook::program(assert_cmd::cargo::cargo_bin!("hookrail"))?.into_hookrail()?;
    let trials = Trials::in_folder(scenarios.join("suite"))?.host(host);
    Ok(trials.known_failures(scenarios.join("known-failures.txt"))?.run(hookrail))
}
