//! Plans the reversal of chosen steps, or the restore of a checkpoint, in each store.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    file_plan::{FileOutcome, FilePlanner, PathHistory, PlannedFile},
    history::{self, GIT_CREATIONS_PATH, GIT_MOVES_PATH, History},
};
use crate::{
    checkpoint::{
        error::Result,
        file_state::{ContentSource, FileChange, FileState, StoredPath},
        git_restore::{self, GitOperation, GitPlan},
        journal::Checkpoint,
        path_capture::FileCapturer,
        reader::SnapshotReader,
        safety_net_import, sqlite,
    },
    git::{HashKind, ObjectId, path_set::PathSet, stat::FileTime},
    model::checkpoint_settings::CheckpointSettings,
    session::change_log::{CallInfo, Revert, SessionKey, Step},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct UndoOptions {
    /// The absolute paths to which the undo is limited, or none.
    pub paths: Vec<std::path::PathBuf>,
    /// `--remove-new`
    pub removes_new: bool,
    /// `--refs`
    pub moves_refs: bool,
    /// `--yes`
    pub is_confirmed: bool,
}

/// A reason why a plan is applied only with `--yes`.
pub(crate) enum Confirmation {
    /// The changes were made on this other branch, or on a detached `HEAD`.
    OtherBranch(Option<String>),
    /// The plan reverts changes to these paths that the session did not make.
    OtherAuthors(Vec<StoredPath>),
}

/// What an undo does in one store.
pub(crate) struct StorePlan {
    /// The index of the store in the [`History`].
    pub store_index: usize,
    pub files: Vec<PlannedFile>,
    /// The operations to perform, and the conflicts that prevent others.
    pub git: GitPlan,
    /// The operations that need `--refs` or `--remove-new`.
    pub kept_git_operations: Vec<GitOperation>,
    /// The git operations that failed, each with the cause.
    pub git_failures: Vec<(GitOperation, String)>,
    pub(super) revert: Revert,
    /// The permission maps from before the reverted steps, oldest first.
    pub(super) permission_maps: Vec<ObjectId>,
}

impl StorePlan {
    /// Returns whether there is anything to do or to report. A changed index or a new ref alone is not.
    fn is_significant(&self) -> bool {
        let is_move = |operation: &GitOperation| {
            !operation.is_deletion() && !matches!(operation, GitOperation::RestoreIndex(_))
        };
        !(self.files.is_empty() && self.git.operations.is_empty() && self.git.conflicts.is_empty())
            || self.kept_git_operations.iter().any(is_move)
    }

    /// Returns whether a file or a ref is left unchanged because of a conflict or an error.
    pub fn has_failures(&self) -> bool {
        self.files.iter().any(|file| matches!(file.outcome, FileOutcome::Skip(_)))
            || !self.git.conflicts.is_empty()
            || !self.git_failures.is_empty()
    }
}

pub(crate) struct UndoPlan {
    /// The first reverted call, or the call that followed the restored checkpoint.
    pub first_call: CallInfo,
    pub stores: Vec<StorePlan>,
    pub confirmations: Vec<Confirmation>,
}

impl UndoPlan {
    pub fn is_significant(&self) -> bool {
        self.stores.iter().any(StorePlan::is_significant)
    }
}

pub(super) struct Planner<'p> {
    pub history: &'p History,
    pub settings: &'p CheckpointSettings,
    pub options: &'p UndoOptions,
    /// One reader for each store of `history`.
    pub readers: Vec<SnapshotReader<'p>>,
    pub is_redo: bool,
}

impl Planner<'_> {
    /// Returns the paths of the options as the store at `index` knows them, with the logs of databases.
    fn compute_scope(&self, index: usize) -> PathSet {
        if self.options.paths.is_empty() {
            return PathSet::new_universal();
        }
        let root = &self.history.stores[index].store.root;
        let paths = self.options.paths.iter().map(|path| match path.strip_prefix(root) {
            Ok(relative_path) => StoredPath::from_path(relative_path),
            Err(_) if index > 0 && root.starts_with(path) => StoredPath::default(),
            Err(_) => StoredPath::from_path(path),
        });
        paths.flat_map(|path| sqlite::list_group_paths(&path)).map(|path| path.0).collect()
    }

    fn create_file_planner<'f>(&'f self, index: usize, scope: &'f PathSet) -> FilePlanner<'f> {
        let history = &self.history.stores[index];
        let hash_kind =
            history.state.snapshot.as_ref().map_or(HashKind::Sha1, |snapshot| snapshot.tree.kind());
        FilePlanner {
            history,
            capturer: FileCapturer {
                reader: &self.readers[index],
                hash_kind,
                max_file_bytes: self.settings.max_file_bytes,
            },
            removes_new: self.options.removes_new,
            is_confirmed: self.options.is_confirmed,
            scope,
        }
    }

    fn is_callers(&self, step: &Step) -> bool {
        self.history.caller.session.as_ref() == Some(&step.call.session)
    }

    /// Plans the reversal of `steps`, which are newest first. `reopens` selects the steps of which
    /// the paths that an earlier undo kept are reverted too.
    pub fn plan_steps(
        &self,
        steps: &[(usize, &Step)],
        reopens: impl Fn(usize, &Step) -> bool,
    ) -> Result<Option<UndoPlan>> {
        let Some((_, oldest)) = steps.iter().rfind(|(index, _)| *index == 0).or(steps.last())
        else {
            return Ok(None);
        };
        let mut plan = UndoPlan {
            first_call: oldest.call.clone(),
            stores: Vec::new(),
            confirmations: Vec::new(),
        };
        for index in steps.iter().map(|(index, _)| *index).collect::<BTreeSet<_>>() {
            let steps: Vec<&Step> =
                steps.iter().filter(|(other, _)| *other == index).map(|(_, step)| *step).collect();
            let store_plan = self.plan_store(index, &steps, true, |step| reopens(index, step))?;
            let state = &self.history.stores[index].state;
            let branch = steps.iter().find_map(|step| step.branch.as_ref());
            let is_restored = |file: &PlannedFile| {
                matches!(file.outcome, FileOutcome::Restore) && !file.change.path.is_external()
            };
            if branch.is_some()
                && branch != state.head.branch.as_ref()
                && state.head.commit.is_some()
                && store_plan.files.iter().any(is_restored)
            {
                plan.confirmations.push(Confirmation::OtherBranch(branch.cloned()));
            }
            plan.stores.push(store_plan);
        }
        Ok(Some(plan))
    }

    /// Plans `steps` in the store at `index`. If `includes_project_files` is false, only the
    /// repository and the external files are planned.
    fn plan_store(
        &self,
        index: usize,
        steps: &[&Step],
        includes_project_files: bool,
        reopens: impl Fn(&Step) -> bool,
    ) -> Result<StorePlan> {
        let (history, reader, scope) =
            (&self.history.stores[index], &self.readers[index], self.compute_scope(index));
        let UndoOptions { removes_new, moves_refs, .. } = *self.options;
        let has_pending_moves =
            |step: &Step| !history.is_reverted(step, GIT_MOVES_PATH, moves_refs && reopens(step));
        let mut transitions = Vec::new();
        for step in steps.iter().filter(|_| scope.covers_path(GIT_CREATIONS_PATH)) {
            if let Some(git) = step.git.filter(|_| {
                has_pending_moves(step) || !history.is_reverted(step, GIT_CREATIONS_PATH, false)
            }) {
                transitions.push(git.read_transition(reader)?);
            }
        }
        let mut git = match transitions.is_empty() {
            true => GitPlan::default(),
            false => git_restore::plan_git_restore(&history.store.root, &transitions)?,
        };
        // An agent moves refs only to revert its own calls.
        let may_move = moves_refs
            && (!self.history.caller.is_agent
                || steps.iter().all(|step| step.git.is_none() || self.is_callers(step)));
        let is_kept = |operation: &mut GitOperation| {
            !operation.is_creation() && (!may_move || operation.is_deletion() && !removes_new)
        };
        let kept_git_operations = git.operations.extract_if(.., is_kept).collect();
        let reverts_imports = may_move && !git.is_head_blocked(&history.state.head);
        git.conflicts.retain(|(_, was_deleted)| moves_refs || *was_deleted);

        let mut paths: BTreeMap<StoredPath, PathHistory> = BTreeMap::new();
        let mut kept = BTreeSet::from_iter((!may_move).then(|| GIT_MOVES_PATH.into()));
        for step in steps {
            for change in history.read_changes(reader, step)?.iter().rev() {
                let is_pending = || match change.source {
                    Some(ContentSource::Commit) => reverts_imports && has_pending_moves(step),
                    _ => !history.is_reverted(step, &change.path, removes_new && reopens(step)),
                };
                if scope.overlaps_path(&change.path)
                    && (includes_project_files || change.path.is_external())
                    && is_pending()
                {
                    let path_history =
                        paths.entry(change.path.clone()).or_insert_with(PathHistory::new);
                    path_history.add_earlier_change(
                        change,
                        step.is_ambiguous,
                        self.is_callers(step),
                    );
                } else if history.is_reverted(step, &change.path, false)
                    && !history.is_reverted(step, &change.path, true)
                {
                    // A new file that an earlier undo kept must stay removable after this one.
                    kept.insert(change.path.clone());
                }
            }
        }
        let revert = Revert {
            is_redo: self.is_redo,
            steps: steps.iter().rev().map(|step| step.sequence).collect(),
            scope: scope
                .iter()
                .filter(|_| !self.options.paths.is_empty())
                .map(StoredPath::from)
                .collect(),
            kept,
            ..Revert::default()
        };
        Ok(StorePlan {
            store_index: index,
            files: self.create_file_planner(index, &scope).plan_files(paths)?,
            git,
            kept_git_operations,
            git_failures: Vec::new(),
            revert,
            permission_maps: steps.iter().rev().filter_map(|step| step.modes).collect(),
        })
    }

    /// Plans the restore of `checkpoint` of the current project. In other stores, in the repository
    /// and outside the project, the steps that its session has taken since are reverted.
    pub fn plan_checkpoint(&self, checkpoint: &Checkpoint) -> Result<UndoPlan> {
        let history = &self.history.stores[0];
        let mut later_steps = self.history.list_steps();
        later_steps.retain(|(index, step)| {
            step.sequence > checkpoint.sequence
                && (*index == 0 || step.call.origin == *self.history.get_origin())
        });
        let is_call = |step: &Step| step.revert.is_none() && !history::is_imported(step);
        let first_session =
            later_steps.iter().rfind(|(_, step)| is_call(step)).map(|(_, step)| &step.call.session);
        let session = self.history.caller.session.as_ref().or(first_session);
        let (project_steps, other_steps): (Vec<_>, Vec<_>) =
            later_steps.iter().partition(|(index, _)| *index == 0);
        let is_of_session = |step: &Step| is_call(step) && Some(&step.call.session) == session;
        let other_steps: Vec<_> =
            other_steps.into_iter().filter(|(_, step)| is_of_session(step)).collect();
        let project_steps: Vec<&Step> = project_steps.into_iter().map(|(_, step)| step).collect();
        let session_steps: Vec<&Step> =
            project_steps.iter().copied().filter(|step| is_of_session(step)).collect();

        let mut store_plan = self.plan_store(0, &session_steps, false, |_| true)?;
        let (files, other_authors) =
            self.plan_checkpoint_files(checkpoint, &project_steps, session)?;
        store_plan.files.splice(..0, files);
        (store_plan.revert.steps, store_plan.revert.since) =
            (Vec::new(), Some(checkpoint.sequence));
        store_plan.permission_maps = checkpoint.files.modes.into_iter().collect();
        let is_branch_known = checkpoint.branch.is_some() || checkpoint.head.is_some();
        let has_other_branch = is_branch_known
            && history.state.head.commit.is_some()
            && checkpoint.branch != history.state.head.branch;
        let returns_to_branch = store_plan
            .git
            .operations
            .iter()
            .any(|operation| matches!(operation, GitOperation::MoveHead(_)));
        let mut confirmations = Vec::from_iter(
            (!other_authors.is_empty()).then_some(Confirmation::OtherAuthors(other_authors)),
        );
        confirmations.extend(
            (has_other_branch && !returns_to_branch && !store_plan.files.is_empty())
                .then(|| Confirmation::OtherBranch(checkpoint.branch.clone())),
        );
        let first_call = CallInfo {
            started_at: FileTime::new(checkpoint.time, 0),
            turn: checkpoint.sequence,
            checkpoint: checkpoint.number,
            tool: checkpoint.tool.clone(),
            subject: checkpoint.subject.clone(),
            ..CallInfo::default()
        };
        let other_plans =
            self.plan_steps(&other_steps, |_, _| true)?.into_iter().flat_map(|plan| plan.stores);
        Ok(UndoPlan {
            first_call,
            stores: [store_plan].into_iter().chain(other_plans).collect(),
            confirmations,
        })
    }

    /// Returns the project's files that differ from `checkpoint`, and the paths among them that
    /// someone other than `session` has changed. `later_steps` are newest first.
    fn plan_checkpoint_files(
        &self,
        checkpoint: &Checkpoint,
        later_steps: &[&Step],
        session: Option<&SessionKey>,
    ) -> Result<(Vec<PlannedFile>, Vec<StoredPath>)> {
        let (history, reader, scope) =
            (&self.history.stores[0], &self.readers[0], self.compute_scope(0));
        let planner = self.create_file_planner(0, &scope);
        let mut later_changes: BTreeMap<StoredPath, Vec<(FileChange, &Step)>> = BTreeMap::new();
        for step in later_steps {
            for change in
                history.read_changes(reader, step)?.iter().rev().filter(|it| !it.path.is_external())
            {
                later_changes.entry(change.path.clone()).or_default().push((change.clone(), step));
            }
        }
        let differences =
            reader.diff_trees(history.state.snapshot.as_ref(), &checkpoint.files, &scope)?;
        let paths = differences.iter().map(|change| &change.path).chain(later_changes.keys());
        let paths: BTreeSet<&StoredPath> = paths.filter(|path| scope.overlaps_path(path)).collect();
        let (mut histories, mut other_authors) = (BTreeMap::new(), BTreeSet::new());
        let mut add_path = |path: &StoredPath| -> Result<()> {
            let changes = later_changes.get(path).map_or(&[][..], Vec::as_slice);
            // A file that the checkpoint did not cover gets the state in which it was first observed.
            let target = reader
                .find_state(&checkpoint.files, path)?
                .or(changes.last().map(|(change, _)| change.old));
            let Some(target) = target.filter(|target| *target != FileState::Unsaved) else {
                return Ok(());
            };
            let mut change =
                Some(FileChange::new(path.clone(), target, planner.read_current_state(path)?));
            if checkpoint.safety_net.is_some() {
                change = change.and_then(|change| safety_net_import::adjust_change(reader, change));
            }
            let Some(change) = change else { return Ok(()) };
            let is_explained_by = |is_accepted: &dyn Fn(&Step) -> bool| {
                let accepted = changes.iter().filter(|(later, step)| {
                    is_accepted(step)
                        && (later.source != Some(ContentSource::Commit) || self.options.moves_refs)
                });
                let revert_change = |state: FileState, (later, _): &(FileChange, &Step)| {
                    if state != change.old && later.new == state { later.old } else { state }
                };
                accepted.fold(change.new, revert_change) == change.old
            };
            let is_own_step = |step: &Step| {
                step.revert.is_some()
                    || history::is_imported(step)
                    || !step.is_ambiguous && Some(&step.call.session) == session
            };
            // Re-creating a file that the user names overwrites nothing.
            let is_requested = change.new == FileState::Absent && !self.options.paths.is_empty();
            if !is_requested && !is_explained_by(&is_own_step) {
                other_authors.insert(path.clone());
            }
            let is_callers = is_explained_by(&|step| self.is_callers(step) && !step.is_ambiguous);
            histories
                .entry(path.clone())
                .or_insert_with(PathHistory::new)
                .add_earlier_change(&change, false, is_callers);
            Ok(())
        };
        let mut added = BTreeSet::new();
        for path in paths {
            for member in sqlite::list_group_paths(sqlite::strip_log_suffix(path)) {
                if (member == *path || member.to_absolute(&history.store.root).is_file())
                    && added.insert(member.clone())
                {
                    add_path(&member)?;
                }
            }
        }
        let files = planner.plan_files(histories)?;
        let restored = files.iter().filter(|file| matches!(file.outcome, FileOutcome::Restore));
        let other_authors = restored
            .map(|file| file.change.path.clone())
            .filter(|path| other_authors.contains(path))
            .collect();
        Ok((files, other_authors))
    }
}
