//! Executes the requests of one sandbox: processes, file operations and snapshots.

use std::{
    collections::HashMap,
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::{
    change_tracker::ChangeTracker,
    directory_snapshot::DirectorySnapshot,
    protocol::{FileContent, FileWrite, HttpRequest, ProcessSpec, Reply, Request, Stage},
};
use crate::{
    platform,
    process::{self, Output, Termination},
};

/// Interval between connection attempts while a server is starting.
const CONNECT_INTERVAL: Duration = Duration::from_millis(10);

/// Maximum size of a file that [`Request::ReadFile`] returns.
const MAX_READ_BYTES: u64 = 16 << 20;

pub(super) struct Worker {
    /// The directories that snapshots cover.
    roots: Vec<PathBuf>,
    /// The entries that `roots` contained at startup. They are mount points, which snapshots skip.
    mount_points: Vec<PathBuf>,
    snapshots: HashMap<Stage, DirectorySnapshot>,
    tracker: ChangeTracker,
    server: Option<Child>,
    /// Whether this process is PID 1 of the sandbox's own PID namespace.
    owns_pid_namespace: bool,
}

impl Worker {
    pub(super) fn new(roots: Vec<PathBuf>, owns_pid_namespace: bool) -> Self {
        let entries = roots.iter().flat_map(fs::read_dir).flatten().flatten();
        let mount_points = entries.map(|entry| entry.path()).collect();
        let mut worker = Self {
            roots,
            mount_points,
            snapshots: HashMap::new(),
            tracker: ChangeTracker::default(),
            server: None,
            owns_pid_namespace,
        };
        worker.capture_snapshot(Stage::Empty);
        worker
    }

    pub(super) fn handle_request(&mut self, request: Request) -> Reply {
        let to_reply = |is_done| if is_done { Reply::Done } else { Reply::Failed };
        let result = match request {
            Request::RunProcess(spec) => start_program(&spec, |command| {
                process::run_process(command, &spec.stdin, spec.timeout).map(Reply::Output)
            }),
            Request::StartServer(spec, log) => self.start_server(&spec, &log).map(|()| Reply::Done),
            Request::KillProcesses => {
                self.kill_processes();
                Ok(Reply::Done)
            }
            Request::SendHttp(request) => self.send_http(&request).map(Reply::Output),
            Request::ReadFile(path) => {
                let is_small_file =
                    path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_READ_BYTES);
                let content = is_small_file.then(|| fs::read(&path).ok()).flatten();
                Ok(Reply::File(content.map(Into::into)))
            }
            Request::WriteFiles(files) => {
                files.iter().try_for_each(write_file).map(|()| Reply::Done)
            }
            Request::Capture(stage) => Ok(to_reply(self.capture_snapshot(stage))),
            Request::Restore(stage) => {
                self.kill_processes();
                let snapshot = self.snapshots.get_mut(&stage);
                snapshot
                    .map_or(Ok(false), |snapshot| snapshot.restore(&mut self.tracker))
                    .map(to_reply)
            }
        };
        result.unwrap_or_else(|cause| Reply::Error(cause.to_string()))
    }

    fn capture_snapshot(&mut self, stage: Stage) -> bool {
        self.kill_processes();
        self.snapshots.remove(&stage);
        let snapshot = DirectorySnapshot::capture(&self.roots, &self.mount_points);
        snapshot.map(|snapshot| self.snapshots.insert(stage, snapshot)).is_some()
    }

    fn start_server(&mut self, spec: &ProcessSpec, log_path: &Path) -> io::Result<()> {
        let log = File::create(log_path)?;
        self.server = Some(start_program(spec, |mut command| {
            platform::use_new_process_group(&mut command);
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()
        })?);
        Ok(())
    }

    /// Sends `request`. While the server process is running, a refused connection is retried.
    fn send_http(&mut self, request: &HttpRequest) -> io::Result<Output> {
        let deadline = Instant::now() + request.timeout;
        loop {
            let started_at = Instant::now();
            let result = minreq::post(request.url.as_str())
                .with_header("Content-Type", "application/json")
                .with_headers(request.headers.iter().cloned())
                .with_body(request.body.to_vec())
                .with_follow_redirects(false)
                .with_timeout(request.timeout.as_secs().max(1))
                .send();
            match result {
                Ok(response) if (200..300).contains(&response.status_code) => {
                    return Ok(Output {
                        stdout: response.into_bytes(),
                        elapsed: started_at.elapsed(),
                        ..Output::new(Termination::Exited(0))
                    });
                }
                Ok(response) => {
                    return Err(io::Error::other(format!("HTTP status {}", response.status_code)));
                }
                Err(minreq::Error::IoError(cause))
                    if cause.kind() == io::ErrorKind::ConnectionRefused
                        && started_at < deadline
                        && self.is_server_running() =>
                {
                    thread::sleep(CONNECT_INTERVAL);
                }
                Err(cause) => return Err(io::Error::other(cause.to_string())),
            }
        }
    }

    fn is_server_running(&mut self) -> bool {
        self.server.as_mut().is_some_and(|server| matches!(server.try_wait(), Ok(None)))
    }

    fn kill_processes(&mut self) {
        if let Some(mut server) = self.server.take() {
            platform::kill_process_group(server.id());
            // An error means that the process has already been reaped.
            let _ = server.kill().and_then(|()| server.wait());
        }
        if self.owns_pid_namespace {
            platform::kill_pid_namespace();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill_processes();
    }
}

/// Calls `start` with the command for `spec`. A script without a shebang line runs in `sh`, as it
/// does when a host starts it through a shell.
fn start_program<T>(spec: &ProcessSpec, start: impl Fn(Command) -> io::Result<T>) -> io::Result<T> {
    let (name, arguments) = spec.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    // With a bare name and a modified `PATH`, `Command` uses `fork` in place of the faster `posix_spawn`.
    let program = if name.contains(std::path::is_separator) {
        PathBuf::from(name)
    } else {
        let search_path = spec.env.get("PATH").into_iter().flat_map(env::split_paths);
        platform::find_program(name, search_path).ok_or(io::ErrorKind::NotFound)?
    };
    let configure = |mut command: Command| {
        command.args(arguments).env_clear().envs(&spec.env);
        if let Some(directory) = spec.directories.iter().find(|directory| directory.is_dir()) {
            command.current_dir(directory);
        }
        command
    };
    match start(configure(Command::new(&program))) {
        Err(cause) if platform::is_exec_format_error(&cause) => {
            let mut shell = Command::new(platform::SHELL);
            shell.arg(&program);
            start(configure(shell))
        }
        result => result,
    }
}

fn write_file(FileWrite { path, content, overwrite }: &FileWrite) -> io::Result<()> {
    let write = || {
        if path.symlink_metadata().is_ok() {
            if !overwrite {
                return Ok(());
            }
            // Writing in place would follow a symbolic link.
            fs::remove_file(path)?;
        }
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        match content {
            FileContent::Data(bytes) => fs::write(path, bytes),
            FileContent::Executable(bytes) => {
                fs::write(path, bytes).and_then(|()| platform::set_mode(path, 0o755))
            }
            FileContent::Symlink(target) => platform::symlink(target, path),
        }
    };
    write().map_err(|cause| io::Error::other(format!("cannot write {}: {cause}", path.display())))
}
