//! Evaluates the child processes of a program, each in a new shell state.

use std::mem;

use super::{
    ChildCommand, ChildProcess, UnsetVariables, Variables,
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime},
    state::ShellState,
    stdin::Input,
    variables::{Values, create_scalar},
};
use crate::model::symbolic_string::{SymbolicString, UNKNOWN};

impl<W: Runtime> Interpreter<'_, W> {
    /// Evaluates `child`, which `parent_program` starts with the additional variables `loaded`.
    pub(super) fn evaluate_child_process(
        &mut self,
        child: ChildProcess,
        parent_program: &str,
        loaded: &[(String, String)],
    ) -> ExitStatus {
        let outer = mem::take(&mut self.state);
        let mut variables = outer.variables.into_child_scope();
        match child.unset_variables {
            _ if child.remote => variables = Variables::new_cleared(),
            UnsetVariables::All => variables = Variables::new_cleared(),
            UnsetVariables::Named(names) => {
                names.iter().for_each(|name| variables.assign_values(name, Values::new(), false));
            }
            UnsetVariables::Nothing => {}
        }
        let assigned = child.variables.iter().map(|(name, value)| (name, value.as_symbolic()));
        for (name, value) in
            loaded.iter().map(|(name, value)| (name, value.as_str())).chain(assigned)
        {
            variables.assign_values(name, create_scalar(value), true);
        }
        self.state = ShellState {
            cwd: match child.cwd {
                Some(directory) => directory.as_known().map(Into::into),
                None if child.remote => Some(super::REMOTE_DIRECTORY.into()),
                None => outer.cwd,
            },
            variables,
            streams: outer.streams,
            zsh: Some(parent_program == "zsh"),
            remote: outer.remote || child.remote,
            ..ShellState::default()
        };
        match child.program {
            ChildCommand::Words(words) => self.dispatch_command(to_symbolic_texts(words).collect()),
            ChildCommand::Script(text, arguments) => {
                self.evaluate_child_script(&UNKNOWN.to_string(), &text, arguments)
            }
            ChildCommand::File(name, text, arguments) => {
                self.evaluate_child_script(&name, &text, arguments)
            }
        }
    }

    fn evaluate_child_script(
        &mut self,
        name: &str,
        text: &str,
        arguments: Vec<SymbolicString>,
    ) -> ExitStatus {
        (self.state.name, self.state.arguments) =
            (name.into(), to_symbolic_texts(arguments).collect());
        self.state.functions = self.exported_functions.clone();
        // A shell that reads its script from stdin consumes it, so a nested shell gets empty input.
        if self.input.as_ref().is_some_and(|input| text.ends_with(input.get_unread())) {
            self.input = Some(Input::new(String::new()));
        }
        self.evaluate_script(text)
    }
}

fn to_symbolic_texts(words: Vec<SymbolicString>) -> impl Iterator<Item = String> {
    words.into_iter().map(SymbolicString::into_symbolic)
}
