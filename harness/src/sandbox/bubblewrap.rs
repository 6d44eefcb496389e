//! Builds the bubblewrap command that enforces an access policy.
//!
//! The process sees the system directories read-only, the paths of its policy, and nothing else: no
//! real home, no sockets under `/run` or `/var`, no other process, and no network but its own
//! loopback interface. It has no capabilities.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io, panic,
    path::{Path, PathBuf},
    process::{Child, Command},
    ptr::null,
    thread,
};

use super::access::{AccessPolicy, SYSTEM_DIRECTORIES, is_system_path};
use crate::platform;

/// Directories that programs write to regardless of `HOME` and `TMPDIR`. Each sandbox has its own.
const SCRATCH_DIRECTORIES: [&str; 2] = ["/tmp", "/dev/shm"];

#[derive(Clone, Copy, PartialEq)]
enum Mount {
    Tmpfs,
    ReadOnly,
    Writable,
}

/// Returns a command that confines the program appended to it, and the directories to reset between cases.
pub(super) fn build_command(policy: &AccessPolicy) -> io::Result<(Command, Vec<PathBuf>)> {
    let bwrap = platform::find_program("bwrap", platform::list_path_directories())
        .ok_or_else(|| io::Error::other("`bwrap` is not on PATH; install bubblewrap"))?;
    let mut command = Command::new(bwrap);
    command.args(["--unshare-all", "--unshare-user", "--cap-drop", "ALL"]);
    command.args(["--new-session", "--as-pid-1"]);
    if policy.has_network {
        // With systemd-resolved, `/etc/resolv.conf` is a link into this directory.
        let resolver = "/run/systemd/resolve";
        command.args(["--share-net", "--ro-bind-try", resolver, resolver]);
    }
    for directory in SYSTEM_DIRECTORIES {
        match fs::read_link(directory) {
            Ok(target) => command.arg("--symlink").arg(target).arg(directory),
            Err(_) => command.args(["--ro-bind-try", directory, directory]),
        };
    }
    // For root, a writable /proc would give access to the kernel's settings.
    command.args(["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]);

    let mut mounts = plan_mounts(policy);
    let mut roots = policy.roots.clone();
    let mut parent_mounts = BTreeSet::new();
    for scratch in SCRATCH_DIRECTORIES.map(Path::new) {
        if mounts.contains_key(scratch) {
            continue;
        }
        // Each child of a scratch directory that leads to a mount is a mount point itself. It then
        // cannot be renamed, so resetting the scratch directory never descends into a real one.
        let children =
            mounts.keys().filter_map(|path| path.strip_prefix(scratch).ok()?.iter().next());
        parent_mounts.extend(children.map(|name| scratch.join(name)));
        mounts.insert(scratch.into(), Mount::Tmpfs);
        roots.push(scratch.into());
    }
    parent_mounts.retain(|path| !mounts.contains_key(path));
    mounts.extend(parent_mounts.iter().map(|path| (path.clone(), Mount::Tmpfs)));
    for (path, mount) in &mounts {
        match mount {
            Mount::Tmpfs => command.arg("--tmpfs").arg(path),
            Mount::ReadOnly => command.arg("--ro-bind-try").args([path, path]),
            Mount::Writable => command.arg("--bind").args([path, path]),
        };
    }
    for path in parent_mounts.iter().map(PathBuf::as_path).chain(["/dev", "/"].map(Path::new)) {
        command.arg("--remount-ro").arg(path);
    }
    command.arg("--");
    Ok((command, roots))
}

/// Returns the mounts of `policy`, ordered with parents first and without redundant read-only mounts.
fn plan_mounts(policy: &AccessPolicy) -> BTreeMap<PathBuf, Mount> {
    let root_mount = if policy.is_in_memory { Mount::Tmpfs } else { Mount::Writable };
    let mut mounts: BTreeMap<_, _> = (policy.roots.iter().map(|path| (path.clone(), root_mount)))
        .chain(policy.writable.iter().map(|path| (path.clone(), Mount::Writable)))
        .collect();
    for path in policy.readable.iter().collect::<BTreeSet<_>>() {
        if !is_system_path(path) && !path.ancestors().any(|parent| mounts.contains_key(parent)) {
            mounts.insert(path.clone(), Mount::ReadOnly);
        }
    }
    mounts
}

/// Spawns `command` from a temporary thread, so that the caller's mount namespace is not changed.
pub(super) fn spawn_command(command: &mut Command) -> io::Result<Child> {
    let spawn = || remount_devices_read_only().and_then(|()| command.spawn());
    thread::scope(|scope| scope.spawn(spawn).join())
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// If the user is root, gives this thread and its children a mount namespace with a read-only `/dev`.
///
/// Root owns the machine's `/dev/null`, and could change its mode through any writable mount of it.
/// Bubblewrap cannot make a device's mount read-only, but it preserves that flag.
fn remount_devices_read_only() -> io::Result<()> {
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    let private = libc::MS_REC | libc::MS_PRIVATE;
    let read_only = libc::MS_REMOUNT | libc::MS_BIND | libc::MS_RDONLY | libc::MS_NOSUID;
    // SAFETY: these are system calls on static strings. The mounts are changed only after the
    // thread has its own mount namespace.
    unsafe {
        if libc::geteuid() != 0 {
            return Ok(());
        }
        check(libc::unshare(libc::CLONE_NEWNS))?;
        check(libc::mount(null(), c"/".as_ptr(), null(), private, null()))?;
        check(libc::mount(null(), c"/dev".as_ptr(), null(), read_only, null()))
    }
}
