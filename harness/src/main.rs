//! The `hookspec` program: reads the command line and leaves the work to the library.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::main()
}
