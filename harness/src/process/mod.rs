//! Runs one program to completion, with a timeout and an output limit, and kills its remaining children.

#[cfg(target_os = "linux")]
#[path = "polling.rs"]
mod pipes;
#[cfg(not(target_os = "linux"))]
#[path = "threaded.rs"]
mod pipes;

use std::{
    fmt, io,
    process::{Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use crate::platform;

/// Maximum combined size of a program's standard output and standard error.
const MAX_OUTPUT_BYTES: usize = 4 << 20;
/// How long a descendant outside the process group may keep the output pipes open after the exit.
const PIPE_CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// How a program terminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Termination {
    Exited(i32),
    Killed,
    TimedOut,
    OutputLimitExceeded,
}

impl From<ExitStatus> for Termination {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or(Self::Killed, Self::Exited)
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit {code}"),
            Self::Killed => f.write_str("killed by a signal"),
            Self::TimedOut => f.write_str("killed after the timeout"),
            Self::OutputLimitExceeded => {
                write!(f, "killed after writing more than {} MiB", MAX_OUTPUT_BYTES >> 20)
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) termination: Termination,
    #[serde(with = "serde_bytes")]
    pub(crate) stdout: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub(crate) stderr: Vec<u8>,
    pub(crate) elapsed: Duration,
    /// Whether a descendant was still running when the program exited.
    pub(crate) left_children: bool,
}

impl Output {
    /// Creates an output with empty streams.
    pub(crate) fn new(termination: Termination) -> Self {
        Self {
            termination,
            stdout: Vec::new(),
            stderr: Vec::new(),
            elapsed: Duration::ZERO,
            left_children: false,
        }
    }

    pub(crate) fn is_success(&self) -> bool {
        self.termination == Termination::Exited(0)
    }

    pub(crate) fn exit_code(&self) -> Option<i32> {
        match self.termination {
            Termination::Exited(code) => Some(code),
            _ => None,
        }
    }

    /// Returns standard output followed by standard error.
    pub(crate) fn to_text(&self) -> String {
        String::from_utf8_lossy_owned([&self.stdout[..], &self.stderr].concat())
    }

    fn exceeds_limit(&self) -> bool {
        self.stdout.len() + self.stderr.len() > MAX_OUTPUT_BYTES
    }
}

/// Runs `command` in a new process group. Returns an error only if it cannot be started or awaited.
pub(crate) fn run_process(
    mut command: Command,
    stdin: &[u8],
    timeout: Duration,
) -> io::Result<Output> {
    platform::use_new_process_group(&mut command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started_at = Instant::now();
    pipes::collect_output(command.spawn()?, stdin, started_at, timeout)
}
