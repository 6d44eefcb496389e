//! Abstract values: what is known of a run-time value, and which secrets printing it would disclose.
//!
//! Size and nesting are bounded, so that no script can make evaluation use more than linear memory.

use std::rc::Rc;

use super::ir::FunctionDefinition;
use crate::{
    model::symbolic_string::{UNKNOWN, has_unknown},
    shell::interpreter::{ChildProcess, SymbolicPath},
};

/// Maximum length of a computed string. A longer one is unknown.
const MAX_STRING_BYTES: usize = 32 << 10;

/// Maximum length of a list. One unknown item represents the rest.
const MAX_LIST_ITEMS: usize = 4096;

/// Maximum nesting depth of lists and maps. A deeper item is unknown.
const MAX_VALUE_DEPTH: u8 = 6;

/// Maximum number of taint sources of one value.
const MAX_TAINT_SOURCES: usize = 16;

/// Maximum length of a qualified name. A longer one is unknown.
const MAX_SYMBOL_BYTES: usize = 200;

pub(super) type Taint = Vec<Rc<TaintSource>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    pub kind: ValueKind,
    /// The sources that printing the value would disclose.
    pub taint: Taint,
    depth: u8,
}

#[derive(Clone, Debug, Default)]
pub(super) enum ValueKind {
    #[default]
    Unknown,
    Null,
    Boolean(bool),
    /// The unknown result of testing whether a path exists. A loop guarded by it skips nothing that exists.
    Existence,
    Integer(i64),
    /// Symbolic text, which may contain unknown segments.
    String(Rc<str>),
    /// A path object, such as Python's `Path`.
    Path(Rc<str>),
    /// An open file, with its path.
    File(Rc<str>),
    List(Rc<[Value]>),
    Map(Rc<[(String, Value)]>),
    /// A function that the script defines, with the index of its enclosing scope.
    Function(Rc<FunctionDefinition>, usize),
    /// A map with unknown keys.
    Table,
    /// A list of unknown length, such as the lines of a file.
    Lines,
    /// A name and a value, split from one line.
    Pair,
    /// An untainted entry of parsed data. A credential field inside it has this taint.
    Entry(Taint),
    /// A module, function or object by its qualified name, with `()` for each call in the chain.
    Symbol(Rc<str>),
}

#[derive(Debug)]
pub(super) enum TaintSource {
    File(SymbolicPath),
    /// One value from a file. Sending it to a service is authentication, not disclosure.
    Field(SymbolicPath),
    /// One environment variable, or all if `None`.
    Variable(Option<String>),
    Output(ChildProcess),
    Stdin,
}

impl From<ValueKind> for Value {
    fn from(kind: ValueKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(ValueKind::Unknown, ValueKind::Boolean).into()
    }
}

impl Value {
    pub fn new_unknown() -> Self {
        Self::default()
    }

    pub fn from_text(text: impl AsRef<str>) -> Self {
        ValueKind::String(text.as_ref().into()).into()
    }

    pub fn from_symbol(name: &str) -> Self {
        if name.len() > MAX_SYMBOL_BYTES {
            Self::new_unknown()
        } else {
            ValueKind::Symbol(name.into()).into()
        }
    }

    pub fn from_items(items: impl IntoIterator<Item = Self>) -> Self {
        let mut items = items.into_iter();
        let mut kept: Vec<_> = items.by_ref().take(MAX_LIST_ITEMS).map(Self::limit_depth).collect();
        kept.extend(items.next().map(|_| Self::new_unknown()));
        Self::from_children(&kept).with_kind(ValueKind::List(kept.into()))
    }

    pub fn from_entries(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        let entries: Rc<[_]> =
            entries.into_iter().map(|(key, value)| (key, value.limit_depth())).collect();
        Self::from_children(entries.iter().map(|(_, value)| value))
            .with_kind(ValueKind::Map(entries.clone()))
    }

    fn from_children<'a>(children: impl IntoIterator<Item = &'a Self> + Clone) -> Self {
        let depth = children.clone().into_iter().map(|child| child.depth + 1).max().unwrap_or(0);
        Self { depth, ..Self::default() }.with_taint_of(children)
    }

    fn limit_depth(self) -> Self {
        if self.depth < MAX_VALUE_DEPTH { self } else { self.widen_to_unknown() }
    }

    pub fn with_kind(self, kind: ValueKind) -> Self {
        Self { kind, ..self }
    }

    pub fn with_sources(mut self, sources: impl IntoIterator<Item = TaintSource>) -> Self {
        let capacity = MAX_TAINT_SOURCES - self.taint.len();
        self.taint.extend(sources.into_iter().take(capacity).map(Rc::new));
        self
    }

    pub fn with_taint(mut self, taint: &[Rc<TaintSource>]) -> Self {
        for source in taint {
            let is_new = !self.taint.iter().any(|known| Rc::ptr_eq(known, source));
            if is_new && self.taint.len() < MAX_TAINT_SOURCES {
                self.taint.push(source.clone());
            }
        }
        self
    }

    pub fn with_taint_of<'a>(self, others: impl IntoIterator<Item = &'a Self>) -> Self {
        others.into_iter().fold(self, |value, other| value.with_taint(&other.taint))
    }

    /// Returns an unknown value with the same taint.
    pub fn widen_to_unknown(self) -> Self {
        Self { taint: self.taint, ..Self::default() }
    }

    /// Returns the symbolic text of the value, which is one unknown segment unless it is a string, path or integer.
    pub fn to_text(&self) -> String {
        match &self.kind {
            ValueKind::String(text) | ValueKind::Path(text) => text.to_string(),
            ValueKind::Integer(number) => number.to_string(),
            _ => UNKNOWN.into(),
        }
    }

    /// Returns the text of a string or path that has no unknown segment.
    pub fn as_literal(&self) -> Option<&str> {
        let (ValueKind::String(text) | ValueKind::Path(text)) = &self.kind else { return None };
        Some(&**text).filter(|text| !has_unknown(text))
    }

    pub fn as_symbol(&self) -> Option<&str> {
        if let ValueKind::Symbol(name) = &self.kind { Some(name) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let ValueKind::Integer(number) = self.kind { Some(number) } else { None }
    }

    /// Returns the items of a list, or else the value as the only item.
    pub fn as_items(&self) -> &[Self] {
        if let ValueKind::List(items) = &self.kind { items } else { std::slice::from_ref(self) }
    }

    /// Returns the items of a list, unless one is unknown and so may represent any number of items.
    pub fn as_exact_items(&self) -> Option<&[Self]> {
        let ValueKind::List(items) = &self.kind else { return None };
        items.iter().all(|item| !matches!(item.kind, ValueKind::Unknown)).then_some(items)
    }

    pub fn is_tainted(&self) -> bool {
        !self.taint.is_empty()
    }

    pub fn is_true(&self) -> bool {
        self.to_boolean() == Some(true)
    }

    /// Returns the truth value. That of an empty collection is unknown, because mutation through an alias is not tracked.
    pub fn to_boolean(&self) -> Option<bool> {
        match &self.kind {
            ValueKind::Null => Some(false),
            ValueKind::Boolean(value) => Some(*value),
            ValueKind::Integer(number) => Some(*number != 0),
            ValueKind::String(_) => self.as_literal().map(|text| !text.is_empty()),
            ValueKind::Path(_) | ValueKind::Function(..) => Some(true),
            _ => self.as_exact_items().filter(|items| !items.is_empty()).map(|_| true),
        }
    }

    pub fn get_length(&self) -> Self {
        let length = self
            .as_exact_items()
            .map(<[_]>::len)
            .or(self.as_literal().map(|it| it.chars().count()));
        length.map_or_default(|length| ValueKind::Integer(length as i64).into())
    }

    /// Compares two scalars. Returns `None` if the result is unknown.
    pub fn is_equal_to(&self, other: &Self) -> Option<bool> {
        use ValueKind::{Boolean, Integer, Null};
        match (&self.kind, &other.kind) {
            (Integer(left), Integer(right)) => Some(left == right),
            (Boolean(left), Boolean(right)) => Some(left == right),
            (Null, Null) => Some(true),
            (Null, _) => other.as_literal().map(|_| false),
            (_, Null) => self.as_literal().map(|_| false),
            _ => Some(self.as_literal()? == other.as_literal()?),
        }
    }

    /// Tests for a substring, a list item or a map key. Returns `None` if the result is unknown.
    pub fn contains_item(&self, item: &Self) -> Option<bool> {
        match &self.kind {
            ValueKind::List(items) if !items.is_empty() => {
                let mut results = items.iter().map(|other| other.is_equal_to(item));
                if results.clone().any(|it| it == Some(true)) {
                    Some(true)
                } else {
                    results.all(|it| it.is_some()).then_some(false)
                }
            }
            _ => Some(self.as_literal()?.contains(item.as_literal()?)),
        }
    }

    /// Returns a value that covers both `self` and `other`, which two branches computed.
    pub fn join_with(self, other: Self) -> Self {
        use ValueKind::{Function, Null, String, Symbol};
        match (&self.kind, &other.kind) {
            _ if self.is_equal_to(&other) == Some(true) => self.with_taint(&other.taint),
            (Symbol(_) | Function(..), Null) => self,
            (Null, Symbol(_) | Function(..)) => other,
            // Choosing between a secret and an untainted string is how scripts mask secrets.
            (String(_), _) if !self.is_tainted() => Self::new_unknown(),
            (_, String(_)) if !other.is_tainted() => Self::new_unknown(),
            _ => self.join_with_previous(&other).with_taint(&other.taint),
        }
    }

    /// Returns a value that covers `self`, which one branch assigned, and `previous`. It has only the taint of `self`.
    pub fn join_with_previous(self, previous: &Self) -> Self {
        match (&self.kind, &previous.kind) {
            _ if self.is_equal_to(previous) == Some(true) => self,
            (ValueKind::Symbol(_) | ValueKind::Function(..), ValueKind::Null)
            | (ValueKind::Table, _) => self,
            (ValueKind::List(_) | ValueKind::Lines, _) => {
                self.widen_to_unknown().with_kind(ValueKind::Lines)
            }
            (ValueKind::Map(_), _) => self.widen_to_unknown().with_kind(ValueKind::Table),
            _ => self.widen_to_unknown(),
        }
    }

    /// Returns the value with `text` as its text. A path remains a path.
    pub fn with_text(&self, text: &str) -> Self {
        let text =
            if text.len() > MAX_STRING_BYTES { UNKNOWN.to_string().into() } else { text.into() };
        let kind = match self.kind {
            ValueKind::Path(_) => ValueKind::Path(text),
            _ => ValueKind::String(text),
        };
        Self::from(kind).with_taint(&self.taint)
    }

    pub fn concatenate_with(&self, other: &Self) -> Self {
        Self::from_text("")
            .with_text(&(self.to_text() + &other.to_text()))
            .with_taint_of([self, other])
    }

    /// Resolves the path `other` against this directory.
    pub fn resolve_child(&self, other: &Self) -> Self {
        let child = other.to_text();
        let text =
            if child.starts_with('/') { child } else { format!("{}/{child}", self.to_text()) };
        self.with_text(&text).with_taint(&other.taint)
    }

    /// Substitutes `values` for successive occurrences of `placeholder`. Any other placeholder becomes unknown.
    pub fn format_with(&self, placeholder: &str, values: &[Self]) -> Self {
        let template = self.to_text();
        let mut pieces = template
            .split(placeholder)
            .map(|it| it.replace(&placeholder[..1], &UNKNOWN.to_string()));
        let mut text = pieces.next().unwrap_or_default();
        for (index, piece) in pieces.enumerate() {
            if text.len() > MAX_STRING_BYTES {
                break;
            }
            text += &(values.get(index).map_or(UNKNOWN.into(), Self::to_text) + &piece);
        }
        self.with_text(&text).with_taint_of(values)
    }

    pub fn into_path(self) -> Self {
        let text = self.to_text().into();
        self.with_kind(ValueKind::Path(text))
    }
}

/// The evaluated arguments of a call.
#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(String, Value)>,
}

impl Arguments {
    pub fn from_values(values: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: values.into_iter().collect(), keywords: Vec::new() }
    }

    /// Returns the argument at `index` or with a conventional keyword for it. A missing argument is unknown.
    pub fn get_argument(&self, index: usize) -> Value {
        let keywords: &[&str] = match index {
            0 => &["path", "file", "src", "url"],
            1 => &["dst"],
            _ => &[],
        };
        self.positional
            .get(index)
            .or_else(|| self.find_option(keywords))
            .cloned()
            .unwrap_or_default()
    }

    /// Returns the first of `names` that is a keyword argument or an entry of an options object.
    pub fn find_option(&self, names: &[&str]) -> Option<&Value> {
        let entries = self.positional.iter().flat_map(|value| match &value.kind {
            ValueKind::Map(entries) => &entries[..],
            _ => &[],
        });
        let options = self.keywords.iter().chain(entries);
        names
            .iter()
            .find_map(|name| options.clone().find(|(key, _)| key == name))
            .map(|(_, value)| value)
    }

    /// Returns an unknown value with the taint of all arguments.
    pub fn merge_taint(&self) -> Value {
        Value::new_unknown()
            .with_taint_of(self.positional.iter().chain(self.keywords.iter().map(|(_, it)| it)))
    }
}
