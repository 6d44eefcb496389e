//! Chooses the steps or the checkpoint that an undo or redo applies to.

use std::{collections::HashMap, hash::Hash};

use super::{
    history::{self, History},
    plan::{Planner, UndoOptions, UndoPlan},
};
use crate::{
    checkpoint::{
        error::{Error, Result},
        journal::Journal,
        reader::SnapshotReader,
    },
    model::checkpoint_settings::CheckpointSettings,
    session::change_log::{SessionKey, Step},
};

/// What to revert. Calls and turns are those of the caller's session if that is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum UndoTarget {
    /// The newest call with a change that is still in effect.
    LastCall,
    /// The newest turn with a change that is still in effect.
    LastTurn,
    /// The given session, or else the caller's, or else the latest in the project.
    Session(Option<SessionKey>),
    /// The call with this recorded id.
    Call(String),
    /// The checkpoint with this number.
    Checkpoint(u64),
    /// The newest checkpoint that differs from the present and that no undo has passed.
    LastCheckpoint,
    /// The newest undo that is still in effect.
    Redo,
}

/// A step, with the index of its store.
type StoreStep<'h> = (usize, &'h Step);

/// Plans the reversal of `target`. Returns `None` if there is nothing to revert.
pub(crate) fn plan_undo(
    history: &History,
    settings: &CheckpointSettings,
    target: &UndoTarget,
    options: &UndoOptions,
) -> Result<Option<UndoPlan>> {
    let readers = history.stores.iter().map(|it| SnapshotReader::new(&it.store)).collect();
    let planner =
        Planner { history, settings, options, readers, is_redo: *target == UndoTarget::Redo };
    let all_steps = history.list_steps();
    let is_local =
        |&(index, step): &StoreStep| index == 0 || step.call.origin == *history.get_origin();
    let is_callers = |step: &Step| {
        history.caller.session.as_ref().is_none_or(|session| step.call.session == *session)
    };
    let calls = || all_steps.iter().copied().filter(|(_, step)| step.revert.is_none());
    let candidates = || {
        calls().filter(is_local).filter(|(_, step)| is_callers(step) || history::is_imported(step))
    };
    // Repeating an undo with `--remove-new` or `--refs` completes it instead of going further back.
    let last_undo = all_steps
        .iter()
        .find(|it| is_local(it) && (is_callers(it.1) || it.1.revert.is_some()))
        .map(|(_, step)| &step.call.id);
    let last_reverts: Vec<_> = all_steps
        .iter()
        .filter(|(_, step)| Some(&step.call.id) == last_undo)
        .filter_map(|(index, step)| Some((*index, step.revert.as_deref()?)))
        .collect();
    let reopens = |index: usize, step: &Step| {
        last_reverts.iter().any(|(other, revert)| {
            *other == index && history::covers_sequence(revert, step.sequence)
        })
    };
    let plan_first_group = |groups: Vec<Vec<StoreStep>>| -> Result<Option<UndoPlan>> {
        for group in groups {
            if let Some(plan) =
                planner.plan_steps(&group, reopens)?.filter(UndoPlan::is_significant)
            {
                return Ok(Some(plan));
            }
        }
        Ok(None)
    };
    let plan_all = |steps: Vec<StoreStep>| {
        Ok(planner.plan_steps(&steps, |_, _| true)?.filter(UndoPlan::is_significant))
    };
    let list_checkpoints = || Journal::new(&history.stores[0].store.directory).list_checkpoints();
    match target {
        UndoTarget::LastCall => plan_first_group(group_steps(candidates(), |step| &step.call.id)),
        UndoTarget::LastTurn => {
            plan_first_group(group_steps(candidates(), |step| (&step.call.session, step.call.turn)))
        }
        UndoTarget::Call(id) => {
            plan_all(calls().filter(|(_, step)| step.call.id.as_str() == id).collect())
        }
        UndoTarget::Session(session) => {
            let latest = calls().find(is_local).map(|(_, step)| &step.call.session);
            let session = session.as_ref().or(history.caller.session.as_ref()).or(latest);
            plan_all(calls().filter(|(_, step)| Some(&step.call.session) == session).collect())
        }
        UndoTarget::Redo => {
            // An agent may also reverse an undo that the user ran, which has no session.
            let is_undo = |(_, step): &StoreStep| {
                step.revert.as_ref().is_some_and(|revert| !revert.is_redo)
                    && (is_callers(step) || step.call.session == SessionKey::default())
            };
            let undos = all_steps.iter().copied().filter(is_local).filter(is_undo);
            for group in group_steps(undos, |step| &step.call.id) {
                // An undo that changed nothing is reversed too: it marks steps as reverted.
                let is_in_effect = |&(index, step): &StoreStep| {
                    !history.stores[index].is_reverted(step, b"", false)
                };
                let plan = planner.plan_steps(&group, |_, _| false)?;
                if group.iter().any(is_in_effect)
                    || plan.as_ref().is_some_and(UndoPlan::is_significant)
                {
                    return Ok(plan);
                }
            }
            Ok(None)
        }
        UndoTarget::Checkpoint(number) => {
            let checkpoint =
                list_checkpoints()?.into_iter().find(|checkpoint| checkpoint.number == *number);
            planner.plan_checkpoint(&checkpoint.ok_or(Error::NoSuchCheckpoint(*number))?).map(Some)
        }
        UndoTarget::LastCheckpoint => {
            // The checkpoints after the first reverted change contain states that were taken back.
            let mut reverts =
                history.stores[0].steps.iter().filter_map(|step| step.revert.as_deref());
            let limit = reverts
                .next_back()
                .filter(|_| !last_reverts.is_empty())
                .and_then(|it| it.since.or(it.steps.first().copied()));
            for checkpoint in list_checkpoints()?
                .iter()
                .rev()
                .filter(|it| limit.is_none_or(|limit| it.sequence < limit))
                .take(MAX_COMPARED_CHECKPOINTS)
            {
                let plan = planner.plan_checkpoint(checkpoint)?;
                if plan.is_significant() {
                    return Ok(Some(plan));
                }
            }
            Ok(None)
        }
    }
}

/// The number of newest checkpoints among which [`UndoTarget::LastCheckpoint`] is searched.
const MAX_COMPARED_CHECKPOINTS: usize = 200;

/// Groups `steps` by key, keeping their order within each group and among the groups.
fn group_steps<'h, K: Eq + Hash>(
    steps: impl Iterator<Item = StoreStep<'h>>,
    get_key: impl Fn(&'h Step) -> K,
) -> Vec<Vec<StoreStep<'h>>> {
    let (mut groups, mut positions): (Vec<Vec<StoreStep>>, HashMap<K, usize>) = Default::default();
    for step in steps {
        let position = *positions.entry(get_key(step.1)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(step);
    }
    groups
}
