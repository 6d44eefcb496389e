//! Parses the command line and dispatches to the subcommands.

mod docs;
mod formats;
mod init;
mod jobs;
mod list;
mod new;
mod output;
mod record;
mod report;
mod results;
mod run;
mod schema;
mod selection;
mod show;
mod verify;

use std::process::ExitCode;

use clap::Parser;
use hookspec::escape_control_characters;

const AFTER_HELP: &str = "\
Examples:
  hookspec init --hook 'python3 guard.py' && hookspec run
  hookspec run --hook 'python3 guard.py' --level core-1 --html report.html
  hookspec run --settings ~/.claude/settings.json git secrets
  hookspec new clean.toml --setup 'echo draft > notes.txt' --command 'git clean -fd'
  hookspec verify --explore --scenarios clean.toml

Exit codes: 0 success, 1 a case failed, 2 invalid input or no case was checked.";

/// A test harness and conformance suite for coding-agent hooks
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
enum Command {
    /// Create hookspec.toml and a first scenario for your own hook
    Init(init::Init),
    /// Run scenarios against a hook
    Run(Box<run::Run>),
    /// Check the scenarios' ground truth by running their commands confined, with no hook
    Verify(verify::Verify),
    /// Create a scenario from a command or a captured payload
    New(new::New),
    /// Act as a hook that appends each payload to a scenario file, with secrets masked
    Record(record::Record),
    /// List the cases
    List(list::List),
    /// Print one case as a standalone scenario file
    Show(show::Show),
    /// Merge and compare JSON reports, and render them in other formats
    Report(report::Compare),
    /// Write a Markdown page of the rules and requirements in hookspec.toml
    Docs(docs::Docs),
    /// Print the JSON Schema of a file format
    Schema(schema::Schema),
}

pub(crate) fn main() -> ExitCode {
    let succeeded = match Command::parse() {
        Command::Init(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Record(command) => Ok(command.run()),
        Command::Schema(command) => command.run(),
        Command::Docs(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::New(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Report(command) => command.run(),
    };
    match succeeded {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("hookspec: {}", escape_control_characters(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}
