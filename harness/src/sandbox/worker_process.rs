//! Runs a worker in a confined child process.
//!
//! The child is this same executable, which may be a user's test binary with its own `main`. An
//! ELF constructor therefore starts the worker before `main` runs, if `WORKER_VARIABLE` is set.
//! The child's standard input is a socket that carries length-prefixed messages in both directions.

use std::{
    env,
    fs::File,
    io::{self, BufReader, Read, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::PathBuf,
    process::{self, Child, Command, Stdio},
};

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    access::AccessPolicy,
    bubblewrap, landlock,
    protocol::{Reply, Request},
    worker::Worker,
};

const WORKER_VARIABLE: &str = "HOOKSPEC_INTERNAL_WORKER";
/// The child receives the open executable as its standard output. This path stays valid in another
/// mount namespace, and after a rebuild has replaced the file.
const EXECUTABLE: &str = "/proc/self/fd/1";

/// The first message to a worker process.
#[derive(Serialize, Deserialize)]
struct Configuration {
    roots: Vec<PathBuf>,
    /// The policy that the worker applies to itself, or `None` if bubblewrap has confined it.
    landlock_policy: Option<AccessPolicy>,
}

/// The parent's handle to a worker process. The process exits when this is dropped.
pub(super) struct WorkerProcess {
    child: Child,
    socket: BufReader<UnixStream>,
}

impl WorkerProcess {
    pub(super) fn start_in_bubblewrap(policy: &AccessPolicy) -> io::Result<Self> {
        let (mut command, roots) = bubblewrap::build_command(policy)?;
        command.arg(EXECUTABLE);
        let configuration = Configuration { roots, landlock_policy: None };
        Self::start_process(command, bubblewrap::spawn_command, &configuration)
    }

    pub(super) fn start_with_landlock(policy: &AccessPolicy) -> io::Result<Self> {
        let configuration =
            Configuration { roots: policy.roots.clone(), landlock_policy: Some(policy.clone()) };
        Self::start_process(Command::new(EXECUTABLE), Command::spawn, &configuration)
    }

    fn start_process(
        mut command: Command,
        spawn: fn(&mut Command) -> io::Result<Child>,
        configuration: &Configuration,
    ) -> io::Result<Self> {
        // The reference keeps the constructor in the link, whichever object file contains it.
        std::hint::black_box(&CONSTRUCTOR);
        let (socket, child_socket) = UnixStream::pair()?;
        command
            .env_clear()
            .env(WORKER_VARIABLE, "1")
            .envs(env::var_os("LD_LIBRARY_PATH").map(|value| ("LD_LIBRARY_PATH", value)))
            .current_dir("/")
            .stdin(OwnedFd::from(child_socket))
            .stdout(File::open("/proc/self/exe")?)
            .stderr(Stdio::piped());
        let child = spawn(&mut command)?;
        drop(command);
        let mut process = Self { child, socket: BufReader::new(socket) };
        process.exchange_messages(configuration)?;
        Ok(process)
    }

    pub(super) fn send_request(&mut self, request: &Request) -> io::Result<Reply> {
        self.exchange_messages(request)
    }

    /// Sends `message` and reads the reply. If the worker has exited, the error is its standard error.
    fn exchange_messages(&mut self, message: &impl Serialize) -> io::Result<Reply> {
        let result = write_message(self.socket.get_mut(), message)
            .and_then(|()| read_message(&mut self.socket));
        result.map_err(|cause| {
            let _ = self.socket.get_ref().shutdown(Shutdown::Both);
            match self.child.stderr.take().map(io::read_to_string) {
                Some(Ok(stderr)) if !stderr.is_empty() => io::Error::other(stderr.trim()),
                _ => io::Error::other(format!("the sandbox's worker process exited: {cause}")),
            }
        })
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        // The worker exits at the end of its input. An error means that it has already exited.
        let _ = self.socket.get_ref().shutdown(Shutdown::Both);
        let _ = self.child.wait();
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = run_worker_if_requested;

extern "C" fn run_worker_if_requested() {
    if env::var_os(WORKER_VARIABLE).is_none() {
        return;
    }
    match serve_requests() {
        Err(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => {
            eprintln!("{cause}");
            process::exit(1)
        }
        _ => process::exit(0),
    }
}

fn serve_requests() -> io::Result<()> {
    // SAFETY: ignoring a signal installs no handler. Rust's runtime would do the same before `main`.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    // Denies the programs under test access to this process's memory and file descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let mut socket = BufReader::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let Configuration { roots, landlock_policy } = read_message(&mut socket)?;
    if let Some(policy) = &landlock_policy {
        landlock::restrict_process(policy)?;
    }
    let mut worker = Worker::new(roots, landlock_policy.is_none());
    let mut reply = Reply::Done;
    loop {
        write_message(socket.get_mut(), &reply)?;
        reply = worker.handle_request(read_message(&mut socket)?);
    }
}

fn write_message(socket: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_vec(message).map_err(|cause| io::Error::other(format!("{cause:?}")))?;
    socket.write_all(&[&body.len().to_ne_bytes(), &body[..]].concat())
}

fn read_message<T: DeserializeOwned>(socket: &mut impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(|cause| io::Error::other(format!("{cause:?}")))
}
