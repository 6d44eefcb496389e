//! Tests a small hook against its own scenarios: `cargo test -p hookspec --example no_clean`.
//!
//! In your own crate, make this a `[[test]]` target with `harness = false`. To test one of the crate's
//! binaries, pass `Hook::program(env!("CARGO_BIN_EXE_NAME"))?` to `run`.

use std::process::ExitCode;

use hookspec::{Project, Trials};

fn main() -> hookspec::Result<ExitCode> {
    let project = Project::read(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/no_clean"))?;
    Ok(Trials::from_project(&project)?.run(project.load_hook()?))
}
