//! Snapshots and restores the interpreter around a speculative branch.

use super::{
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime},
    state::ShellState,
    stdin::Input,
};
use crate::model::symbolic_string::find_taint_markers;

/// The shell state, the standard input and the runtime's changes at one point of the evaluation.
pub(super) struct Snapshot<W: Runtime> {
    pub state: ShellState,
    pub changes: W::Changes,
    input: Option<Input>,
}

impl<W: Runtime> Clone for Snapshot<W> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), changes: self.changes.clone(), input: self.input.clone() }
    }
}

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn take_snapshot(&self) -> Snapshot<W> {
        let (state, input) = (self.state.clone(), self.input.clone());
        Snapshot { state, changes: self.runtime.snapshot_changes(), input }
    }

    /// Restores `snapshot` and returns the shell state that it replaces.
    pub(super) fn restore_snapshot(&mut self, snapshot: Snapshot<W>) -> ShellState {
        self.runtime.restore_changes(snapshot.changes);
        self.input = snapshot.input;
        std::mem::replace(&mut self.state, snapshot.state)
    }

    /// Evaluates a branch that is probably not taken, then rolls it back. Returns its exit status
    /// and final state.
    pub(super) fn evaluate_speculatively(
        &mut self,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> (ExitStatus, ShellState) {
        let before = self.take_snapshot();
        let (status, output) =
            self.capture_output(|interpreter| interpreter.evaluate_conditionally(run));
        // The branch's output is discarded, but its taint markers may still reach a sink.
        self.output.extend(find_taint_markers(&output));
        self.uncertain_jump_count += usize::from(self.state.control_flow.is_some());
        (status, self.restore_snapshot(before))
    }
}
