//! Dispatches a simple command to a function, a builtin or a program.

use std::{mem, rc::Rc};

use rpds::Stack;

use super::{
    Invocation,
    evaluator::Interpreter,
    runtime::{ExitStatus, InvocationRequest, Runtime, UnsupportedConstruct},
    state::ControlFlow,
    variables::Values,
};
use crate::{
    model::symbolic_string::{SymbolicString, UNKNOWN, has_unknown},
    shell::syntax::{Command, SimpleCommand, WordPart},
};

/// The maximum depth to which a recursive function is evaluated.
const MAX_RECURSION_DEPTH: usize = 4;

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn evaluate_simple_command(&mut self, simple: &SimpleCommand) -> ExitStatus {
        let words = self.expand_arguments(simple);
        self.execute_simple_command(simple, words)
    }

    /// Expands the program name and arguments of `simple`. The shell does this before it applies
    /// redirections.
    pub(super) fn expand_arguments(&mut self, simple: &SimpleCommand) -> Vec<String> {
        self.command_text = simple.text.clone();
        self.substitution_status = ExitStatus::Success;
        self.expand_words(&simple.words)
    }

    pub(super) fn execute_simple_command(
        &mut self,
        simple: &SimpleCommand,
        words: Vec<String>,
    ) -> ExitStatus {
        self.command_text = simple.text.clone();
        if self.state.control_flow.is_some() {
            return ExitStatus::Failure;
        }
        if words.is_empty() {
            simple
                .assignments
                .iter()
                .for_each(|assignment| self.apply_assignment(assignment, false));
            return self.substitution_status;
        }
        let outer = (!simple.assignments.is_empty()).then(|| self.state.variables.clone());
        simple.assignments.iter().for_each(|assignment| self.apply_assignment(assignment, true));
        words.iter().for_each(|word| self.trace_text(word));
        // An unknown variable in command position, such as `$SUDO`, may be empty.
        if matches!(simple.words[0][..], [WordPart::Parameter(_, false)])
            && words[0].chars().eq([UNKNOWN])
        {
            self.evaluate_speculatively(|interpreter| {
                interpreter.dispatch_command(words[1..].to_vec())
            });
        }
        let status = match self.state.functions.get(&words[0]).cloned() {
            Some(body) if self.can_call_function(&body, &words) => self.call_function(&body, words),
            _ if !simple.declarations.is_empty() => {
                self.declare_variables(&words, &simple.declarations)
            }
            _ => self.dispatch_command(words),
        };
        if let Some(outer) = outer {
            simple.assignments.iter().for_each(|assignment| {
                self.state.variables.revert_variable(&assignment.name, &outer)
            });
        }
        status
    }

    /// Returns whether to evaluate the function `body`. A call that repeats an active call or
    /// exceeds the recursion limit is treated as a program.
    fn can_call_function(&self, body: &Rc<Command>, words: &[String]) -> bool {
        let running = || self.call_stack.iter().filter(|(running, _)| Rc::ptr_eq(running, body));
        running().count() < MAX_RECURSION_DEPTH
            && !running().any(|(_, arguments)| arguments.iter().eq(&words[1..]))
    }

    /// Returns whether `command` consists only of the name of an active function.
    pub(super) fn is_recursive_call(&self, command: &Command) -> bool {
        let Command::Simple(simple) = command else { return false };
        let body = self.state.functions.get(&*simple.text);
        body.is_some_and(|body| {
            self.call_stack.iter().any(|(running, _)| Rc::ptr_eq(running, body))
        })
    }

    fn call_function(&mut self, body: &Rc<Command>, words: Vec<String>) -> ExitStatus {
        let arguments: Values = words.into_iter().skip(1).collect();
        self.call_stack.push((body.clone(), arguments.clone()));
        let loops = mem::take(&mut self.state.loop_depth);
        let status = self.evaluate_in_call_frame(Some(arguments), |interpreter| {
            interpreter.evaluate_nested(|interpreter| interpreter.evaluate_command(body))
        });
        self.state.loop_depth = loops;
        self.call_stack.pop();
        status
    }

    /// Calls `run` in the frame of a function or sourced file: `return` exits it, and `arguments`
    /// replace the positional parameters.
    pub(super) fn evaluate_in_call_frame(
        &mut self,
        arguments: Option<Values>,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let state = &mut self.state;
        let (locals, variables) = (state.locals.replace(Stack::new()), state.variables.clone());
        let outer = arguments.map(|frame_values| {
            (mem::replace(&mut state.arguments, frame_values), mem::take(&mut state.shift_count))
        });
        let status = self.evaluate_with_early_exit(run);
        let state = &mut self.state;
        let frame_values =
            mem::replace(&mut state.locals, locals).filter(|_| !self.call_stack.is_empty());
        frame_values
            .iter()
            .flatten()
            .for_each(|local| state.variables.revert_variable(local, &variables));
        if let Some(outer) = outer {
            (state.arguments, state.shift_count) = outer;
        }
        state.control_flow.take_if(|control_flow| *control_flow == ControlFlow::Return);
        status
    }

    /// Evaluates `words` as a builtin or a program, skipping function lookup.
    pub(super) fn dispatch_command(&mut self, words: Vec<String>) -> ExitStatus {
        if words.is_empty() {
            return ExitStatus::Success;
        }
        self.evaluate_builtin(&words).unwrap_or_else(|| self.run_program(words))
    }

    pub(super) fn run_program(&mut self, words: Vec<String>) -> ExitStatus {
        let mut words = words.into_iter();
        let argv0 = words.next().unwrap_or_default();
        let name = argv0.rsplit(['/', '\\']).next().unwrap_or_default();
        // In zsh, `=rm` expands to the path of `rm`.
        let name = name.strip_prefix('=').filter(|_| self.is_zsh()).unwrap_or(name);
        if has_unknown(name) {
            return self.report_unsupported(UnsupportedConstruct::Unresolved);
        }
        let invocation = Invocation {
            program: name.trim_suffix(".exe").trim_suffix(".EXE").to_owned(),
            args: words.map(SymbolicString::new).collect(),
            cwd: self.state.cwd.clone(),
            remote: self.state.remote,
        };
        let input = self.input.as_ref().map(|input| input.get_unread());
        let result = self.runtime.run_program(&InvocationRequest {
            invocation: &invocation,
            argv0: &argv0,
            command_text: &self.command_text,
            input,
            variables: &self.state.variables,
        });
        if self.reserve_bytes(result.output.len()) {
            self.output.push_str(&result.output);
        }
        if result.often_fails {
            self.nondeterministic_count += 1;
        }
        let (command_text, mut status) = (self.command_text.clone(), result.status);
        let forwards_status = result.child_processes.len() == 1;
        for child in result.child_processes {
            if self.is_limit_exceeded() {
                break;
            }
            let source = child.source.clone().or_else(|| result.script.clone());
            let child_status = self.evaluate_in_script(source.clone(), |interpreter| {
                interpreter.evaluate_nested(|interpreter| {
                    interpreter.evaluate_subshell(|interpreter| {
                        interpreter.evaluate_child_process(
                            child,
                            &invocation.program,
                            &result.loaded_variables,
                        )
                    })
                })
            });
            // A misprediction inside a script file must not hide the commands after it.
            status = if forwards_status && source.is_none() {
                child_status
            } else {
                ExitStatus::Unknown
            };
            self.command_text = command_text.clone();
            // A task runner stops at the first step that fails.
            if child_status == ExitStatus::Failure
                && source.is_some_and(|source| source.task.is_some())
            {
                break;
            }
        }
        self.runtime.finish_program();
        status
    }
}
