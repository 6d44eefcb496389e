//! Host-independent representation of a hook request.

pub(crate) mod tools;

use std::path::PathBuf;

pub use self::tools::ToolArguments;

/// One invocation of the hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The session id, if the host provides one.
    pub session: Option<SessionId>,
    /// The absolute working directory of the call. It may have been deleted.
    pub cwd: PathBuf,
    /// The event that triggered the hook.
    pub event: Event,
}

/// A host's identifier for one session. It is arbitrary text, so it must not be used as a file
/// name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(pub String);

/// A host's identifier for one tool call, equal in its pre-tool and post-tool events.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub String);

/// A host's identifier for one subagent of a session.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SubagentId(pub String);

/// The identifiers and flags that accompany a request. They do not affect the analysis.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallMetadata {
    /// The id of the tool call, on hosts that provide one.
    pub id: Option<CallId>,
    /// The subagent that caused the event, or `None` for the main agent.
    pub subagent: Option<SubagentId>,
    /// Whether the command keeps running after its post-tool event.
    pub is_background: bool,
    /// Whether the host reports that the call failed. Only set after a call.
    pub has_failed: bool,
}

/// An event for which a host calls the hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A session starts or resumes.
    SessionStart,
    /// The user sent a prompt, so the agent is no longer idle.
    Prompt,
    /// A tool is about to run.
    Tool(Call),
    /// A tool has finished or failed. The call is `None` if its input is invalid.
    ToolResult(Option<Call>),
    /// All tool calls of one model response have finished, and their output is about to be sent to the model.
    ToolBatchEnd,
    /// The agent ended its turn.
    Stop,
    /// The session ends.
    SessionEnd,
    /// The host is about to load this changed settings file.
    SettingsChanged(PathBuf),
    /// An event that the guard ignores.
    Other,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The host's name for the tool.
    pub tool: String,
    /// The operation that the tool performs.
    pub action: Action,
}

/// The operation of a tool call. Paths are absolute, with `~` and `..` resolved but not symlinks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Runs a command line.
    Shell {
        /// The language of `command`.
        dialect: Dialect,
        /// The text that the shell receives.
        command: String,
    },
    /// Operates on files directly. A patch has several actions.
    Files(Vec<FileAction>),
    /// Searches file contents as ripgrep does.
    Search(Search),
    /// Removes the worktree at the request's working directory and its branch, regardless of their
    /// content.
    DiscardWorktree,
    /// Calls a tool of an MCP server, or another tool whose effects depend on the tool table and the configuration.
    External(ToolArguments),
}

/// The language of a command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// bash, and the subsets of sh and zsh that are compatible with it.
    Posix,
    /// PowerShell.
    PowerShell,
}

impl Dialect {
    /// The dialect of the operating system's default shell. Claude Code uses Git Bash on Windows instead.
    pub(crate) const SYSTEM: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };
}

/// The operation of a file tool on one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileAction {
    /// Outputs the content of the file.
    Read(PathBuf),
    /// Outputs file names only.
    List(PathBuf),
    /// Creates the file or replaces all of it.
    Write {
        /// The path of the file.
        path: PathBuf,
        /// The new content of the file.
        content: String,
    },
    /// Changes parts of the file.
    Edit {
        /// The path of the file.
        path: PathBuf,
        /// The replacements, in the order in which they apply.
        replacements: Vec<Replacement>,
    },
    /// Deletes the file.
    Delete(PathBuf),
    /// Renames the file.
    Move {
        /// The source path.
        from: PathBuf,
        /// The destination path.
        to: PathBuf,
    },
}

/// One text replacement within a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The text to replace.
    pub old: String,
    /// The replacement text.
    pub new: String,
    /// Whether every occurrence changes, or only the first.
    pub all: bool,
}

/// The arguments of a content search tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// A regular expression.
    pub pattern: String,
    /// The files or directories to search.
    pub paths: Vec<PathBuf>,
    /// A glob that filters the files.
    pub glob: Option<String>,
    /// Whether letter case is ignored.
    pub ignore_case: bool,
    /// Whether the output has matching lines, or only file names and counts.
    pub shows_lines: bool,
    /// Whether the output also has lines around each match.
    pub shows_context: bool,
}
