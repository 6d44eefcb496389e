//! Reverts recorded steps, and restores checkpoints.
//!
//! An undo is planned without a lock, from the change logs and a fresh observation. Applying it
//! verifies each file again and records the undo as a step, which is what a redo reverts.

mod apply;
mod file_plan;
mod history;
mod plan;
mod selection;

pub(crate) use self::{
    apply::apply_plan,
    file_plan::{FileOutcome, PlannedFile, SkipReason},
    history::{Caller, History, StoreHistory},
    plan::{Confirmation, StorePlan, UndoOptions, UndoPlan},
    selection::{UndoTarget, plan_undo},
};
