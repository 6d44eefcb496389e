//! Determines which paths outside the sandbox a confined process may use.

use std::{
    env,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::platform;

/// Readable by every confined process.
pub(super) const SYSTEM_DIRECTORIES: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store"];

/// Entries that mark the root of a project or an installation.
const ROOT_MARKERS: &[&str] =
    &[".git", ".claude-plugin", "package.json", "pyproject.toml", "pyvenv.cfg", "hookspec.toml"];

/// The parts of a shared prefix, such as `~/.local`, in which programs keep their libraries.
const LIBRARY_DIRECTORIES: &[&str] = &["lib", "pipx", "share/mise", "share/pipx", "share/uv"];

/// What one worker and its children may access in addition to [`SYSTEM_DIRECTORIES`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct AccessPolicy {
    /// The sandbox's directories that this worker resets between cases.
    pub(super) roots: Vec<PathBuf>,
    /// Whether `roots` exist only as tmpfs mounts in the worker's mount namespace.
    pub(super) is_in_memory: bool,
    pub(super) readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    pub(super) has_network: bool,
    /// The TCP ports of the hook's own HTTP server.
    pub(super) server_ports: Vec<u16>,
}

pub(super) fn is_system_path(path: &Path) -> bool {
    SYSTEM_DIRECTORIES.iter().any(|directory| path.starts_with(directory))
}

/// Returns the directories on `PATH` and the installations that their programs belong to.
pub(crate) fn list_tool_directories() -> Vec<PathBuf> {
    let directories = platform::list_path_directories().into_iter();
    let directories = directories.flat_map(|directory| with_canonical_path(&directory));
    directories.flat_map(|directory| expand_bin_directory(&directory)).collect()
}

/// Returns the paths that the program or script at the absolute `path` needs to read: the project or
/// installation that contains it, and that of the interpreter in its shebang line.
pub(crate) fn find_installation(path: &Path) -> Vec<PathBuf> {
    let files = [Some(path.to_owned()), read_interpreter(path)].into_iter().flatten();
    let files = files.flat_map(|file| with_canonical_path(&file));
    files.filter(|file| !is_system_path(file)).flat_map(|file| find_root(&file)).collect()
}

fn find_root(path: &Path) -> Vec<PathBuf> {
    let directory = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let candidates = || directory.ancestors().take_while(|ancestor| !is_shared_directory(ancestor));
    // A package resolves its dependencies in the outermost `node_modules`.
    let packages = candidates().filter(|ancestor| ancestor.ends_with("node_modules")).last();
    let has_marker =
        |ancestor: &&Path| ROOT_MARKERS.iter().any(|name| ancestor.join(name).exists());
    match packages.or_else(|| candidates().find(has_marker)) {
        Some(root) => vec![root.into()],
        None if is_shared_directory(directory) => {
            path.is_file().then(|| path.into()).into_iter().collect()
        }
        None => expand_bin_directory(directory),
    }
}

/// Returns `directory`, and its installation prefix if it is a directory of programs.
fn expand_bin_directory(directory: &Path) -> Vec<PathBuf> {
    let is_bin = ["bin", "sbin", ".bin", "shims"].iter().any(|name| directory.ends_with(name));
    match directory.parent().filter(|_| is_bin) {
        Some(prefix) if is_shared_directory(prefix) => {
            let libraries = LIBRARY_DIRECTORIES.iter().map(|name| prefix.join(name));
            libraries.filter(|path| path.is_dir()).chain([directory.into()]).collect()
        }
        Some(prefix) => vec![prefix.into()],
        None if is_shared_directory(directory) => Vec::new(),
        None => vec![directory.into()],
    }
}

/// Returns whether `directory` contains unrelated or private files, and so is never exposed implicitly.
fn is_shared_directory(directory: &Path) -> bool {
    let home = env::home_dir().unwrap_or_default();
    [env::temp_dir(), "/tmp".into(), "/home".into(), "/var".into(), "/run".into()]
        .into_iter()
        .chain([".local", ".cargo", ".claude", ".config"].map(|name| home.join(name)))
        .any(|shared| shared.starts_with(directory))
}

fn with_canonical_path(path: &Path) -> Vec<PathBuf> {
    let canonical = platform::canonicalize_path(path);
    canonical.map_or_default(|canonical| vec![path.components().collect(), canonical])
}

fn read_interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = [0; 256];
    let count = File::open(script).ok()?.read(&mut start).ok()?;
    let line = String::from_utf8_lossy(start[..count].strip_prefix(b"#!")?);
    line.split_whitespace().next().map(PathBuf::from).filter(|path| path.is_absolute())
}
