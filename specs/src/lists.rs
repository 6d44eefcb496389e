//! Lists of names: build artifacts, scratch locations and credentials. The guard decides how each list is matched.

/// A named set of strings.
#[derive(Debug)]
pub struct NameList {
    /// The list's id.
    pub name: &'static str,
    /// What the entries are.
    pub description: &'static str,
    /// The entries, sorted.
    entries: &'static [&'static str],
}

impl NameList {
    /// Returns `true` if `name` is an entry.
    pub fn contains(&self, name: &str) -> bool {
        self.entries.binary_search(&name).is_ok()
    }

    /// Iterates over the entries in sorted order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &'static str> + Clone + use<> {
        self.entries.iter().copied()
    }
}

/// A well-known token format: a prefix followed by random characters.
#[derive(Debug)]
pub struct TokenFormat {
    /// The kind of token, as messages name it.
    pub name: &'static str,
    /// The alternative prefixes.
    pub prefixes: &'static [&'static str],
    /// The minimum length of a real token in bytes, including the prefix.
    pub min_length: usize,
    /// The strongest protection that applies to the format.
    pub protection: Protection,
}

/// How tokens of a format are protected. Each level includes the preceding ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    /// Masked in messages and in the log.
    Mask,
    /// Kept out of commits, uploads and files meant for git.
    Block,
    /// Removed from tool output.
    Redact,
}

include!(concat!(env!("OUT_DIR"), "/lists.rs"));
