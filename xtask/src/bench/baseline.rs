//! Measures another build of the guard beside each row, to detect regressions within one run.
//!
//! The two builds cannot share a checkpoint store, so the baseline has its own fixture. A second
//! thread runs the same group of rows on it, and measures its runner only when the main thread
//! requests that. The two builds are therefore interleaved and never run at the same time.

use std::{
    sync::mpsc::{self, Receiver, Sender},
    time::Duration,
};

use anyhow::Context;

use super::measurement::{Measurable, Runner};

/// The name of the baseline in a row.
pub const BASELINE: &str = "baseline";

enum Request {
    MeasureTime,
    EndRow,
}

enum Reply {
    /// The setup of the row is complete.
    Ready,
    Elapsed(Duration),
}

/// The main thread's end of the connection.
pub struct BaselineClient(Sender<Request>, Receiver<Reply>);

/// The baseline thread's end of the connection.
pub struct BaselineServer(Receiver<Request>, Sender<Reply>);

pub fn create_connection() -> (BaselineClient, BaselineServer) {
    let ((request_sender, requests), (reply_sender, replies)) = (mpsc::channel(), mpsc::channel());
    (BaselineClient(request_sender, replies), BaselineServer(requests, reply_sender))
}

impl BaselineClient {
    /// Waits until the baseline has set up the current row. Returns `false` if its thread failed.
    pub fn wait_until_ready(&self) -> bool {
        matches!(self.1.recv(), Ok(Reply::Ready))
    }

    pub fn end_row(&self) {
        // A failed baseline thread is reported when it is joined.
        let _ = self.0.send(Request::EndRow);
    }
}

impl Measurable for BaselineClient {
    fn name(&self) -> &str {
        BASELINE
    }

    fn measure_time(&self) -> anyhow::Result<Duration> {
        self.0.send(Request::MeasureTime).ok().context("the baseline failed")?;
        match self.1.recv() {
            Ok(Reply::Elapsed(elapsed)) => Ok(elapsed),
            _ => anyhow::bail!("the baseline failed"),
        }
    }
}

impl BaselineServer {
    /// Measures `runner` on each request, until the main thread ends the row.
    pub fn serve_row(&self, runner: &Runner) -> anyhow::Result<()> {
        // A build that cannot run this row fails here, before the main thread relies on it.
        runner.measure_time()?;
        self.1.send(Reply::Ready).ok().context("the benchmark ended")?;
        while let Request::MeasureTime = self.0.recv()? {
            let reply = Reply::Elapsed(runner.measure_time()?);
            self.1.send(reply).ok().context("the benchmark ended")?;
        }
        Ok(())
    }
}
