//! Re-executes this program under bubblewrap, so that it can run third-party programs.
//!
//! The sandbox has a temporary home directory, a cleared environment, a non-root user id and only a
//! loopback network. The system directories and the caller's mounts are visible read-only. Results
//! are returned on standard output.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

/// The home directory inside the sandbox. It is not under `/tmp`, because guards exempt temporary
/// directories.
pub const HOME: &str = "/home/dev";

const SYSTEM_DIRECTORIES: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/nix/store"];
const SYSTEM_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];
const XTASK_MOUNT_POINT: &str = "/opt/xtask";

/// The mounts and environment of a confined run.
#[derive(Clone)]
pub struct Sandbox {
    bwrap: PathBuf,
    mounts: Vec<OsString>,
    path: Vec<PathBuf>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Sandbox {
    /// Creates a sandbox that mounts the system directories and the Node.js installation on `PATH`.
    pub fn new() -> Result<Self> {
        let bwrap = which::which("bwrap")
            .context("this task needs Linux with bubblewrap (`bwrap`) on PATH")?;
        let mut sandbox =
            Self { bwrap, mounts: Vec::new(), path: Vec::new(), variables: Vec::new() };
        for directory in SYSTEM_DIRECTORIES {
            sandbox.mounts.extend(match fs::read_link(directory) {
                Ok(target) => ["--symlink".into(), target.into(), directory.into()],
                Err(_) => ["--ro-bind-try", directory, directory].map(OsString::from),
            });
        }
        let node = find_node_binary()?;
        let bin = node.parent().context("the path of node has no parent directory")?;
        if !SYSTEM_PATH.iter().any(|directory| bin == Path::new(directory)) {
            let libraries = bin.with_file_name("lib");
            sandbox = sandbox.mount_read_only(bin, bin).prepend_to_path(bin);
            if libraries.is_dir() {
                sandbox = sandbox.mount_read_only(&libraries, &libraries);
            }
        }
        Ok(sandbox.mount_read_only(&env::current_exe()?, XTASK_MOUNT_POINT))
    }

    /// Mounts `source` read-only at `mount_point`.
    pub fn mount_read_only(mut self, source: &Path, mount_point: impl AsRef<Path>) -> Self {
        self.mounts.extend(["--ro-bind".into(), source.into(), mount_point.as_ref().into()]);
        self
    }

    /// Prepends `directory` to `PATH`.
    pub fn prepend_to_path(mut self, directory: impl Into<PathBuf>) -> Self {
        self.path.insert(0, directory.into());
        self
    }

    /// Sets the environment variable `name` to `directory`.
    pub fn with_variable(mut self, name: &'static str, directory: impl Into<PathBuf>) -> Self {
        self.variables.push((name, directory.into()));
        self
    }

    /// Builds a command that runs the xtask `task` in the sandbox. All processes in the sandbox
    /// exit with it.
    pub fn build_xtask_command(&self, task: &str) -> Result<Command> {
        let path = self.path.iter().cloned().chain(SYSTEM_PATH.iter().map(PathBuf::from));
        let mut command = Command::new(&self.bwrap);
        command
            .env_clear()
            .envs([("HOME", HOME), ("SHELL", "/bin/bash"), ("LANG", "C.UTF-8")])
            .env("PATH", env::join_paths(path)?)
            .envs(self.variables.iter().cloned())
            .args(["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000"])
            .args(["--cap-drop", "ALL", "--die-with-parent", "--new-session"])
            .args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", HOME])
            .args(&self.mounts)
            .args(["--chdir", HOME, "--", XTASK_MOUNT_POINT, task]);
        drop_root_privileges(&mut command);
        Ok(command)
    }
}

/// Returns the path of the Node.js binary, resolving any version manager shim.
fn find_node_binary() -> Result<PathBuf> {
    const MIN_NODE_VERSION: u32 = 26;
    let error_message = format!("this task needs Node.js {MIN_NODE_VERSION} or later on PATH");
    let output = Command::new("node")
        .args(["--print", "process.versions.node + ' ' + process.execPath"])
        .output()
        .context(error_message.clone())?;
    let stdout = String::from_utf8(output.stdout)?;
    let (version, path) = stdout.trim_end().split_once(' ').context(error_message.clone())?;
    let major: u32 = version.split('.').next().unwrap_or_default().parse()?;
    ensure!(major >= MIN_NODE_VERSION, "{error_message}, and found {version}");
    Ok(path.into())
}

/// Runs `command` as `nobody` if the caller is root. A uid mapping alone would keep root's access
/// to `/proc` and `/etc`.
#[cfg(unix)]
fn drop_root_privileges(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65534;
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
}

#[cfg(not(unix))]
fn drop_root_privileges(_: &mut Command) {}
