//! Chooses, creates and removes the directories of a sandbox.
//!
//! Guards exempt temporary and cache directories, protect system directories and search ancestors
//! for a repository, so the sandbox home must be outside all of those.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Once,
};

use super::directory_snapshot::remove_recursively;
use crate::{
    error::{Error, PathContext, Result},
    platform,
};

/// Environment variable that names the directory in which sandboxes are created.
const BASE_VARIABLE: &str = "HOOKSPEC_SANDBOXES";
/// The parent directory of in-memory sandboxes, in the worker's mount namespace.
const MEMORY_BASE: &str = "/home";
const PREFIX: &str = "hookspec-";
/// Locked while the sandbox is in use, which distinguishes it from the leftovers of an interrupted run.
const LOCK_FILE: &str = "hookspec.lock";

/// The directories of one sandbox. Those on disk are removed on drop.
#[derive(Debug)]
pub(super) struct SandboxDirectories {
    root: PathBuf,
    pub(super) home: PathBuf,
    pub(super) tmp: PathBuf,
    /// Contains the scenario's stubs and the hook's own program.
    pub(super) bin: PathBuf,
    /// Contains stubs of network clients, for commands that are executed.
    pub(super) clients: PathBuf,
    /// `None` for an in-memory sandbox.
    lock: Option<File>,
}

impl SandboxDirectories {
    /// Chooses paths that will exist only in the worker's mount namespace. Returns `None` if the user
    /// has chosen a directory on disk, or if one of the `mounted` real directories would contain them.
    pub(super) fn plan_in_memory(mounted: &[PathBuf]) -> Option<Self> {
        let directories = Self::from_bases(Path::new(MEMORY_BASE), Path::new("/tmp"));
        let is_covered = |path: &PathBuf| {
            directories.root.starts_with(path) || directories.tmp.starts_with(path)
        };
        (env::var_os(BASE_VARIABLE).is_none() && !mounted.iter().any(is_covered))
            .then_some(directories)
    }

    pub(super) fn create_on_disk() -> Result<Self> {
        if let Some(base) = env::var_os(BASE_VARIABLE).map(PathBuf::from) {
            let canonical_base = platform::canonicalize_path(&base);
            return canonical_base.and_then(|base| Self::create_under(&base)).with_path(&base);
        }
        let current_directory = env::current_dir().unwrap_or_default();
        [PathBuf::from("/home")]
            .into_iter()
            .chain(env::home_dir())
            .chain(current_directory.ancestors().map(PathBuf::from))
            .filter_map(|base| platform::canonicalize_path(&base).ok())
            .filter(|base| is_suitable_base(base))
            .find_map(|base| Self::create_under(&base).ok())
            .ok_or_else(|| {
                Error::Sandbox(format!(
                    "found no directory for sandboxes; set {BASE_VARIABLE} to a writable directory \
                     outside every git repository, temporary directory and system directory"
                ))
            })
    }

    pub(super) fn list_all(&self) -> Vec<PathBuf> {
        [&self.home, &self.tmp, &self.bin, &self.clients].map(PathBuf::clone).into()
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.lock.is_none()
    }

    fn from_bases(base: &Path, temp: &Path) -> Self {
        // Digits only: random letters could contain `tmp` or `env`, which guards treat specially.
        let name = format!("{PREFIX}{:09}", fastrand::u32(..1_000_000_000));
        let root = base.join(&name);
        let [home, bin, clients] = ["dev", "bin", "clients"].map(|name| root.join(name));
        Self { root, home, tmp: temp.join(name), bin, clients, lock: None }
    }

    fn create_under(base: &Path) -> io::Result<Self> {
        static CLEANUP: Once = Once::new();
        let temp = platform::canonicalize_path(&env::temp_dir())?;
        let mut directories = Self::from_bases(base, &temp);
        fs::create_dir(&directories.root)?;
        platform::set_mode(&directories.root, 0o700)?;
        let new_lock_file = directories.root.join("starting");
        directories.lock.insert(File::create_new(&new_lock_file)?).lock()?;
        fs::rename(new_lock_file, directories.root.join(LOCK_FILE))?;
        for directory in directories.list_all() {
            fs::create_dir(&directory)?;
            platform::set_mode(&directory, 0o700)?;
        }
        CLEANUP.call_once(|| remove_stale_sandboxes(base, &temp));
        Ok(directories)
    }
}

impl Drop for SandboxDirectories {
    fn drop(&mut self) {
        if !self.is_in_memory() {
            // On failure, the next run removes the remaining files.
            let _ = remove_recursively(&self.tmp);
            let _ = remove_recursively(&self.root);
        }
    }
}

/// Removes the sandboxes of runs that were interrupted.
fn remove_stale_sandboxes(base: &Path, temp: &Path) {
    for entry in fs::read_dir(base).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = remove_recursively(&temp.join(entry.file_name()));
            let _ = remove_recursively(&entry.path());
        }
    }
}

fn is_suitable_base(base: &Path) -> bool {
    const SYSTEM: &[&str] = &["/root", "/var", "/usr", "/etc", "/opt", "/dev", "/run", "/private"];
    const DISPOSABLE: &[&str] =
        &["tmp", "temp", "cache", ".cache", "target", "build", "node_modules"];
    let is_system = SYSTEM.iter().any(|directory| base.starts_with(directory))
        && !base.starts_with("/var/home");
    let is_disposable = base
        .iter()
        .any(|component| DISPOSABLE.iter().any(|name| component.eq_ignore_ascii_case(name)));
    base.parent().is_some()
        && !is_system
        && !is_disposable
        && !base.ancestors().any(|directory| directory.join(".git").exists())
}
