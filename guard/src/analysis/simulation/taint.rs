//! Maps taint markers to the secrets that they represent. The simulation never propagates a secret's value.

use std::{
    cell::{Cell, RefCell},
    path::PathBuf,
    rc::Rc,
};

use crate::model::symbolic_string::{TaintId, UNKNOWN};

/// The secret that a taint marker represents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TaintSource {
    /// Content of the secret file at this path.
    File(PathBuf),
    /// One value from the file at this path, such as a variable that an env file sets.
    Value(PathBuf),
    /// The credential with this variable name or description.
    Credential(String),
}

/// The source of each taint marker, and the text of the command that first read it.
#[derive(Default)]
pub struct TaintTable {
    sources: RefCell<Vec<(TaintSource, Rc<str>)>>,
    is_exhausted: Cell<bool>,
}

impl TaintTable {
    /// Returns the marker for `source`. A new marker is attributed to `command_text`. If no taint
    /// id is left, returns the unknown marker and records that.
    pub fn intern_source(&self, source: TaintSource, command_text: &Rc<str>) -> char {
        let mut sources = self.sources.borrow_mut();
        let index = sources.iter().position(|(known, _)| *known == source).unwrap_or(sources.len());
        let Some(id) = TaintId::from_index(index) else {
            self.is_exhausted.set(true);
            return UNKNOWN;
        };
        if index == sources.len() {
            sources.push((source, command_text.clone()));
        }
        id.to_marker()
    }

    /// Returns `true` if a secret is untracked because the taint ids ran out.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.get()
    }

    /// Returns the source of `marker` and the text of the command that first read it.
    pub fn get_source(&self, marker: char) -> Option<(TaintSource, Rc<str>)> {
        self.sources.borrow().get(TaintId::from_marker(marker)?.index()).cloned()
    }

    /// Returns `true` if `marker` represents content of a secret file.
    pub fn is_file_taint(&self, marker: char) -> bool {
        matches!(self.get_source(marker), Some((TaintSource::File(_), _)))
    }
}
