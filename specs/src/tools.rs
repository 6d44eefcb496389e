//! The table that maps a tool and its arguments to an action. `docs/tools.md` describes its TOML.

/// One entry of the tool table.
///
/// A field that names arguments is a selector: `|` separates alternatives, `.` descends into an object, and `[]`
/// iterates over a list. An empty field has its default.
#[derive(Clone, Copy, Debug)]
pub struct ToolSpec<'a> {
    /// The tool names to which the entry applies.
    pub names: &'a [&'a str],
    /// The hosts to which the entry applies, separated by `|`.
    pub hosts: &'a str,
    /// Substrings, separated by `|`, one of which must occur in the part of the name before the tool's own.
    pub server: &'a str,
    /// Conditions on the arguments, separated by spaces: `selector`, `selector=value` or `!condition`.
    pub when: &'a str,
    /// The action that the tool performs.
    pub action: ToolAction,
    /// Selects the action's main argument: its command, code, SQL or path.
    pub argument: &'a str,
    /// Selects the working directory.
    pub directory: &'a str,
    /// The name of a list of objects, each of which contains the arguments of one action.
    pub each: &'a str,
    /// The language of a command or script.
    pub language: &'a str,
    /// The equivalent shell command, with `{selector}` placeholders.
    pub command: &'a str,
    /// Selects text that the tool sends to another machine.
    pub sends: &'a str,
}

impl ToolSpec<'_> {
    /// Creates an entry that performs `action` with the default arguments.
    pub const fn from_action(action: ToolAction) -> Self {
        Self {
            names: &[],
            hosts: "",
            server: "",
            when: "",
            action,
            argument: "",
            directory: "",
            each: "",
            language: "",
            command: "",
            sends: "",
        }
    }
}

/// The action that a tool performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolAction {
    /// Runs the shell command in an argument.
    Shell,
    /// Has the effects of the entry's `command`.
    Command,
    /// Runs the source code in an argument.
    Script,
    /// Executes the SQL in an argument.
    Sql,
    /// Outputs files.
    Read,
    /// Lists file names.
    List,
    /// Searches files, and by default outputs the matching lines.
    Search,
    /// Searches files, and by default outputs only their names.
    SearchNames,
    /// Creates or overwrites a file.
    Write,
    /// Modifies parts of a file.
    Edit,
    /// Applies a patch in the `apply_patch` format.
    Patch,
    /// Renames a path.
    Move,
    /// Deletes a file or a directory tree.
    Delete,
    /// Sends files to another machine.
    Upload,
    /// Removes the current worktree regardless of its content.
    DiscardWorktree,
    /// Deletes a hosted resource.
    DeleteCloudResource,
    /// Deletes some data from a database.
    DeleteDatabaseRows,
    /// Destroys a database or a table.
    DestroyDatabase,
    /// Destroys infrastructure or stored data.
    DestroyInfrastructure,
    /// Calls the host's tool in the argument `name` with the argument `arguments`.
    Dispatch,
    /// Modifies no local file.
    ReadOnly,
}

crate::named!(ToolAction {
    Shell => "shell", Command => "command", Script => "script", Sql => "sql", Read => "read", List => "list",
    Search => "search", SearchNames => "search-names", Write => "write", Edit => "edit", Patch => "patch", Move => "move",
    Delete => "delete", Upload => "upload", DiscardWorktree => "discard-worktree",
    DeleteCloudResource => "delete-cloud-resource", DeleteDatabaseRows => "delete-database-rows",
    DestroyDatabase => "destroy-database", DestroyInfrastructure => "destroy-infrastructure", Dispatch => "dispatch", ReadOnly => "read-only",
});

include!(concat!(env!("OUT_DIR"), "/tools.rs"));
