//! The intermediate representation to which every language is lowered.
//!
//! It keeps only the constructs that determine which library calls run, and with which arguments.

use std::rc::Rc;

use hookspec_specs::languages::Function;

pub(super) type Block = Vec<Statement>;

#[derive(Debug)]
pub(super) enum Statement {
    Expression(Expression),
    /// Also represents `while`, `match` and `switch`, with an unknown `test`.
    If {
        test: Expression,
        consequent: Block,
        alternate: Block,
    },
    For {
        target: Pattern,
        iterable: Expression,
        body: Block,
    },
    Try {
        body: Block,
        handlers: Vec<Block>,
        finalizer: Block,
    },
    Return(Expression),
    Throw(Expression),
    Break,
    Continue,
    /// Python's `from MODULE import *`.
    ImportAll(String),
    /// Adds an item to the result of the enclosing [`Expression::Comprehension`].
    Yield(Expression),
}

#[derive(Debug)]
pub(super) enum Expression {
    /// An unmodeled operation. The operands are evaluated for their effects.
    Unknown(Vec<Expression>),
    Null,
    Boolean(bool),
    Integer(i64),
    String(String),
    /// The concatenation of the parts, as in an interpolated string.
    Template(Vec<Expression>),
    List(Vec<Expression>),
    /// `*items` or `...items` in a list or in arguments.
    Spread(Box<Expression>),
    /// A map literal or a class. An entry's key is unknown for a spread.
    Map(Vec<(Expression, Expression)>),
    Name(String),
    /// The Python module or module member with this qualified name.
    Symbol(String),
    Member(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Slice {
        object: Box<Expression>,
        start: Box<Expression>,
        end: Box<Expression>,
    },
    Call {
        callee: Box<Expression>,
        arguments: Vec<Argument>,
    },
    /// Syntax that performs a library operation, such as backticks and `import`.
    Builtin(Function, Box<Expression>),
    Not(Box<Expression>),
    Binary(Operator, Box<Expression>, Box<Expression>),
    Conditional {
        test: Box<Expression>,
        consequent: Box<Expression>,
        alternate: Box<Expression>,
    },
    /// `is_declaration` binds names in the current scope even if an enclosing scope has them.
    Assign {
        target: Box<Pattern>,
        value: Box<Expression>,
        is_declaration: bool,
    },
    Function(Rc<FunctionDefinition>),
    /// Collects the items that `body` yields. For a map, they are its values.
    Comprehension {
        body: Block,
        is_map: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Divide,
    Modulo,
    Equal,
    Less,
    Greater,
    In,
    And,
    Or,
}

#[derive(Debug)]
pub(super) struct Argument {
    /// The name of a keyword argument.
    pub keyword: Option<String>,
    pub value: Expression,
}

/// The target of an assignment.
#[derive(Debug)]
pub(super) enum Pattern {
    Ignore,
    Name(String),
    List(Vec<Pattern>),
    /// `*rest` or `...rest`, which is bound to the remaining items.
    Rest(Box<Pattern>),
    /// JavaScript's `{ member: pattern }`.
    Members(Vec<(String, Pattern)>),
    /// `os.environ[name]` or `process.env.name`.
    EnvironmentVariable(Expression),
    /// `variable[key]` or `variable.key`.
    Entry {
        variable: String,
        key: Expression,
    },
}

#[derive(Debug)]
pub(super) struct FunctionDefinition {
    pub parameters: Vec<Parameter>,
    pub body: Block,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub target: Pattern,
    pub default: Option<Expression>,
}

impl Expression {
    pub const UNKNOWN: Self = Self::Unknown(Vec::new());

    pub fn new_member(object: Self, member: impl Into<String>) -> Self {
        Self::Member(object.into(), member.into())
    }

    pub fn new_call(callee: Self, arguments: impl IntoIterator<Item = Self>) -> Self {
        let arguments = arguments.into_iter().map(|value| Argument { keyword: None, value });
        Self::Call { callee: callee.into(), arguments: arguments.collect() }
    }

    pub fn new_binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, left.into(), right.into())
    }

    pub fn new_declaration(target: Pattern, value: Self) -> Self {
        Self::Assign { target: target.into(), value: value.into(), is_declaration: true }
    }

    pub fn new_assignment(target: Pattern, value: Self) -> Self {
        Self::Assign { target: target.into(), value: value.into(), is_declaration: false }
    }

    pub fn new_function(parameters: Vec<Parameter>, body: Block) -> Self {
        Self::Function(FunctionDefinition { parameters, body }.into())
    }

    /// Converts an expression on the left of an assignment to its pattern.
    pub fn into_pattern(self) -> Pattern {
        match self {
            Self::Name(name) => Pattern::Name(name),
            Self::List(items) => Pattern::List(items.into_iter().map(Self::into_pattern).collect()),
            Self::Spread(rest) => Pattern::Rest(rest.into_pattern().into()),
            Self::Member(object, member) => object.into_entry(Self::String(member)),
            Self::Index(object, key) => object.into_entry(*key),
            Self::Slice { object, .. } => object.into_entry(Self::UNKNOWN),
            _ => Pattern::Ignore,
        }
    }

    fn into_entry(self, key: Self) -> Pattern {
        match self {
            Self::Name(variable) => Pattern::Entry { variable, key },
            Self::Member(_, member) if member == "env" || member == "environ" => {
                Pattern::EnvironmentVariable(key)
            }
            _ => Pattern::Ignore,
        }
    }
}

impl Statement {
    /// Creates a statement that evaluates `operands`, and then may or may not run `body`.
    pub fn new_optional(operands: Vec<Expression>, body: Block) -> Self {
        Self::If { test: Expression::Unknown(operands), consequent: body, alternate: Vec::new() }
    }

    pub fn new_declaration(target: Pattern, value: Expression) -> Self {
        Self::Expression(Expression::new_declaration(target, value))
    }
}
