//! Carries out a plan, and records it as a step.

use std::{collections::BTreeMap, time::SystemTime};

use super::{
    file_plan::{FileOutcome, PlannedFile, SkipReason},
    history::{self, GIT_CREATIONS_PATH, GIT_MOVES_PATH, History},
    plan::{StorePlan, UndoPlan},
};
use crate::{
    checkpoint::{
        error::Result,
        file_state::{FileChange, FileState, StoredPath},
        git_restore::GitOperation,
        journal::CheckpointTrigger,
        locked_store::LockedStore,
        path_capture::{self, FileCapturer},
        restore::FileRestorer,
        snapshot::PermissionMap,
    },
    git::stat::FileTime,
    model::checkpoint_settings::CheckpointSettings,
    session::{
        change_log::{CallInfo, ChangeList, ChangeLog, GitChange, RecordedCallId, Step},
        observer::{CaptureScope, Observer},
    },
    support::environment::Environment,
};

/// Applies `plan`, and updates it with what failed. Returns the number of the checkpoint that has
/// the current project's previous state, if that project changed.
pub(crate) fn apply_plan(
    env: &Environment,
    settings: &CheckpointSettings,
    history: &History,
    plan: &mut UndoPlan,
) -> Result<Option<u64>> {
    let session = history.caller.session.clone().unwrap_or_default();
    let started_at = FileTime::from_system_time(SystemTime::now());
    let is_redo = plan.stores.iter().any(|store_plan| store_plan.revert.is_redo);
    let call = CallInfo {
        id: RecordedCallId::new(&session, started_at),
        session,
        turn: started_at,
        started_at,
        origin: history.get_origin().clone(),
        tool: if is_redo { "redo" } else { "undo" }.into(),
        subject: format!("to #{}", plan.first_call.checkpoint),
        ..CallInfo::default()
    };
    // A linked worktree or a submodule can be re-created only after the repository that contains its
    // git directory.
    let needs_other_repository = |store_plan: &StorePlan| {
        let mut operations = store_plan.git.operations.iter();
        operations.any(|operation| matches!(operation, GitOperation::CreateRepository(state) if state.git_dir.is_external()))
    };
    plan.stores.sort_by_key(needs_other_repository);
    let mut saved_checkpoint = None;
    for store_plan in &mut plan.stores {
        let mut observer =
            history::lock_store(env, settings, &history.stores[store_plan.store_index].store)?;
        let number = apply_store_plan(&mut observer, store_plan, call.clone())?;
        saved_checkpoint = saved_checkpoint.or(number.filter(|_| store_plan.store_index == 0));
    }
    plan.stores.sort_by_key(|store_plan| store_plan.store_index);
    Ok(saved_checkpoint)
}

fn apply_store_plan(
    observer: &mut Observer,
    plan: &mut StorePlan,
    mut call: CallInfo,
) -> Result<Option<u64>> {
    let is_restored = |file: &&PlannedFile| matches!(file.outcome, FileOutcome::Restore);
    let has_git_operations = !plan.git.operations.is_empty();
    let has_work = has_git_operations || plan.files.iter().any(|file| is_restored(&file));
    let locked = &mut observer.locked;
    let (git_before, modes) =
        (locked.state.git_state, locked.state.snapshot.as_ref().and_then(|it| it.modes));
    if has_work {
        patch_last_snapshot(
            locked,
            plan.files.iter().filter(is_restored).map(|file| (&file.change.path, file.change.old)),
        )?;
        call.checkpoint = locked
            .add_checkpoint(CheckpointTrigger::Call { tool: &call.tool, subject: &call.subject })?;
        locked.save_state()?;
        // Only the restore of a checkpoint can overwrite someone else's content.
        if plan.revert.since.is_some() {
            locked.flush_objects(
                plan.files.iter().filter(is_restored).filter_map(|file| file.change.old.as_id()),
            )?;
        }
    }
    apply_git_operations(locked, plan, GitOperation::is_creation);
    restore_files(locked, plan);
    apply_git_operations(locked, plan, |operation| !operation.is_creation());

    let changes: Vec<FileChange> =
        plan.files.iter().filter(is_restored).map(|file| file.change.clone()).collect();
    patch_last_snapshot(locked, changes.iter().map(|change| (&change.path, change.new)))?;
    if has_git_operations {
        // The undo's own changes to the repository belong to none of the open calls.
        let calls = std::mem::take(&mut observer.calls);
        let result = observer.observe_changes(CaptureScope::Project, &[]);
        observer.calls = calls;
        result?;
    }
    let locked = &mut observer.locked;
    let mut revert = std::mem::take(&mut plan.revert);
    for file in &plan.files {
        match file.outcome {
            FileOutcome::Restore => {}
            FileOutcome::Keep => drop(revert.kept.insert(file.change.path.clone())),
            FileOutcome::Skip(_) => drop(revert.unresolved.insert(file.change.path.clone())),
        }
    }
    if !plan.git_failures.is_empty() {
        revert.unresolved.extend([GIT_CREATIONS_PATH.into(), GIT_MOVES_PATH.into()]);
    }
    let hash_kind = FileCapturer::from_locked_store(locked).hash_kind;
    let step = Step {
        sequence: locked.next_sequence(),
        branch: locked.state.head.branch.clone(),
        modes,
        changes: ChangeList::store_changes(locked.store, hash_kind, changes)?,
        git: has_git_operations
            .then_some(GitChange { before: git_before, after: locked.state.git_state }),
        revert: Some(Box::new(revert)),
        call,
        ..Step::default()
    };
    ChangeLog::new(locked.store).0.append_records(std::slice::from_ref(&step))?;
    if has_work {
        locked.add_checkpoint(CheckpointTrigger::Restored)?;
    }
    observer.save_state()?;
    Ok(has_work.then_some(step.call.checkpoint))
}

fn patch_last_snapshot<'p>(
    locked: &mut LockedStore,
    states: impl Iterator<Item = (&'p StoredPath, FileState)>,
) -> Result<()> {
    let states =
        states.filter(|(path, _)| !path.is_external()).map(|(path, state)| (path.clone(), state));
    if let Some(snapshot) = locked.state.snapshot.clone() {
        locked.state.snapshot =
            Some(path_capture::patch_snapshot(&locked.reader, snapshot, &states.collect())?);
    }
    Ok(())
}

/// Performs the operations of `plan` that `predicate` selects, and moves failed ones to its failures.
fn apply_git_operations(
    locked: &LockedStore,
    plan: &mut StorePlan,
    predicate: impl Fn(&GitOperation) -> bool,
) {
    for operation in std::mem::take(&mut plan.git.operations) {
        match predicate(&operation).then(|| plan.git.apply_operation(&locked.reader, &operation)) {
            Some(Err(error)) => plan.git_failures.push((operation, error.to_string())),
            _ => plan.git.operations.push(operation),
        }
    }
}

/// Removes files, then writes files. Changes the outcome of each file that fails.
fn restore_files(locked: &LockedStore, plan: &mut StorePlan) {
    let mut directory_permissions = PermissionMap::default();
    plan.permission_maps.dedup();
    for map in plan
        .permission_maps
        .iter()
        .rev()
        .filter_map(|&id| locked.reader.read_permission_map(Some(id)).ok())
    {
        directory_permissions.0.extend(map.0.clone());
    }
    let restorer = FileRestorer {
        capturer: FileCapturer::from_locked_store(locked),
        directory_permissions: &directory_permissions,
    };
    let mut groups: BTreeMap<(bool, StoredPath), Vec<&mut PlannedFile>> = BTreeMap::new();
    for file in plan.files.iter_mut().filter(|file| matches!(file.outcome, FileOutcome::Restore)) {
        let is_write = file.database.is_some() || file.change.new != FileState::Absent;
        groups
            .entry((is_write, file.database.clone().unwrap_or_else(|| file.change.path.clone())))
            .or_default()
            .push(file);
    }
    for group in groups.into_values() {
        let changes: Vec<FileChange> = group.iter().map(|file| file.change.clone()).collect();
        if let Err(error) = restorer.restore_group(&changes) {
            group.into_iter().for_each(|file| {
                file.outcome = FileOutcome::Skip(SkipReason::Failed(error.to_string()))
            });
        }
    }
}
