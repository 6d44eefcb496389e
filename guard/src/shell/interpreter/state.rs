//! The state of one shell process. A subshell copies it; a child shell inherits only part of it.
//!
//! Every branch starts from a clone, so the cost of cloning a field must not grow with the length
//! of the script.

use std::{path::PathBuf, rc::Rc};

use rpds::{RedBlackTreeMap, Stack};

use super::{
    SymbolicPath,
    variables::{Values, Variables},
};
use crate::shell::syntax::Command;

pub(super) type Functions = RedBlackTreeMap<String, Rc<Command>>;

#[derive(Clone, Default)]
pub(super) struct ShellState {
    pub cwd: Option<PathBuf>,
    pub previous_cwd: Option<PathBuf>,
    /// The actual working directory after a `cd` to a missing directory. `cwd` stays the missing
    /// directory for the rest of the `&&` chain, because an earlier command may create it.
    pub cwd_if_failed: Option<Option<PathBuf>>,
    /// The other possible working directories, after a `cd` that may have been skipped.
    pub alternative_cwds: Vec<Option<PathBuf>>,
    pub directory_stack: Stack<Option<PathBuf>>,
    pub variables: Variables,
    pub functions: Functions,
    /// The value of `$0`.
    pub name: Rc<str>,
    /// The positional parameters, including those removed by `shift`.
    pub arguments: Values,
    /// The number of positional parameters removed by `shift`.
    pub shift_count: usize,
    /// The local variables of the active function or sourced file, or `None` at the top level.
    pub locals: Option<Stack<String>>,
    /// The number of enclosing loops.
    pub loop_depth: usize,
    pub traps: Stack<String>,
    /// The destinations of file descriptors 3 and above.
    pub streams: RedBlackTreeMap<i32, Sink>,
    pub options: ShellOptions,
    /// Whether the shell is zsh. `None` for the top-level shell until `SHELL` is read.
    pub zsh: Option<bool>,
    pub remote: bool,
    pub control_flow: Option<ControlFlow>,
}

/// The options of `set`, `shopt` and `setopt`.
#[derive(Clone, Copy, Default)]
pub(super) struct ShellOptions {
    pub exit_on_error: bool,
    pub exit_on_unset: bool,
    pub pipe_fail: bool,
    pub export_all: bool,
    pub trace: bool,
    pub no_clobber: bool,
    pub no_glob: bool,
    pub dot_glob: bool,
    pub null_glob: bool,
    pub no_case_glob: bool,
}

/// A pending jump that skips subsequent commands. `Continue` and `Break` contain the number of loop
/// levels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ControlFlow {
    Continue(usize),
    Break(usize),
    Return,
    Exit,
    /// An expansion error, which also exits the shell.
    Error,
}

/// The destination of a file descriptor.
#[derive(Clone)]
pub(super) enum Sink {
    Inherited,
    Transcript,
    Discard,
    File(SymbolicPath),
}
