//! Services a child's pipes with `poll`, which avoids starting threads for each process.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::fd::{AsFd, OwnedFd},
    process::Child,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, ioctl_fionbio},
    process::{Pid, PidfdFlags, WaitOptions, pidfd_open, waitpgid},
};

use super::{Output, PIPE_CLOSE_TIMEOUT, Termination};
use crate::platform;

/// Writes `input` to `child` and reads its output until it exits or exceeds a limit.
pub(super) fn collect_output(
    mut child: Child,
    mut input: &[u8],
    started_at: Instant,
    timeout: Duration,
) -> io::Result<Output> {
    const STDIN: usize = 0;
    const STDOUT: usize = 1;
    const EXIT: usize = 3;

    let pid = Pid::from_child(&child);
    let mut descriptors = [
        child.stdin.take().map(OwnedFd::from),
        child.stdout.take().map(OwnedFd::from),
        child.stderr.take().map(OwnedFd::from),
        Some(pidfd_open(pid, PidfdFlags::empty())?),
    ]
    .map(|descriptor| descriptor.map(File::from));
    if let Some(stdin) = &descriptors[STDIN] {
        ioctl_fionbio(stdin, true)?;
    }

    let mut output = Output::new(Termination::TimedOut);
    let mut deadline = started_at + timeout;
    let mut buffer = [0; 16 << 10];
    while descriptors.iter().any(Option::is_some) && !output.exceeds_limit() {
        let Some(index) = wait_until_ready(&descriptors, deadline)? else {
            output.left_children |= descriptors[EXIT].is_none();
            break;
        };
        let Some(mut file) = descriptors[index].take() else { continue };
        let stays_open = match index {
            // A program may exit without reading its input, so a broken pipe is not an error.
            STDIN => file.write(input).is_ok_and(|count| {
                input = &input[count..];
                !input.is_empty()
            }),
            EXIT => {
                output.termination = child.wait()?.into();
                output.elapsed = started_at.elapsed();
                // As PID 1, this process inherits orphans, and a zombie would count as a running child.
                while let Ok(Some(_)) = waitpgid(pid, WaitOptions::NOHANG) {}
                output.left_children = platform::kill_process_group(child.id());
                deadline = Instant::now() + PIPE_CLOSE_TIMEOUT;
                descriptors[STDIN] = None;
                false
            }
            _ => {
                let count = file.read(&mut buffer)?;
                let stream = if index == STDOUT { &mut output.stdout } else { &mut output.stderr };
                stream.extend_from_slice(&buffer[..count]);
                count > 0
            }
        };
        descriptors[index] = stays_open.then_some(file);
    }
    if descriptors[EXIT].is_some() {
        platform::kill_process_group(child.id());
        child.kill()?;
        child.wait()?;
        output.elapsed = started_at.elapsed();
    }
    if output.exceeds_limit() {
        output.termination = Termination::OutputLimitExceeded;
    }
    Ok(output)
}

/// Returns the index of a ready descriptor, or `None` at `deadline`. Index 0 is polled for writing.
fn wait_until_ready(descriptors: &[Option<File>], deadline: Instant) -> io::Result<Option<usize>> {
    let (indexes, mut polled): (Vec<_>, Vec<_>) = descriptors
        .iter()
        .enumerate()
        .filter_map(|(index, file)| {
            let flags = if index == 0 { PollFlags::OUT } else { PollFlags::IN };
            Some((index, PollFd::from_borrowed_fd(file.as_ref()?.as_fd(), flags)))
        })
        .unzip();
    while let Some(remaining) = deadline.checked_duration_since(Instant::now()) {
        match poll(&mut polled, Timespec::try_from(remaining).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(cause) => return Err(cause.into()),
        }
        if let Some(position) = polled.iter().rposition(|entry| !entry.revents().is_empty()) {
            return Ok(Some(indexes[position]));
        }
    }
    Ok(None)
}
