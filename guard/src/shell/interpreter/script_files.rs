//! Evaluates commands inside the scope of a script file.

use std::rc::Rc;

use super::{
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime, UnsupportedConstruct},
    script_scope::{ScriptScope, ScriptSource},
};
use crate::model::symbolic_string::{UNKNOWN, is_marker, is_tainted};

/// The maximum number of commands evaluated for one project script, including the scripts that it
/// starts. The rest is treated as an unmodeled program.
const MAX_PROJECT_SCRIPT_COMMANDS: usize = 5000;

/// The maximum number of simultaneous activations of one script.
const MAX_SCRIPT_RECURSION: usize = 2;

impl<W: Runtime> Interpreter<'_, W> {
    /// Calls `run` in the scope of `source`, or in the current scope if `source` is `None`.
    pub(super) fn evaluate_in_script(
        &mut self,
        source: Option<Rc<ScriptSource>>,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let Some(source) = source else { return run(self) };
        let active_sources = self.script_scope.iter().flat_map(|scope| scope.iter_sources());
        if active_sources.filter(|active| **active == *source).count() >= MAX_SCRIPT_RECURSION {
            return self.report_unsupported(UnsupportedConstruct::Unresolved);
        }
        if self.script_scope.is_none() {
            self.script_command_count = 0;
        }
        let scope = ScriptScope::new(self.script_scope.as_ref(), source, &self.command_text);
        self.evaluate_in_scope(scope, run)
    }

    /// Calls `run`, which an unknown condition guards.
    pub(super) fn evaluate_conditionally(
        &mut self,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let Some(scope) = self.script_scope.as_deref().filter(|scope| !scope.is_conditional) else {
            return run(self);
        };
        let (mut scope, output_start) = (scope.clone(), self.output.len());
        scope.is_conditional = true;
        let status = self.evaluate_in_scope(scope, run);
        // A project script is stopped only for a secret that it certainly prints.
        if self.output.get(output_start..).is_some_and(is_tainted) && self.is_in_project_script() {
            let output = self.output.split_off(output_start);
            self.output.extend(output.chars().map(|c| if is_marker(c) { UNKNOWN } else { c }));
        }
        status
    }

    /// Counts one command. Returns whether it is skipped because a project script is too long or too slow.
    pub(super) fn exceeds_script_budget(&mut self) -> bool {
        if self.script_scope.is_none() {
            return false;
        }
        self.script_command_count += 1;
        let is_exceeded = (self.script_command_count > MAX_PROJECT_SCRIPT_COMMANDS
            || self.runtime.is_near_timeout())
            && self.is_in_project_script();
        if is_exceeded {
            self.report_unsupported(UnsupportedConstruct::Unresolved);
        }
        is_exceeded
    }

    fn is_in_project_script(&self) -> bool {
        self.script_scope
            .as_ref()
            .is_some_and(|scope| self.runtime.is_project_script(&scope.source))
    }

    fn evaluate_in_scope(
        &mut self,
        scope: ScriptScope,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let outer = self.script_scope.replace(Rc::new(scope));
        self.runtime.set_script_scope(self.script_scope.clone());
        let status = run(self);
        self.script_scope = outer;
        self.runtime.set_script_scope(self.script_scope.clone());
        status
    }
}
