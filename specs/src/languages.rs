//! The library functions and methods of scripting languages, by the operation that they perform.

/// Names mapped to values, sorted by name.
#[derive(Debug)]
pub struct NameTable<T: 'static>(&'static [(&'static str, T)]);

impl<T: Copy> NameTable<T> {
    /// Returns the value for `name`.
    pub fn get(&self, name: &str) -> Option<T> {
        let index = self.0.binary_search_by_key(&name, |(name, _)| name).ok()?;
        Some(self.0[index].1)
    }
}

/// The interpreters and the library of one language.
#[derive(Debug)]
pub struct LanguageSpec {
    /// Interpreter program names, without a version suffix.
    pub interpreters: &'static [&'static str],
    /// Interpreters that npm installs, so that `pnpm NAME` starts them.
    pub npm_interpreters: &'static [&'static str],
    /// Substrings which indicate that a script selects its behavior by its arguments.
    pub argument_readers: &'static [&'static str],
    /// Module names, mapped to the module with the same interface that `functions` lists.
    pub module_aliases: NameTable<&'static str>,
    /// Predefined variables, by qualified name.
    pub globals: NameTable<Global>,
    /// Library functions, by qualified name.
    pub functions: NameTable<Function>,
}

/// The meaning of a predefined variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Global {
    /// The map of environment variables.
    Environment,
    /// The standard input stream.
    Stdin,
    /// The script's arguments.
    Arguments,
    /// The script's name, then its arguments.
    ArgumentsAfterScript,
    /// The interpreter, the script's name if it is a file, then its arguments.
    ArgumentsAfterInterpreter,
    /// The path of the script file.
    ScriptPath,
    /// The directory of the script file.
    ScriptDirectory,
    /// A value that identifies the script as the main module.
    MainModuleName,
}

/// The operation that a library function performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// Deletes files, or directories if the option `recursive` is set.
    Delete,
    /// Deletes directories recursively.
    DeleteTree,
    /// Opens a file in the mode of the second argument.
    Open,
    /// Returns a file's content.
    Read,
    /// Replaces a file's content.
    Write,
    /// Appends to a file.
    Append,
    /// Changes a file's mode or owner.
    ChangeAttributes,
    /// Renames a path.
    Move,
    /// Copies a file.
    Copy,
    /// Copies a directory's contents, overwriting unless the option `force` is false.
    CopyTree,
    /// Copies a directory's contents, overwriting only if the option `dirs_exist_ok` is set.
    CopyToNewTree,
    /// Changes the working directory.
    ChangeDirectory,
    /// Tests whether a path exists.
    Exists,
    /// Tests whether a path is a regular file.
    IsFile,
    /// Tests whether a path is a directory.
    IsDirectory,
    /// Returns an object with a path's metadata.
    Stat,
    /// Runs a command that inherits stdout.
    Run,
    /// Runs a command and returns its output.
    Capture,
    /// Runs source code in the same language.
    Evaluate,
    /// Terminates the script.
    Exit,
    /// Writes its arguments to stdout or stderr.
    Print,
    /// Returns its arguments in another encoding, with their taint.
    Convert,
    /// Parses its arguments into a map, with their taint.
    Parse,
    /// Lists the items of its argument, or the keys of a map.
    Collect,
    /// Pairs each item of its argument with its index.
    Enumerate,
    /// Returns the length of its argument.
    Length,
    /// Returns a value that is equivalent to its first argument.
    Identity,
    /// Creates a path object from segments.
    CreatePath,
    /// Joins path segments, restarting at an absolute one.
    ResolvePath,
    /// Joins path segments.
    JoinPath,
    /// Returns a path's directory.
    ParentPath,
    /// Returns a path's last component.
    BaseName,
    /// Expands a leading `~` or `$HOME`.
    ExpandHome,
    /// Returns the home directory.
    HomeDirectory,
    /// Returns the working directory.
    WorkingDirectory,
    /// Lists the paths that match a glob.
    Glob,
    /// Lists the paths under the first argument that match the glob in the second.
    GlobChildren,
    /// Like `GlobChildren`, at any depth.
    GlobDescendants,
    /// Lists the names in a directory.
    ListDirectory,
    /// Lists each directory of a tree with its subdirectories and files.
    Walk,
    /// Returns an environment variable.
    GetVariable,
    /// Loads an env file into the environment.
    LoadEnvFile,
    /// Returns the variables of an env file.
    ReadEnvFile,
    /// Returns a module.
    Import,
    /// Sends an HTTP DELETE request.
    HttpDelete,
    /// Sends an HTTP request, with the method in the option `method` or else POST.
    HttpRequest,
    /// Returns the matches of a regular expression in the second argument.
    SearchRegex,
    /// Creates a client for an AWS service.
    CreateAwsClient,
    /// Opens an embedded or in-memory database.
    OpenDatabase,
}

/// The operation that a method of a string, list, map, file or promise performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueMethod {
    /// Tests for a prefix.
    StartsWith,
    /// Tests for a suffix.
    EndsWith,
    /// Tests for a substring or an item.
    Contains,
    /// Removes surrounding whitespace.
    Trim,
    /// Converts to lower case.
    Lowercase,
    /// Substitutes the arguments for `{}` placeholders.
    Format,
    /// Splits a string.
    Split,
    /// Joins a list with a separator.
    Join,
    /// Replaces a substring.
    Replace,
    /// Returns the range between two indices.
    Slice,
    /// Returns the entry for a key.
    Get,
    /// Lists a map's keys with their values.
    Entries,
    /// Adds an item to a list.
    Append,
    /// Modifies a collection in a way that is not modeled.
    Mutate,
    /// Calls a callback with each item.
    Map,
    /// Keeps the items that a callback accepts.
    Filter,
    /// Calls a callback with the result of a promise.
    Then,
    /// Writes to an open file.
    Write,
    /// Copies a stream to another.
    Pipe,
}

/// The part of a tainted object that a method or attribute returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaintMethod {
    /// All of it, or any part.
    Whole,
    /// The first item, which in a name-value pair is the name.
    First,
    /// Some of its lines.
    Lines,
    /// Its lines or a name-value pair, depending on the separator.
    Split,
}

/// The operation that a method of a database driver, query builder or model performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DatabaseMethod {
    /// Executes the SQL in its first argument.
    ExecuteSql,
    /// Executes the SQL in a tagged template.
    SqlTemplate,
    /// Drops a database, table or collection.
    Drop,
    /// Deletes the rows that match the filter in its first argument.
    DeleteMatching,
    /// Deletes the rows that the preceding calls selected.
    DeleteSelected,
    /// Deletes a single row.
    DeleteOne,
    /// Restricts a query to some rows.
    SelectRows,
}

include!(concat!(env!("OUT_DIR"), "/languages.rs"));
