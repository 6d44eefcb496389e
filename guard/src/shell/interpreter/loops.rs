//! Unrolls loops while their values are known, then evaluates one more iteration with the changing
//! values widened to unknown.

use super::{
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime},
    state::ControlFlow,
    stdin::Input,
    variables::create_scalar,
};
use crate::{
    model::symbolic_string::{UNKNOWN, has_unknown, widen_to_unknown},
    shell::syntax::{Command, Word},
};

/// The maximum number of unrolled iterations, summed over all loops.
const MAX_TOTAL_ITERATIONS: usize = 20_000;

/// The maximum number of unrolled iterations of one loop that consumes no input.
const MAX_COUNTED_ITERATIONS: usize = 64;

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn evaluate_while(
        &mut self,
        condition: &Command,
        body: &Command,
        step: Option<&Word>,
    ) -> ExitStatus {
        let (mut counted, mut is_last) = (0, false);
        loop {
            let (variables, unread_count, jumps) =
                (self.state.variables.clone(), self.count_unread(), self.uncertain_jump_count);
            let status = self.evaluate_condition(condition);
            if status == ExitStatus::Failure
                || !self.evaluate_iteration(body, status == ExitStatus::Success)
                || is_last
            {
                return ExitStatus::Unknown;
            }
            if let Some(step) = step {
                self.evaluate_arithmetic(step);
            }
            if self.count_unread() < unread_count && self.iteration_count <= MAX_TOTAL_ITERATIONS {
                continue;
            }
            let changed = self.state.variables.list_changed_from(&variables);
            if changed.is_empty() && self.count_unread() >= unread_count {
                return ExitStatus::Unknown;
            }
            counted += 1;
            is_last = status != ExitStatus::Success
                || self.uncertain_jump_count > jumps
                || counted >= MAX_COUNTED_ITERATIONS
                || self.iteration_count > MAX_TOTAL_ITERATIONS;
            if is_last {
                changed.iter().for_each(|name| self.state.variables.widen_to_unknown(name));
            }
            if self.count_unread() < unread_count {
                self.input = self
                    .input
                    .as_ref()
                    .map(|input| Input::new(widen_to_unknown(input.get_unread())));
                (self.state.arguments, self.state.shift_count) = (create_scalar(UNKNOWN), 0);
            }
        }
    }

    /// Returns the number of unread input bytes plus unshifted arguments. A loop that consumes them
    /// makes progress.
    fn count_unread(&self) -> usize {
        let arguments = self.state.arguments.len() - self.state.shift_count;
        arguments + self.input.as_ref().map_or(0, |input| input.get_unread().len())
    }

    pub(super) fn evaluate_for(
        &mut self,
        name: &str,
        values: &[Word],
        body: &Command,
    ) -> ExitStatus {
        for value in self.expand_words(values) {
            let is_last = self.iteration_count > MAX_TOTAL_ITERATIONS;
            let is_certain = !is_last && !has_unknown(&value);
            let value = if is_last { widen_to_unknown(&value) } else { value };
            self.state.variables.assign_values(name, create_scalar(value), false);
            if !self.evaluate_iteration(body, is_certain) || is_last {
                break;
            }
        }
        ExitStatus::Unknown
    }

    /// Evaluates one iteration of `body`, which is known to run if `is_certain`. Returns whether
    /// the loop can continue.
    fn evaluate_iteration(&mut self, body: &Command, is_certain: bool) -> bool {
        if self.state.control_flow.is_some() {
            return false;
        }
        self.iteration_count += 1;
        self.state.loop_depth += 1;
        if is_certain {
            self.evaluate_command(body);
        } else {
            self.evaluate_conditionally(|interpreter| interpreter.evaluate_command(body));
        }
        self.state.loop_depth = self.state.loop_depth.saturating_sub(1);
        self.roll_back_failed_step();
        let continues = matches!(self.state.control_flow, None | Some(ControlFlow::Continue(1)));
        self.state.control_flow = match self.state.control_flow {
            Some(ControlFlow::Continue(1) | ControlFlow::Break(1)) => None,
            Some(ControlFlow::Continue(loops)) => Some(ControlFlow::Continue(loops - 1)),
            Some(ControlFlow::Break(loops)) => Some(ControlFlow::Break(loops - 1)),
            other => other,
        };
        if !is_certain {
            self.cancel_uncertain_jump();
        }
        continues && !self.is_limit_exceeded()
    }
}
