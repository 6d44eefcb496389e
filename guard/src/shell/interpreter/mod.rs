//! An abstract interpreter that reports each program that a shell script would start. Independent
//! of git.

mod assign;
mod backtracking;
mod branches;
mod builtins;
mod child_process;
mod conditions;
mod evaluator;
mod expand;
mod fields;
pub mod glob;
mod invocation;
mod loops;
mod operators;
mod parameter;
mod read;
mod redirect;
mod runtime;
mod script_files;
mod script_scope;
mod simple_command;
mod state;
mod stdin;
#[cfg(test)]
mod tests;
mod variables;
mod working_directory;

pub use self::evaluator::interpret_script;
pub use self::invocation::{ChildCommand, ChildProcess, Invocation, SymbolicPath, UnsetVariables};
pub use self::runtime::{
    ExecutionResult, ExitStatus, FileMetadata, FileSystem, FileType, InvocationRequest, Runtime,
    UnsupportedConstruct,
};
pub use self::script_scope::{ScriptScope, ScriptSource, TaskSource};
pub use self::variables::Variables;

/// The placeholder for the initial working directory on another machine.
pub const REMOTE_DIRECTORY: &str = "/remote";

/// The placeholder for the home directory on another machine.
pub const REMOTE_HOME: &str = "/home/remote";
