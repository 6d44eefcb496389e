//! Platform-specific file metadata and directory operations. Independent of git.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

pub(crate) use system::{
    DirectoryHandle, clone_file, create_symlink, flush_file_system, has_other_links,
    is_locked_by_other_process, open_file, set_permissions,
};

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// A file system timestamp in nanoseconds since the Unix epoch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct FileTime(pub i64);

impl FileTime {
    pub const MAX: Self = Self(i64::MAX);

    pub fn new(seconds: i64, nanoseconds: i64) -> Self {
        Self(seconds.saturating_mul(NANOSECONDS_PER_SECOND).saturating_add(nanoseconds))
    }

    pub fn from_system_time(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64))
    }

    pub fn as_seconds(self) -> i64 {
        self.0 / NANOSECONDS_PER_SECOND
    }

    pub fn add_seconds(self, seconds: i64) -> Self {
        Self::new(seconds, self.0)
    }
}

/// A hash of the stat fields that change whenever a file changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StatFingerprint(pub u64);

impl StatFingerprint {
    /// Matches no fingerprint, including itself.
    pub const UNKNOWN: Self = Self(0);
    /// The fingerprint of a missing file.
    pub const ABSENT: Self = Self(1);

    /// Hashes the stat fields at the width that git's index stores, so that an index entry and a
    /// `stat` call give the same fingerprint.
    pub fn new(modified: FileTime, changed: FileTime, inode: u32, size: u32) -> Self {
        let fingerprint = Self::ABSENT.mix_word(modified.0 as u64).mix_word(size.into());
        if cfg!(unix) {
            fingerprint.mix_word(changed.0 as u64).mix_word(inode.into())
        } else {
            fingerprint
        }
    }

    /// Returns the fingerprint of the file at `path`, following symlinks.
    pub fn from_path(path: &Path, now: FileTime) -> Self {
        fs::metadata(path).map_or(Self::ABSENT, |metadata| {
            Stat::from_metadata(&metadata).compute_fingerprint(now)
        })
    }

    /// Returns a fingerprint that changes when `self` or `other` changes.
    pub fn combine_with(self, other: Self) -> Self {
        if other == Self::UNKNOWN { other } else { self.mix_word(other.0) }
    }

    fn mix_word(self, word: u64) -> Self {
        if self == Self::UNKNOWN {
            return self;
        }
        let product = u128::from(self.0.rotate_left(23) ^ word) * 0x9e37_79b9_7f4a_7c15;
        Self((product as u64 ^ (product >> 64) as u64).max(2))
    }

    pub fn matches(self, other: Self) -> bool {
        self == other && self != Self::UNKNOWN
    }
}

/// The file type of a directory entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    File,
    Link,
    Directory,
    /// A FIFO, socket or device.
    Special,
}

impl FileKind {
    fn from_file_type(kind: fs::FileType) -> Self {
        match kind {
            _ if kind.is_symlink() => Self::Link,
            _ if kind.is_dir() => Self::Directory,
            _ if kind.is_file() => Self::File,
            _ => Self::Special,
        }
    }
}

/// The result of `lstat` for one file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stat {
    pub kind: FileKind,
    pub permissions: u16,
    pub size: u64,
    pub modified: FileTime,
    /// The time of the last content or metadata change (`ctime`), which programs cannot set.
    pub changed: FileTime,
    pub inode: u64,
}

impl Stat {
    pub fn from_path(path: &Path) -> io::Result<Self> {
        fs::symlink_metadata(path).map(|metadata| Self::from_metadata(&metadata))
    }

    /// Returns the fingerprint, which is unknown if the file is not older than `now`: it could
    /// change again within the same clock tick.
    pub fn compute_fingerprint(&self, now: FileTime) -> StatFingerprint {
        // A timestamp in whole seconds indicates a file system with a resolution of up to two
        // seconds.
        let tolerance_seconds = if self.changed.0 % NANOSECONDS_PER_SECOND == 0 { 2 } else { 0 };
        if self.changed.add_seconds(tolerance_seconds) >= now {
            return StatFingerprint::UNKNOWN;
        }
        StatFingerprint::new(self.modified, self.changed, self.inode as u32, self.size as u32)
    }
}

/// The inode and creation time of a file, which a rename does not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileIdentity {
    pub inode: u64,
    /// Zero if the file system does not record it.
    pub created_at: FileTime,
}

impl FileIdentity {
    /// Returns the identity of the file at `path`, or `None` if it does not exist.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let created_at = metadata.created().map_or_default(FileTime::from_system_time);
        Some(Self { inode: Stat::from_metadata(&metadata).inode, created_at })
    }
}

/// Returns whether `error` means that the file does not exist.
pub(crate) fn is_not_found(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Converts `path` to git's byte representation, with forward slashes.
pub(crate) fn path_to_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if cfg!(windows) { bytes.replace(b"\\", b"/") } else { bytes.to_vec() }
}

/// Converts git's byte representation of a path to a native path.
pub(crate) fn bytes_to_path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

#[cfg(unix)]
mod system {
    use std::os::{
        fd::OwnedFd,
        unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt},
    };

    use rustix::fs::{AtFlags, FileType, Mode, OFlags};

    use super::*;

    const DIRECTORY_FLAGS: OFlags =
        OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

    /// An open directory, in which entries are accessed without resolving the directory path again.
    pub(crate) struct DirectoryHandle(OwnedFd);

    impl DirectoryHandle {
        pub fn from_path(path: &Path) -> io::Result<Self> {
            Ok(Self(rustix::fs::open(path, DIRECTORY_FLAGS, Mode::empty())?))
        }

        pub fn open_subdirectory(&self, relative: &[u8]) -> io::Result<Self> {
            let relative = if relative.is_empty() { b"." } else { relative };
            Ok(Self(rustix::fs::openat(&self.0, relative, DIRECTORY_FLAGS, Mode::empty())?))
        }

        pub fn stat_directory(&self) -> io::Result<Stat> {
            Ok(convert_stat(&rustix::fs::fstat(&self.0)?))
        }

        pub fn stat_entry(&self, name: &[u8]) -> io::Result<Stat> {
            Ok(convert_stat(&rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?))
        }

        pub fn list_entries(&self) -> io::Result<Vec<(Vec<u8>, FileKind)>> {
            let mut names = Vec::new();
            for entry in rustix::fs::Dir::new(self.0.try_clone()?)? {
                let entry = entry?;
                let name = entry.file_name().to_bytes();
                if name != b"." && name != b".." {
                    let file_kind = match entry.file_type() {
                        FileType::Unknown => {
                            self.stat_entry(name).map_or(FileKind::Special, |it| it.kind)
                        }
                        known => convert_file_type(known),
                    };
                    names.push((name.to_vec(), file_kind));
                }
            }
            Ok(names)
        }
    }

    fn convert_file_type(kind: FileType) -> FileKind {
        match kind {
            FileType::RegularFile => FileKind::File,
            FileType::Symlink => FileKind::Link,
            FileType::Directory => FileKind::Directory,
            _ => FileKind::Special,
        }
    }

    #[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
    fn convert_stat(stat: &rustix::fs::Stat) -> Stat {
        Stat {
            kind: convert_file_type(FileType::from_raw_mode(stat.st_mode)),
            permissions: stat.st_mode as u16 & 0o7777,
            size: stat.st_size as u64,
            modified: FileTime::new(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: FileTime::new(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            inode: stat.st_ino as u64,
        }
    }

    impl Stat {
        pub fn from_metadata(metadata: &fs::Metadata) -> Self {
            Self {
                kind: FileKind::from_file_type(metadata.file_type()),
                permissions: metadata.mode() as u16 & 0o7777,
                size: metadata.len(),
                modified: FileTime::new(metadata.mtime(), metadata.mtime_nsec()),
                changed: FileTime::new(metadata.ctime(), metadata.ctime_nsec()),
                inode: metadata.ino(),
            }
        }
    }

    /// Opens `path` for reading. Does not follow a symlink or block on a FIFO that has replaced the
    /// file.
    pub(crate) fn open_file(path: &Path) -> io::Result<fs::File> {
        fs::File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
    }

    pub(crate) fn set_permissions(file: &fs::File, permissions: u16) -> io::Result<()> {
        file.set_permissions(fs::Permissions::from_mode(permissions.into()))
    }

    pub(crate) fn create_symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    pub(crate) fn has_other_links(metadata: &fs::Metadata) -> bool {
        metadata.nlink() > 1
    }

    /// Creates `destination` as a copy-on-write clone of `source`. Fails where the file system has
    /// no reflinks, and may then leave an empty file.
    pub(crate) fn clone_file(source: &fs::File, destination: &Path) -> io::Result<()> {
        cfg_select! {
            target_os = "linux" => Ok(rustix::fs::ioctl_ficlone(fs::File::create_new(destination)?, source)?),
            target_os = "macos" => {
                let flags = rustix::fs::CloneFlags::empty();
                Ok(rustix::fs::fclonefileat(source, rustix::fs::CWD, destination, flags)?)
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// Flushes the file system that contains `file`. Returns `false` where that is not supported.
    pub(crate) fn flush_file_system(file: &fs::File) -> io::Result<bool> {
        cfg_select! {
            target_os = "linux" => Ok(rustix::fs::syncfs(file).map(|()| true)?),
            _ => file.sync_data().map(|()| false),
        }
    }

    /// Returns whether another process holds a POSIX record lock on the file at `path`.
    pub(crate) fn is_locked_by_other_process(path: &Path) -> bool {
        let Ok(file) = open_file(path) else { return false };
        // SAFETY: `flock` consists of integers, for which zero is valid. It selects the whole file.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = libc::F_WRLCK as _;
        // SAFETY: the descriptor is open, and `F_GETLK` writes only to `lock`.
        let status = unsafe {
            libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(&file), libc::F_GETLK, &mut lock)
        };
        status == 0 && lock.l_type != libc::F_UNLCK as libc::c_short
    }
}

#[cfg(windows)]
mod system {
    use super::*;

    /// A directory in which entries are accessed by name.
    pub(crate) struct DirectoryHandle(PathBuf);

    impl DirectoryHandle {
        pub fn from_path(path: &Path) -> io::Result<Self> {
            Ok(Self(path.into()))
        }

        pub fn open_subdirectory(&self, relative: &[u8]) -> io::Result<Self> {
            Ok(Self(self.0.join(bytes_to_path(relative))))
        }

        pub fn stat_directory(&self) -> io::Result<Stat> {
            Stat::from_path(&self.0)
        }

        pub fn stat_entry(&self, name: &[u8]) -> io::Result<Stat> {
            Stat::from_path(&self.0.join(bytes_to_path(name)))
        }

        pub fn list_entries(&self) -> io::Result<Vec<(Vec<u8>, FileKind)>> {
            let convert_entry = |entry: fs::DirEntry| {
                Ok((
                    entry.file_name().into_encoded_bytes(),
                    FileKind::from_file_type(entry.file_type()?),
                ))
            };
            fs::read_dir(&self.0)?.map(|entry| convert_entry(entry?)).collect()
        }
    }

    impl Stat {
        pub fn from_metadata(metadata: &fs::Metadata) -> Self {
            let modified = metadata.modified().map_or(FileTime::MAX, FileTime::from_system_time);
            let (kind, size) = (FileKind::from_file_type(metadata.file_type()), metadata.len());
            Self { kind, permissions: 0o644, size, modified, changed: modified, inode: 0 }
        }
    }

    pub(crate) fn open_file(path: &Path) -> io::Result<fs::File> {
        fs::File::open(path)
    }

    pub(crate) fn set_permissions(_: &fs::File, _: u16) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn create_symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::windows::fs::symlink_file(target, link)
    }

    pub(crate) fn has_other_links(_: &fs::Metadata) -> bool {
        false
    }

    pub(crate) fn clone_file(_: &fs::File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn flush_file_system(_: &fs::File) -> io::Result<bool> {
        Ok(false)
    }

    /// Returns whether another process has the file at `path` open.
    pub(crate) fn is_locked_by_other_process(path: &Path) -> bool {
        use std::os::windows::fs::OpenOptionsExt;
        fs::File::options()
            .read(true)
            .share_mode(0)
            .open(path)
            .is_err_and(|error| !is_not_found(&error))
    }
}
