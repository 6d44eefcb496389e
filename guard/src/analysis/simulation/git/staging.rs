//! Simulates the commands that move content into or out of the index and commits.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    state::{GitState, RefTarget, WorktreeSource},
    status::{PathSelection, STAGED, UNSTAGED, is_modified, list_uncommitted_files},
    view::RepositoryView,
};
use crate::{
    analysis::simulation::{
        Simulation, disclosure, file_content, overlay::Node, pending::PendingKey, search,
    },
    effects::git::Stage,
    git::{self, FileStatus},
    model::symbolic_string::{SymbolicString, has_unknown},
};

/// Simulates `git add`.
pub(super) fn stage_files(simulation: &mut Simulation, view: &RepositoryView, stage: &Stage) {
    let selection = PathSelection::parse(view, &stage.paths);
    if selection.has_unknown {
        return simulation.precision.request_precise_pass();
    }
    let mut files = list_uncommitted_files(simulation, view, &selection, |status| match status {
        FileStatus::Untracked => stage.untracked,
        FileStatus::Ignored => stage.ignored,
        _ => is_modified(status),
    });
    let new_rules =
        read_new_ignore_rules(simulation, view).filter(|_| stage.untracked && !stage.ignored);
    let is_ignored = |file: &Path| match &new_rules {
        _ if stage.ignored => false,
        Some(rules) => {
            has_unknown(rules)
                || git::is_ignored_by_patterns(rules, file.strip_prefix(&view.root).unwrap_or(file))
        }
        None => view.repository.as_ref().is_none_or(|it| it.is_path_ignored(file).unwrap_or(false)),
    };
    // The status on disk omits files that earlier steps created or stopped ignoring.
    let mut secrets = Vec::new();
    if new_rules.is_some() {
        let modified =
            BTreeSet::from_iter(list_uncommitted_files(simulation, view, &selection, is_modified));
        files.retain(|file| !is_ignored(file) || modified.contains(file));
        secrets = search::list_secret_files(simulation, &view.root, &[]);
    } else if stage.untracked {
        let copies = simulation.state.files.list_copies();
        secrets.extend(copies.filter(|file| simulation.queries.is_secret_path(file)));
    }
    secrets.retain(|file| {
        selection.contains_absolute(view, file) && !is_ignored(file) && !files.contains(file)
    });
    disclosure::stage_files(simulation, &[secrets, files.clone()].concat());

    let status = if stage.intent_to_add { UNSTAGED } else { STAGED };
    simulation.state.git_mut().index.extend(files.into_iter().map(|file| (file, status)));
}

/// Returns the root's ignore rules if the command created the repository or wrote its `.gitignore`.
fn read_new_ignore_rules(simulation: &Simulation, view: &RepositoryView) -> Option<String> {
    let gitignore = view.root.join(".gitignore");
    let is_initialized = view.source == WorktreeSource::Initialized && view.is_created_by_command();
    if !is_initialized && !matches!(simulation.state.files.get_node(&gitignore), Node::File(_)) {
        return None;
    }
    let exclude_file =
        view.repository.as_ref().map(|repository| repository.common_dir().join("info/exclude"));
    let sources = exclude_file.into_iter().chain([gitignore]);
    let texts: Vec<String> =
        sources.filter_map(|file| file_content::read_content(simulation, &file)).collect();
    Some(texts.join("\n"))
}

/// Records the files that `git commit` saves: `paths` from the working tree, or else the index.
pub(super) fn commit_files(
    simulation: &mut Simulation,
    view: &RepositoryView,
    paths: &[SymbolicString],
) {
    simulation.confirm_pending(|key| matches!(key, PendingKey::StagedSecret(_)));
    // A denied commit saves nothing, so the denial need not wait for the status of the working tree.
    if simulation.is_denied() {
        return;
    }
    let selection = PathSelection::parse_or_all(view, paths);
    let list_files = |predicate: &dyn Fn(FileStatus) -> bool| {
        list_uncommitted_files(simulation, view, &selection, predicate)
    };
    let (saved, partly_staged) = if paths.is_empty() {
        let partly_staged = FileStatus::Changed { staged: true, unstaged: true, deleted: false };
        (list_files(&|status| status == STAGED), list_files(&|status| status == partly_staged))
    } else {
        (list_files(&is_modified), Vec::new())
    };
    disclosure::commit_files(simulation, &[saved.clone(), partly_staged].concat());
    let head = view.with_state(&simulation.state.git).resolve_revision("HEAD");
    let state = simulation.state.git_mut();
    record_saved_files(state, &saved);
    if let Some(commit @ RefTarget::Simulated(_)) = head {
        state.committed_files.insert_mut(commit, saved);
    }
}

/// Records that a commit or a stash entry contains the content of `files`.
pub(super) fn record_saved_files(state: &mut GitState, files: &[PathBuf]) {
    for file in files {
        state.index.remove(file);
        state.saved.insert_mut(file.clone());
    }
}

/// Resets the index entries of `selection` to HEAD, or with `removes_entries` deletes them.
pub(super) fn unstage_files(
    simulation: &mut Simulation,
    view: &RepositoryView,
    selection: &PathSelection,
    removes_entries: bool,
) {
    let head = view.resolve_revision("HEAD");
    for file in list_uncommitted_files(simulation, view, selection, is_modified) {
        let path = file.strip_prefix(&view.root).unwrap_or(&file);
        let may_be_in_head =
            || !matches!(head, Some(RefTarget::Stored(_))) || view.has_tree_entry(head, path);
        let status = if selection.has_unknown || (!removes_entries && may_be_in_head()) {
            UNSTAGED
        } else if view
            .repository
            .as_ref()
            .is_some_and(|it| it.is_path_ignored(path).unwrap_or(false))
        {
            FileStatus::Ignored
        } else {
            FileStatus::Untracked
        };
        let state = simulation.state.git_mut();
        state.index.insert(file.clone(), status);
        state.exposed.insert(file);
    }
    if !selection.has_unknown {
        simulation.cancel_pending(
            |key| matches!(key, PendingKey::StagedSecret(file) if selection.contains_absolute(view, file)),
        );
    }
}
