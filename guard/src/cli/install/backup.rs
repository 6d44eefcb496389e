//! Backups of settings files, taken before Hookrail changes them.
//!
//! They are stored in the state directory: settings can contain keys, and a backup inside a project
//! could be committed.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::support::{digest, environment::Environment, files, state_files};

/// Returns the relative path of the pre-install backup if `is_original`, or else of the most recent
/// backup.
fn build_backup_name(path: &Path, is_original: bool) -> String {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let id = digest::hash_to_file_name([path.as_os_str().as_encoded_bytes()]);
    format!("backups/{}/{file}.{}", &id[..12], if is_original { "bak" } else { "latest.bak" })
}

/// Saves `contents`, the current text of `path`, and returns the backup path.
pub(super) fn save_backup(
    env: &Environment,
    path: &Path,
    contents: Option<&str>,
    is_original: bool,
) -> io::Result<Option<PathBuf>> {
    let name = build_backup_name(path, is_original);
    match contents {
        Some(text) => state_files::write_state_file(env, &name, text.as_bytes()).map(Some),
        None => {
            // A missing backup records that the file did not exist.
            let _ = state_files::get_state_path(env, &name).and_then(fs::remove_file);
            Ok(None)
        }
    }
}

/// Returns the contents of `path` from before the hook was installed.
pub(super) fn read_original(env: &Environment, path: &Path) -> Option<String> {
    String::from_utf8(
        files::read_bytes(&state_files::get_state_path(env, &build_backup_name(path, true)).ok()?)
            .ok()?,
    )
    .ok()
}
