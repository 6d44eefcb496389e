//! The interpreter's entry point, its evaluation of scripts, subshells and pipelines, and its
//! resource limits.

use std::{collections::BTreeSet, mem, path::Path, rc::Rc};

use rpds::Stack;

use super::{
    runtime::{ExitStatus, Runtime, UnsupportedConstruct},
    script_scope::ScriptScope,
    state::{ControlFlow, Functions, ShellState},
    stdin::Input,
    variables::Values,
};
use crate::{
    model::symbolic_string::{SymbolicString, UNKNOWN},
    shell::syntax::{Command, MAX_NESTING_DEPTH, parse_script, run_with_sufficient_stack},
};

/// The maximum total size of the text that expansions and programs produce. It terminates
/// exponential growth in a loop.
const MAX_PRODUCED_BYTES: usize = 256 << 20;

/// Interprets `script` with the working directory `cwd`, and reports each invocation to `runtime`.
pub fn interpret_script(runtime: &mut impl Runtime, script: &SymbolicString, cwd: &Path) {
    let script = script.as_symbolic();
    run_with_sufficient_stack(script, || {
        let mut interpreter = Interpreter::new(runtime, cwd);
        interpreter.command_text = script[..script.floor_char_boundary(200)].into();
        interpreter.evaluate_text(script);
        interpreter.run_traps();
        interpreter.runtime.write_transcript(&interpreter.output);
    });
}

pub(super) struct Interpreter<'w, W> {
    pub runtime: &'w mut W,
    pub state: ShellState,
    pub input: Option<Input>,
    /// The output so far to the current pipe, substitution or file.
    pub output: String,
    /// The source text of the command being evaluated.
    pub command_text: Rc<str>,
    /// The exit status of the last command substitution, which is also the status of a bare
    /// assignment.
    pub substitution_status: ExitStatus,
    pub pipe_file_count: usize,
    /// The functions that `export -f` exported to child shells.
    pub exported_functions: Functions,
    /// The active function calls, with their arguments.
    pub call_stack: Vec<(Rc<Command>, Values)>,
    pub depth: usize,
    /// The total number of loop iterations evaluated.
    pub iteration_count: usize,
    /// The number of jumps that were cancelled because they may not happen.
    pub uncertain_jump_count: usize,
    /// The number of evaluated programs and tests for which both success and failure are likely.
    pub nondeterministic_count: usize,
    /// The variables with alternative values that the current statement has read.
    pub multivalued_reads: BTreeSet<String>,
    /// The source text and compiled form of the last `=~` pattern.
    pub regex: Option<(String, fancy_regex::Regex)>,
    /// The script file that the current command comes from.
    pub script_scope: Option<Rc<ScriptScope>>,
    /// The number of commands evaluated since the outermost script file started.
    pub script_command_count: usize,
    produced_bytes: usize,
}

impl<'w, W: Runtime> Interpreter<'w, W> {
    fn new(runtime: &'w mut W, cwd: &Path) -> Self {
        Self {
            runtime,
            state: ShellState {
                cwd: Some(cwd.into()),
                name: "bash".into(),
                ..ShellState::default()
            },
            input: None,
            output: String::new(),
            command_text: "".into(),
            substitution_status: ExitStatus::Success,
            pipe_file_count: 0,
            exported_functions: Functions::default(),
            call_stack: Vec::new(),
            depth: 0,
            iteration_count: 0,
            uncertain_jump_count: 0,
            nondeterministic_count: 0,
            multivalued_reads: BTreeSet::new(),
            regex: None,
            script_scope: None,
            script_command_count: 0,
            produced_bytes: 0,
        }
    }

    /// Evaluates `text` in the current shell.
    pub fn evaluate_script(&mut self, text: &str) -> ExitStatus {
        run_with_sufficient_stack(text, || self.evaluate_text(text))
    }

    fn evaluate_text(&mut self, text: &str) -> ExitStatus {
        let depth = self.depth;
        self.evaluate_nested(|interpreter| {
            if !text.contains("\r\n") {
                return interpreter.evaluate_command(&parse_script(text, depth));
            }
            // Git for Windows strips the CR of a CRLF. Other shells keep it in the last word, which
            // makes a `cd` fail.
            let literal = parse_script(text, depth);
            if literal.is_fully_parsed() {
                interpreter
                    .evaluate_speculatively(|interpreter| interpreter.evaluate_command(&literal));
            }
            interpreter.evaluate_command(&parse_script(&text.replace("\r\n", "\n"), depth))
        })
    }

    pub fn evaluate_nested(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        if self.depth > MAX_NESTING_DEPTH {
            return self.evaluate_command(&Command::TooDeep);
        }
        self.depth += 1;
        let status = run(self);
        self.depth -= 1;
        status
    }

    pub fn evaluate_command(&mut self, command: &Command) -> ExitStatus {
        if self.is_limit_exceeded() || self.exceeds_script_budget() {
            return ExitStatus::Unknown;
        }
        match command {
            Command::Simple(simple) => self.evaluate_simple_command(simple),
            Command::Pipeline(commands) => self.evaluate_pipeline(commands),
            Command::List(items) => self.evaluate_list(items),
            Command::If(condition, then, otherwise) => {
                self.evaluate_if(condition, then, otherwise.as_deref())
            }
            Command::While(condition, body, step) => {
                self.evaluate_while(condition, body, step.as_ref())
            }
            Command::For(name, values, body) => self.evaluate_for(name, values, body),
            Command::Case(subject, arms) => self.evaluate_case(subject, arms),
            Command::Function(name, body) => {
                self.state.functions.insert_mut(name.clone(), body.clone());
                ExitStatus::Success
            }
            Command::Subshell(inner) => {
                self.evaluate_subshell(|interpreter| interpreter.evaluate_command(inner))
            }
            Command::Not(inner) => self.evaluate_condition(inner).negate(),
            Command::Redirected(inner, redirects, text) => {
                self.evaluate_redirected(inner, redirects, text)
            }
            Command::Test(operator, operands) => self.evaluate_extended_test(operator, operands),
            Command::Arithmetic(word) => {
                ExitStatus::from_result(self.evaluate_arithmetic(word).map(|n| n != 0))
            }
            Command::Unparsed(text) => {
                self.report_unsupported(UnsupportedConstruct::Unparsed(text))
            }
            Command::TooDeep => self.report_unsupported(UnsupportedConstruct::Limit(
                "it nests more than 32 levels deep",
            )),
        }
    }

    pub fn report_unsupported(&mut self, construct: UnsupportedConstruct) -> ExitStatus {
        self.runtime.report_unsupported(construct, &self.command_text);
        self.output.push(UNKNOWN);
        ExitStatus::Unknown
    }

    /// Adds `bytes` to the total of produced text. Returns whether the total is within
    /// [`MAX_PRODUCED_BYTES`].
    pub fn reserve_bytes(&mut self, bytes: usize) -> bool {
        let had_capacity = self.produced_bytes <= MAX_PRODUCED_BYTES;
        self.produced_bytes = self.produced_bytes.saturating_add(bytes);
        if had_capacity && self.produced_bytes > MAX_PRODUCED_BYTES {
            self.report_unsupported(UnsupportedConstruct::Limit(
                "it expands to more than 256 MiB of text",
            ));
        }
        self.produced_bytes <= MAX_PRODUCED_BYTES
    }

    /// Returns whether the text limit or the timeout is exceeded. The runtime has then been
    /// notified.
    pub fn is_limit_exceeded(&mut self) -> bool {
        self.produced_bytes > MAX_PRODUCED_BYTES || self.runtime.is_timed_out()
    }

    pub fn is_zsh(&mut self) -> bool {
        let Self { state, runtime, command_text, .. } = self;
        *state.zsh.get_or_insert_with(|| {
            runtime
                .get_inherited_variable("SHELL", command_text)
                .is_some_and(|shell| shell.ends_with("/zsh"))
        })
    }

    /// Exits the shell because of an expansion error.
    pub fn abort_shell(&mut self) {
        self.state.control_flow = Some(ControlFlow::Error);
    }

    pub fn evaluate_subshell(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        let outer = self.state.clone();
        self.state.traps = Stack::new();
        let status = self.evaluate_with_early_exit(run);
        self.run_traps();
        self.state = outer;
        status
    }

    /// Returns the exit status of `run`, or an unknown status if it contained an uncertain jump.
    pub fn evaluate_with_early_exit(
        &mut self,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let jumps = self.uncertain_jump_count;
        let status = run(self);
        if mem::replace(&mut self.uncertain_jump_count, jumps) == jumps {
            status
        } else {
            ExitStatus::Unknown
        }
    }

    fn run_traps(&mut self) {
        for trap in mem::take(&mut self.state.traps).iter() {
            self.state.control_flow = None;
            self.evaluate_script(trap);
        }
    }

    /// Calls `run` and returns its exit status and standard output.
    pub fn capture_output(
        &mut self,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> (ExitStatus, String) {
        let outer = mem::take(&mut self.output);
        let status = run(self);
        (status, mem::replace(&mut self.output, outer))
    }

    /// Evaluates `$(command)` and returns its output.
    pub fn substitute_command(&mut self, command: &Command) -> String {
        let command_text = self.command_text.clone();
        let (status, output) = self.capture_output(|interpreter| {
            interpreter.evaluate_subshell(|interpreter| interpreter.evaluate_command(command))
        });
        (self.command_text, self.substitution_status) = (command_text, status);
        output
    }

    fn evaluate_pipeline(&mut self, commands: &[Command]) -> ExitStatus {
        let Some((last, earlier)) = commands.split_last() else { return ExitStatus::Success };
        if !earlier.is_empty() && commands.iter().all(|command| self.is_recursive_call(command)) {
            return self.report_unsupported(UnsupportedConstruct::Limit(
                "it starts copies of itself without end",
            ));
        }
        let (outer, mut may_fail) = (self.input.clone(), false);
        for command in earlier {
            self.input = Some(Input::new(self.substitute_command(command)));
            may_fail |=
                self.substitution_status != ExitStatus::Success && self.state.options.pipe_fail;
        }
        let (mark, mut end) = (self.state.variables.get_journal_position(), None);
        let status = self.evaluate_subshell(|interpreter| {
            let status = interpreter.evaluate_command(last);
            end = Some(interpreter.state.variables.clone());
            status
        });
        // zsh runs the last command of a pipeline in the current shell.
        if let Some(end) = end.filter(|end| end.get_journal_position() > mark && self.is_zsh()) {
            self.state.variables.join_variables(&end, mark);
        }
        self.input = outer;
        if may_fail && status == ExitStatus::Success { ExitStatus::Unknown } else { status }
    }
}
