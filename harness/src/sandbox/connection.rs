//! A handle to a worker, which runs in a confined child process or, unconfined, in this process.

use std::{cell::RefCell, io};

#[cfg(target_os = "linux")]
use super::worker_process::WorkerProcess;
use super::{
    access::AccessPolicy,
    protocol::{Reply, Request},
    worker::Worker,
};
use crate::process::Output;

type Transport = Box<dyn FnMut(Request) -> io::Result<Reply> + Send>;

pub(super) struct Connection(RefCell<Transport>);

impl Connection {
    pub(super) fn open_unconfined(policy: &AccessPolicy) -> Self {
        let mut worker = Worker::new(policy.roots.clone(), false);
        Self(RefCell::new(Box::new(move |request| Ok(worker.handle_request(request)))))
    }

    /// Sends `request`, and converts an error reply to an error.
    pub(super) fn send_request(&self, request: Request) -> io::Result<Reply> {
        match self.0.borrow_mut()(request)? {
            Reply::Error(message) => Err(io::Error::other(message)),
            reply => Ok(reply),
        }
    }

    /// Sends a `request` whose reply is a program's output.
    pub(super) fn request_output(&self, request: Request) -> io::Result<Output> {
        match self.send_request(request)? {
            Reply::Output(output) => Ok(output),
            reply => Err(io::Error::other(format!("unexpected reply {reply:?}"))),
        }
    }
}

#[cfg(target_os = "linux")]
impl Connection {
    pub(super) fn open_bubblewrap(policy: &AccessPolicy) -> io::Result<Self> {
        WorkerProcess::start_in_bubblewrap(policy).map(Self::from_process)
    }

    pub(super) fn open_landlock(policy: &AccessPolicy) -> io::Result<Self> {
        WorkerProcess::start_with_landlock(policy).map(Self::from_process)
    }

    fn from_process(mut process: WorkerProcess) -> Self {
        Self(RefCell::new(Box::new(move |request| process.send_request(&request))))
    }
}

#[cfg(not(target_os = "linux"))]
impl Connection {
    pub(super) fn open_bubblewrap(_: &AccessPolicy) -> io::Result<Self> {
        Err(io::Error::other("bubblewrap runs on Linux only"))
    }

    pub(super) fn open_landlock(_: &AccessPolicy) -> io::Result<Self> {
        Err(io::Error::other("Landlock exists on Linux only"))
    }
}
