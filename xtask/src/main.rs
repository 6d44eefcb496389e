//! Development tasks, run as `cargo xtask TASK`.

#[cfg(unix)]
mod bench;
mod cargo;
mod damage_control;
mod docs;
mod e2e;
mod sandbox;
mod scoreboard;

use std::path::Path;

use clap::Parser;

/// Development tasks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Benchmark the release build against `true`, `git status` and the peers on PATH
    #[cfg(unix)]
    Bench(bench::Options),
    /// Regenerate the digests of the default entries of damage-control
    DamageControl(damage_control::Options),
    /// Generate the documentation pages from the specs and the scenarios
    Docs(docs::Options),
    /// Run the guard under the real agent clients, against a scripted model
    E2e(e2e::Options),
    /// Score Hookrail and the installed peers, and write docs/scoreboard.md
    Scoreboard(scoreboard::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        #[cfg(unix)]
        Task::Bench(options) => bench::run_task(&options),
        Task::DamageControl(options) => damage_control::run_task(&options),
        Task::Docs(options) => docs::run_task(&options),
        Task::E2e(options) => e2e::run_task(&options),
        Task::Scoreboard(options) => scoreboard::run_task(&options),
    }
}

/// Returns the root directory of the workspace.
fn get_workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a workspace member")
}
