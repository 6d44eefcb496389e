//! Services a child's pipes with one thread each, on systems without process file descriptors.

use std::{
    io::{self, Read, Write},
    process::{Child, ExitStatus},
    sync::mpsc::{self, RecvTimeoutError, SyncSender},
    thread,
    time::{Duration, Instant},
};

use super::{Output, PIPE_CLOSE_TIMEOUT, Termination};
use crate::platform;

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exit(io::Result<ExitStatus>, Instant),
}

/// Writes `input` to `child` and reads its output until it exits or exceeds a limit.
pub(super) fn collect_output(
    mut child: Child,
    input: &[u8],
    started_at: Instant,
    timeout: Duration,
) -> io::Result<Output> {
    let (sender, events) = mpsc::sync_channel(16);
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        // A program may exit without reading its input, so a broken pipe is not an error.
        thread::spawn(move || stdin.write_all(&input));
    }
    forward_output(child.stdout.take(), sender.clone(), Event::Stdout);
    forward_output(child.stderr.take(), sender.clone(), Event::Stderr);
    let group = child.id();
    thread::spawn(move || sender.send(Event::Exit(child.wait(), Instant::now())).is_ok());

    let mut output = Output::new(Termination::TimedOut);
    let mut has_exited = false;
    let mut deadline = started_at + timeout;
    while !output.exceeds_limit() {
        match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Event::Stdout(bytes)) => output.stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => output.stderr.extend(bytes),
            Ok(Event::Exit(status, exited_at)) => {
                has_exited = true;
                output.left_children = platform::kill_process_group(group);
                output.termination = status?.into();
                output.elapsed = exited_at - started_at;
                deadline = Instant::now() + PIPE_CLOSE_TIMEOUT;
            }
            Err(cause) => {
                output.left_children |= has_exited && cause == RecvTimeoutError::Timeout;
                break;
            }
        }
    }
    if !has_exited {
        platform::kill_process_group(group);
        output.elapsed = started_at.elapsed();
    }
    if output.exceeds_limit() {
        output.termination = Termination::OutputLimitExceeded;
    }
    Ok(output)
}

/// Starts a thread that sends each chunk read from `pipe` as an event.
fn forward_output(
    pipe: Option<impl Read + Send + 'static>,
    sender: SyncSender<Event>,
    to_event: fn(Vec<u8>) -> Event,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && sender.send(to_event(buffer[..count].to_vec())).is_ok()
        {}
    });
}
