//! Finds and records other copies of uncommitted files.

use std::path::{Path, PathBuf};

use hookspec_specs::lists::artifacts;

use super::Simulation;
use crate::{
    analysis::queries::{Queries, git::stored_blobs::is_stored_in_history},
    git::repository::Repository,
    support::files,
};

/// Returns `true` if the content of `file` on disk is also in a backup outside `deleted_root`, in HEAD, in a stash or at
/// a branch tip.
pub fn has_backup(
    simulation: &Simulation,
    repository: Option<&Repository>,
    file: &Path,
    deleted_root: &Path,
) -> bool {
    let (queries, overlay) = (simulation.queries, &simulation.state.files);
    let created_files = queries.get_created_files();
    let copies =
        created_files.list_copies(file).filter(|copy| is_outside_deleted_root(copy, deleted_root));
    let is_identical =
        |other: PathBuf| overlay.is_unchanged(&other) && files::have_same_content(file, &other);
    let is_in_container = |container: &Path| {
        is_outside_deleted_root(container, deleted_root)
            && overlay.is_unchanged(container)
            && contains_file(queries, container, file)
    };
    iter_original_paths(file).chain(copies).any(is_identical)
        || created_files.list_containers(file).any(is_in_container)
        || repository.is_some_and(|repository| is_stored_in_history(repository, file))
}

/// Returns `true` if `container`, an archive or a concatenation, has the current content of `file`.
fn contains_file(queries: &Queries, container: &Path, file: &Path) -> bool {
    let (Ok(container_metadata), Ok(file_metadata), Ok(members)) =
        (container.metadata(), file.metadata(), queries.archives.list_members(container))
    else {
        return false;
    };
    if members.is_empty() {
        let texts = files::read_text(container).ok().zip(files::read_text(file).ok());
        return texts.is_some_and(|(concatenation, text)| concatenation.contains(text.trim_end()));
    }
    let mut names =
        file.ancestors().skip(1).filter_map(|ancestor| file.strip_prefix(ancestor).ok());
    file_metadata.modified().ok() <= container_metadata.modified().ok()
        && names.any(|name| members.get(name) == Some(&file_metadata.len()))
}

/// Returns `true` if `backup` is this session's copy of `file`, so that restoring it reverts only the agent's edits.
pub fn is_session_backup(queries: &Queries, backup: &Path, file: &Path) -> bool {
    let created_files = queries.get_created_files();
    created_files.list_copies(file).any(|copy| copy == backup)
        && !created_files.is_changed_while_idle(file)
}

/// Records, for this call and later ones, that `container`, an archive or a concatenation, receives a copy of `source`.
pub fn record_embedded_copy(simulation: &mut Simulation, source: &Path, container: &Path) {
    record_copy(simulation, source, container);
    simulation.state.files.record_embedded_copy(source, container);
}

/// Records for later calls that `destination` receives the content of `source`.
pub fn record_copy(simulation: &mut Simulation, source: &Path, destination: &Path) {
    if simulation.state.files.is_unchanged(source) {
        simulation.write_set.copied.push((source.into(), destination.into()));
    }
}

/// Iterates over the paths that `file` may be a backup of, according to its name.
pub fn iter_original_paths(file: &Path) -> impl Iterator<Item = PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let names = artifacts::BACKUP_NAME_PARTS.iter().map(move |part| name.replacen(part, "", 1));
    names.map(|name| file.with_file_name(name)).filter(move |original| original != file)
}

/// Returns `true` if `path` is not under `deleted_root`. An empty `deleted_root` contains no path.
pub fn is_outside_deleted_root(path: &Path, deleted_root: &Path) -> bool {
    deleted_root.is_empty() || !path.starts_with(deleted_root)
}
