//! Runs a child process with a timeout. The analysis of a call never starts a process.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    process::{Command, Output},
    time::Duration,
};

use wait_timeout::ChildExt;

use crate::support::files;

/// Runs `command` with `input` on stdin. After `timeout`, kills it and returns a `TimedOut` error.
pub fn run_with_timeout(
    mut command: Command,
    input: &str,
    timeout: Duration,
) -> io::Result<Output> {
    // Uses files, because a grandchild that keeps a pipe open could block the caller past
    // `timeout`.
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child =
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        let cause = format!("timed out after {} s", timeout.as_secs());
        return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
    };
    Ok(Output {
        status,
        stdout: read_captured_output(stdout)?,
        stderr: read_captured_output(stderr)?,
    })
}

fn read_captured_output(mut file: File) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    file.rewind()?;
    file.take(files::MAX_FILE_BYTES).read_to_end(&mut content)?;
    Ok(content)
}
