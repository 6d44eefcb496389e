//! The syntax tree that the interpreter evaluates. It keeps only what determines the programs,
//! their arguments and their directories.

mod lowering;
mod parser_workarounds;

use std::rc::Rc;

pub use self::lowering::{parse_script, run_with_sufficient_stack};

/// The maximum number of words that the braces of one word expand to. Beyond it, they expand to
/// unknown text.
pub const MAX_BRACE_WORDS: usize = 4096;

/// A simple or compound command.
#[derive(Debug)]
pub enum Command {
    /// Assignments and a program with its arguments.
    Simple(SimpleCommand),
    /// A pipeline.
    Pipeline(Vec<Command>),
    /// A flat list of commands, each with the operator that precedes it.
    List(Vec<(ControlOperator, Command)>),
    /// `if`, with its condition, `then` and `else`.
    If(Box<Command>, Box<Command>, Option<Box<Command>>),
    /// `while`, `until` with its condition negated, or `for ((;;))` with its step expression.
    While(Box<Command>, Box<Command>, Option<Word>),
    /// `for` and `select`, with the variable, its values and the body.
    For(String, Vec<Word>, Box<Command>),
    /// `case`, with its subject and its arms.
    Case(Word, Vec<CaseArm>),
    /// A function definition.
    Function(String, Rc<Command>),
    /// A command that runs in a subshell.
    Subshell(Box<Command>),
    /// A command negated with `!`.
    Not(Box<Command>),
    /// A command with its redirections and its source text.
    Redirected(Box<Command>, Vec<Redirect>, Rc<str>),
    /// One test inside `[[ ]]`, as its operator and operands.
    Test(String, Vec<Word>),
    /// An arithmetic command, `(( ))`.
    Arithmetic(Word),
    /// Text with a syntax error.
    Unparsed(String),
    /// Text nested deeper than [`MAX_NESTING_DEPTH`].
    TooDeep,
}

impl Command {
    /// Returns the redirections and source text of a bare `exec` that redirects the shell's
    /// standard input or output.
    pub fn get_persistent_redirects(&self) -> Option<(&[Redirect], &Rc<str>)> {
        let Self::Redirected(inner, redirects, text) = self else { return None };
        let is_persistent =
            |it: &Redirect| !matches!(it, Redirect::To { stream, .. } if *stream != STDOUT);
        let is_exec = matches!(&**inner, Self::Simple(simple) if &*simple.text == "exec");
        (is_exec && redirects.iter().any(is_persistent)).then_some((redirects, text))
    }

    /// Returns whether every line of this script parsed without a syntax error.
    pub fn is_fully_parsed(&self) -> bool {
        let is_unparsed = |(_, line): &(ControlOperator, Self)| matches!(line, Self::Unparsed(_));
        !matches!(self, Self::List(lines) if lines.iter().any(is_unparsed))
    }
}

/// The maximum nesting depth of commands, substitutions and scripts.
pub const MAX_NESTING_DEPTH: usize = 32;

/// The operator before a command in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlOperator {
    /// `;` or a newline: the command always runs.
    Then,
    /// `&&`: the command runs after success.
    And,
    /// `||`: the command runs after failure.
    Or,
}

/// One arm of a `case`.
#[derive(Debug)]
pub struct CaseArm {
    /// The patterns that select the arm.
    pub patterns: Vec<Word>,
    /// The commands of the arm.
    pub body: Command,
    /// The operator after the body.
    pub terminator: CaseTerminator,
}

/// The operator that terminates a `case` arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseTerminator {
    /// `;;`, which ends the `case`.
    Stop,
    /// `;&`, which runs the next arm too.
    FallThrough,
    /// `;;&`, which continues with the next patterns.
    TryNext,
}

/// A simple command.
#[derive(Debug)]
pub struct SimpleCommand {
    /// The assignments before the program.
    pub assignments: Vec<Assignment>,
    /// The assignments among the arguments of a declaration builtin such as `export` or `local`.
    pub declarations: Vec<Assignment>,
    /// The program and its arguments.
    pub words: Vec<Word>,
    /// The source text.
    pub text: Rc<str>,
}

/// `NAME=value`, `NAME+=value` or `NAME=(values)`.
#[derive(Debug)]
pub struct Assignment {
    /// The variable name.
    pub name: String,
    /// Whether the operator is `+=`.
    pub append: bool,
    /// The assigned value.
    pub value: AssignmentValue,
}

/// The right side of an assignment.
#[derive(Debug)]
pub enum AssignmentValue {
    /// One value, without field splitting or globbing.
    Scalar(Word),
    /// The elements of an array, each with any subscript.
    Array(Vec<(Option<Word>, Word)>),
    /// One element, with its subscript.
    Element(Word, Word),
}

/// A redirection that affects files or the destination of output.
#[derive(Debug)]
pub enum Redirect {
    /// Input from a file.
    From(Word),
    /// Input from a here-document or here-string.
    Text(Word),
    /// Output to a file.
    To {
        /// The file name.
        file: Word,
        /// Whether the file is truncated or appended to.
        mode: OpenMode,
        /// The redirected file descriptor.
        stream: i32,
    },
    /// Standard output to a duplicate of the given file descriptor.
    Duplicate(i32),
    /// Standard output to `>(command)`.
    Feed(Command),
}

/// How a file is opened for output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    /// `>`, which truncates unless `noclobber` is set.
    Replace,
    /// `>|`, which always truncates.
    Force,
    /// `>>`, which appends.
    Append,
}

/// The descriptor of standard output.
pub const STDOUT: i32 = 1;

/// A word before expansion.
pub type Word = Vec<WordPart>;

/// One part of a [`Word`].
#[derive(Debug)]
pub enum WordPart {
    /// Text with its quotes removed, and whether it was quoted.
    Text(String, bool),
    /// A leading `~`, with the name that follows it.
    Tilde(String),
    /// A variable, and whether it is quoted.
    Parameter(Parameter, bool),
    /// A command's output, and whether it is quoted.
    Output(Command, bool),
    /// `<(command)` or `>(command)`.
    Pipe(Command),
    /// `{a,b}` or `{1..3}`.
    Braces(Vec<Word>),
    /// `$(( ))`, and whether it is quoted.
    Arithmetic(Word, bool),
    /// An unsupported expansion, whose value is unknown.
    Unknown,
}

/// `${name[index] operator argument}`.
#[derive(Debug)]
pub struct Parameter {
    /// The variable name.
    pub name: String,
    /// The selected elements.
    pub subscript: Subscript,
    /// An operator such as `:-` or `%%`, `!` for indirection, or [`LENGTH_OPERATOR`].
    pub operator: Option<String>,
    /// The operand of the operator.
    pub argument: Word,
}

/// The operator of `${#name}`.
pub const LENGTH_OPERATOR: &str = "length";

/// Selects the elements of a variable.
#[derive(Debug)]
pub enum Subscript {
    /// No subscript, which selects the first element in bash.
    Absent,
    /// `@`: all elements, as separate words.
    Each,
    /// `*`: all elements, joined into one word if quoted.
    Joined,
    /// The element with this index or key.
    One(Word),
}
