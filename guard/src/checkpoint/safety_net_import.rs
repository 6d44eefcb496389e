//! Imports the checkpoints that safety-net left in a worktree. They contain only tracked files, in
//! the form in which git commits them.

use std::{collections::HashSet, path::PathBuf};

use serde::Deserialize;

use super::{
    error::Result,
    file_state::{FileChange, FileState},
    journal::Checkpoint,
    locked_store::LockedStore,
    migration,
    reader::SnapshotReader,
    snapshot::Snapshot,
    store,
};
use crate::{
    git::{ObjectId, repository::Repository, status::LFS_POINTER_PREFIX},
    support::{files, sanitize},
};

/// One line of safety-net's ledger.
#[derive(Deserialize)]
struct LedgerLine {
    sha: String,
    ts: Option<String>,
    #[serde(rename = "ref")]
    ref_name: Option<String>,
    tool: Option<String>,
    file: Option<String>,
}

fn get_ledger_path(repo: &Repository) -> PathBuf {
    repo.git_dir().join("safety-net/ledger.jsonl")
}

fn read_ledger(repo: &Repository) -> Vec<LedgerLine> {
    let text = files::read_text(&get_ledger_path(repo)).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Appends the checkpoints that have not been imported yet to the journal of `locked`.
pub(crate) fn import_checkpoints(locked: &mut LockedStore) -> Result<()> {
    let Some(repo) = Repository::from_root(&locked.store.root) else { return Ok(()) };
    let lines = read_ledger(&repo);
    if lines.is_empty() {
        return Ok(());
    }
    let checkpoints = locked.journal.list_checkpoints()?;
    let imported: HashSet<&str> =
        checkpoints.iter().filter_map(|it| it.safety_net.as_deref()).collect();
    let mut number = checkpoints.last().map_or(0, |last| last.number);
    let head_tree =
        repo.resolve_ref("HEAD")?.map(|commit| repo.read_tree_id(commit)).transpose()?;
    for line in lines {
        let timestamp = line.ts.unwrap_or_default();
        let key = sanitize::escape_control_characters(&format!("{timestamp} {}", line.sha));
        let Some(commit) = line.sha.parse::<ObjectId>().ok().filter(|_| !imported.contains(&*key))
        else {
            continue;
        };
        let (Ok(tree), Ok(message)) = (repo.read_tree_id(commit), repo.read_commit_subject(commit))
        else {
            continue;
        };
        // The commit's ref may be deleted, and these checkpoints outlive every mirror generation.
        migration::copy_committed_objects(locked, tree, head_tree)?;
        let is_stash = repo.resolve_revision(&format!("{commit}^2"))?.is_some();
        let description =
            message.strip_prefix("WIP on ").or(message.strip_prefix("On ")).filter(|_| is_stash);
        let branch = description.and_then(|text| text.split_once(':')).map(|(branch, _)| branch);
        let file = PathBuf::from(line.file.unwrap_or_default());
        number = number.saturating_add(1);
        let checkpoint = Checkpoint {
            number,
            time: timestamp.parse().unwrap_or_else(|_| jiff::Timestamp::now()).as_second(),
            sequence: locked.next_sequence(),
            tool: sanitize::format_excerpt(&line.tool.unwrap_or_default()),
            subject: sanitize::format_excerpt(
                &file.strip_prefix(repo.root()).unwrap_or(&file).to_string_lossy(),
            ),
            prompt: false,
            branch: branch.filter(|branch| *branch != "(no branch)").map(Into::into),
            head: None,
            files: Snapshot::from_tree(tree, locked.probe_file_system()?.1),
            migrated: false,
            restored: None,
            safety_net: Some(key),
        };
        locked.state.has_imports = true;
        locked.journal.0.append_records(&[checkpoint])?;
    }
    Ok(())
}

/// Adjusts a change whose `old` state comes from safety-net. Returns `None` if that state is unknown
/// or is only the committed form of the `new` one.
pub(crate) fn adjust_change(reader: &SnapshotReader, change: FileChange) -> Option<FileChange> {
    let mut old = change.old.as_version()?;
    if let Some(new) = change.new.as_version()
        && old.to_tree_entry().mode == new.to_tree_entry().mode
    {
        old.permissions = new.permissions;
        if reader.is_checkout_of(new.id, old.id) {
            return None;
        }
    }
    let content = reader.read_small_blob(old.id).ok().flatten().unwrap_or_default();
    (!content.starts_with(LFS_POINTER_PREFIX.as_bytes()))
        .then_some(FileChange { old: FileState::Saved(old), ..change })
}

/// Deletes the ledger of the worktree `repo` and the refs that it lists.
pub(crate) fn remove_checkpoints(repo: &Repository) -> Result<()> {
    let names = read_ledger(repo).into_iter().filter_map(|line| line.ref_name);
    for name in names.filter(|name| name.starts_with("refs/safety-net/")) {
        if let Some(target) = repo.resolve_ref(&name)? {
            repo.update_ref(&name, Some(target), None)?;
        }
    }
    Ok(store::remove_path(&get_ledger_path(repo))?)
}
