//! Operations that differ between operating systems, and path utilities.

use std::{
    env,
    path::{Component, Path, PathBuf},
};

pub(crate) use system::*;

/// A file's inode, and the seconds and nanoseconds of its change time.
pub(crate) type FileIdentity = (u64, i64, i64);

#[cfg(unix)]
mod system {
    use std::{
        fs::{self, Metadata, Permissions},
        io,
        os::unix::{
            fs::{MetadataExt, PermissionsExt},
            process::CommandExt,
        },
        path::{Path, PathBuf},
        process::Command,
        time::{Duration, SystemTime},
    };

    pub(crate) use std::os::unix::fs::symlink;

    /// The shell in which hosts run a hook's command line.
    pub(crate) const SHELL: &str = "/bin/sh";

    /// Two writes this far apart have different change times, on a file system with sub-second
    /// timestamps.
    pub(crate) const TIMESTAMP_GRANULARITY: Duration = Duration::from_millis(50);

    /// Variables of the parent process that every program needs in order to start.
    pub(crate) const REQUIRED_VARIABLES: &[&str] = &[];

    pub(crate) fn get_mode(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o7777
    }

    pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(mode))
    }

    /// Returns the inode and change time, which git's index records and a copy cannot preserve.
    pub(crate) fn get_identity(metadata: &Metadata) -> super::FileIdentity {
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    }

    /// Returns the identity if the change time is so far before `now` that any further write must change it.
    pub(crate) fn get_stable_identity(
        metadata: &Metadata,
        now: SystemTime,
    ) -> Option<super::FileIdentity> {
        let nanoseconds = u32::try_from(metadata.ctime_nsec()).ok().filter(|part| *part != 0)?;
        let changed = Duration::new(metadata.ctime().try_into().ok()?, nanoseconds);
        (SystemTime::UNIX_EPOCH + changed + TIMESTAMP_GRANULARITY < now)
            .then(|| get_identity(metadata))
    }

    pub(crate) fn is_hard_linked(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    pub(crate) fn is_exec_format_error(error: &io::Error) -> bool {
        error.raw_os_error() == Some(libc::ENOEXEC)
    }

    pub(crate) fn canonicalize_path(path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    pub(crate) fn use_new_process_group(command: &mut Command) {
        command.process_group(0);
    }

    /// Kills the process group of `leader`. Returns whether it contained a process.
    pub(crate) fn kill_process_group(leader: u32) -> bool {
        // SAFETY: `killpg` takes integers and accesses no memory.
        unsafe { libc::killpg(leader.cast_signed(), libc::SIGKILL) == 0 }
    }

    /// Kills and reaps every other process in this PID namespace. Does nothing unless this process is PID 1.
    pub(crate) fn kill_pid_namespace() {
        if std::process::id() != 1 {
            return;
        }
        // Every process in the namespace descends from PID 1, so without children there is none.
        // SAFETY: `kill` takes integers, and `waitpid` accepts a null status pointer.
        unsafe {
            if libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) != -1 {
                libc::kill(-1, libc::SIGKILL);
                while libc::waitpid(-1, std::ptr::null_mut(), 0) != -1 {}
            }
        }
    }
}

#[cfg(windows)]
mod system {
    use std::{
        fs::{self, Metadata},
        io,
        path::{Path, PathBuf},
        process::Command,
        time::SystemTime,
    };

    pub(crate) use std::os::windows::fs::symlink_file as symlink;

    /// The shell in which hosts run a hook's command line.
    pub(crate) const SHELL: &str = "sh";

    /// Variables of the parent process that every program needs in order to start.
    pub(crate) const REQUIRED_VARIABLES: &[&str] = &["SystemRoot", "PATHEXT", "ComSpec"];

    pub(crate) fn get_mode(metadata: &Metadata) -> u32 {
        if metadata.permissions().readonly() { 0o555 } else { 0o755 }
    }

    pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    /// Returns the creation time, which git's index records and a copy cannot preserve.
    pub(crate) fn get_identity(metadata: &Metadata) -> super::FileIdentity {
        (std::os::windows::fs::MetadataExt::creation_time(metadata), 0, 0)
    }

    /// Returns `None`, because a write does not change the creation time.
    pub(crate) fn get_stable_identity(_: &Metadata, _: SystemTime) -> Option<super::FileIdentity> {
        None
    }

    pub(crate) fn is_hard_linked(_: &Metadata) -> bool {
        false
    }

    pub(crate) fn is_exec_format_error(error: &io::Error) -> bool {
        const ERROR_BAD_EXE_FORMAT: i32 = 193;
        error.raw_os_error() == Some(ERROR_BAD_EXE_FORMAT)
    }

    // `canonicalize` returns a verbatim path, which bash and git reject.
    pub(crate) fn canonicalize_path(path: &Path) -> io::Result<PathBuf> {
        fs::metadata(path).and_then(|_| std::path::absolute(path))
    }

    pub(crate) fn use_new_process_group(_: &mut Command) {}

    /// Kills `leader` and its descendants. Returns whether any was running.
    pub(crate) fn kill_process_group(leader: u32) -> bool {
        Command::new("taskkill")
            .args(["/F", "/T", "/PID", &leader.to_string()])
            .output()
            .is_ok_and(|output| output.status.success())
    }

    /// Does nothing, because Windows has no PID namespaces.
    pub(crate) fn kill_pid_namespace() {}
}

/// Returns the first executable file named `name` in `directories`.
pub(crate) fn find_program(
    name: &str,
    directories: impl IntoIterator<Item = PathBuf>,
) -> Option<PathBuf> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    directories.into_iter().map(|directory| directory.join(&name)).find(|path| {
        path.metadata().is_ok_and(|metadata| metadata.is_file() && get_mode(&metadata) & 0o111 != 0)
    })
}

/// Returns the absolute directories in this process's `PATH`.
pub(crate) fn list_path_directories() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter(|directory| directory.is_absolute()).collect()
}

/// Joins `path` to `base`, or to `home` if it starts with `~`, and resolves `..` without following symbolic links.
pub(crate) fn resolve_path(home: &Path, base: &Path, path: &str) -> PathBuf {
    let path = Path::new(path);
    let joined = path.strip_prefix("~").map_or_else(|_| base.join(path), |rest| home.join(rest));
    joined.components().fold(PathBuf::new(), |mut resolved, component| {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
        resolved
    })
}
