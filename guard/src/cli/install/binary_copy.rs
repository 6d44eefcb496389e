//! Copies the running binary to a path that stays valid when its package is upgraded or deleted.

use std::{fs, io, path::Path};

use crate::support::platform;

/// Returns whether `copy` exists with the same content as `binary`.
pub fn is_current(binary: &Path, copy: &Path) -> bool {
    fs::read(copy).is_ok_and(|content| fs::read(binary).is_ok_and(|expected| content == expected))
}

/// Atomically replaces `copy` with the content of `binary`.
pub fn update_copy(binary: &Path, copy: &Path) -> io::Result<()> {
    let directory = copy.parent().unwrap_or(copy);
    platform::create_private_directory(directory)?;
    let temporary_path = tempfile::NamedTempFile::new_in(directory)?.into_temp_path();
    fs::copy(binary, &temporary_path)?;
    Ok(temporary_path.persist(copy)?)
}
