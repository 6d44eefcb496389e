//! Program invocations and child processes, after shell expansion.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use super::script_scope::ScriptSource;
use crate::model::symbolic_string::{
    SymbolicString, UNKNOWN, has_unknown, is_marker, unescape_literal,
};
use crate::support::platform;

/// One execution of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// The program name, without its directory or `.exe` suffix.
    pub program: String,
    /// The arguments, excluding the program name.
    pub args: Vec<SymbolicString>,
    /// The working directory, or `None` after a `cd` to an unknown directory.
    pub cwd: Option<PathBuf>,
    /// Whether the program runs on another machine or in a container, where local files are
    /// irrelevant.
    pub remote: bool,
}

impl Invocation {
    /// Resolves `word` against the working directory.
    pub fn resolve_path(&self, word: &SymbolicString) -> SymbolicPath {
        SymbolicPath::new(self.cwd.as_deref(), word.as_symbolic())
    }
}

/// An absolute path that may be partly or fully unknown. `..` and symlinks are not resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SymbolicPath {
    /// A fully known path, decoded to its name on disk.
    Known(PathBuf),
    /// A path with unknown segments.
    Pattern(PathBuf),
    /// A path that may be anywhere in the file system.
    Unknown,
}

impl SymbolicPath {
    /// Resolves `text`, which may contain unknown segments, against `cwd`.
    pub fn new(cwd: Option<&Path>, text: &str) -> Self {
        let decoded = unescape_literal(text);
        let path = platform::to_native_path(&decoded);
        let path = match cwd {
            _ if text.starts_with(is_marker) => return Self::Unknown,
            _ if path.has_root() => path,
            // An empty path names no file, but joining it to `cwd` would name that directory.
            Some(cwd) if text.is_empty() => cwd.join("\0"),
            Some(cwd) => cwd.join(path),
            None => return Self::Unknown,
        };
        if has_unknown(text) { Self::Pattern(path) } else { Self::Known(path) }
    }

    /// Like [`Self::new`], but keeps the known end of a path whose base directory is unknown, as a
    /// pattern under an unknown root. A reader can then recognize `"$DIR/.env"`.
    pub fn new_for_reading(cwd: Option<&Path>, text: &str) -> Self {
        match Self::new(cwd, text) {
            Self::Unknown if !text.ends_with(is_marker) => {
                Self::Pattern(Path::new("/").join(UNKNOWN.to_string()).join(text))
            }
            path => path,
        }
    }

    /// Returns the pattern that matches any path under `directory`.
    pub fn from_directory_contents(directory: &Path) -> Self {
        Self::Pattern(directory.join(UNKNOWN.to_string()))
    }

    /// Returns the path if it is fully known.
    pub fn as_known(&self) -> Option<&Path> {
        match self {
            Self::Known(path) => Some(path),
            Self::Pattern(_) | Self::Unknown => None,
        }
    }
}

/// A process that a program such as `sudo`, `sh -c` or `ssh` starts. It inherits whatever is not
/// set here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChildProcess {
    /// The command to run.
    pub program: ChildCommand,
    /// The working directory, or `None` to inherit it.
    pub cwd: Option<SymbolicPath>,
    /// Additional environment variables.
    pub variables: Vec<(String, SymbolicString)>,
    /// The environment variables that are not inherited.
    pub unset_variables: UnsetVariables,
    /// Whether the process runs on another machine or in a container.
    pub remote: bool,
    /// The file that defines the command, or `None` if the parent's arguments do.
    pub source: Option<Rc<ScriptSource>>,
}

/// The environment variables that a [`ChildProcess`] does not inherit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum UnsetVariables {
    /// All variables are inherited.
    #[default]
    Nothing,
    /// The named variables are removed, as with `env -u`.
    Named(Vec<String>),
    /// All variables are removed, as with `env -i`.
    All,
}

/// The command of a [`ChildProcess`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChildCommand {
    /// A program and its arguments.
    Words(Vec<SymbolicString>),
    /// Shell text, which may contain unknown segments, and its positional parameters.
    Script(String, Vec<SymbolicString>),
    /// A script file: its name as invoked, its contents and its positional parameters.
    File(String, String, Vec<SymbolicString>),
}

impl ChildProcess {
    /// Creates a child process that runs the argument vector `words`.
    pub fn from_words(words: impl Into<Vec<SymbolicString>>) -> Self {
        Self::new(ChildCommand::Words(words.into()))
    }

    /// Creates a child process that runs the shell script `text`.
    pub fn from_script(text: impl Into<String>) -> Self {
        Self::new(ChildCommand::Script(text.into(), Vec::new()))
    }

    /// Creates a child process that runs `program` with the parent's directory and environment.
    pub fn new(program: ChildCommand) -> Self {
        Self {
            program,
            cwd: None,
            variables: Vec::new(),
            unset_variables: UnsetVariables::Nothing,
            remote: false,
            source: None,
        }
    }
}
