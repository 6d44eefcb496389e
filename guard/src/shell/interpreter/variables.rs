//! Shell variables, with the alternative values that uncertain branches may have assigned.

use std::{collections::BTreeSet, rc::Rc};

use rpds::{List, RedBlackTreeMap, Vector};

use crate::model::symbolic_string::{UNKNOWN, find_taint_markers};

/// The maximum number of alternative values per variable. On overflow, the last one becomes
/// unknown.
const MAX_ALTERNATIVE_VALUES: usize = 8;

/// The elements of a variable: one for a scalar, none after `unset`.
pub(super) type Values = Vector<String>;

/// Shell variables in a persistent map, so that cloning and updating are cheap.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    entries: RedBlackTreeMap<Rc<str>, Variable>,
    /// The variable name of each modification, most recent first.
    journal: List<Rc<str>>,
    /// The number of child shells between the top-level shell and this one.
    generation: usize,
    /// Whether the hook's environment is not inherited, as after `env -i` or on another machine.
    pub(super) cleared: bool,
    /// Whether any variable has alternative values.
    pub(super) has_alternatives: bool,
    /// The index of the alternative value that reads currently return in place of the most likely
    /// value.
    pub(super) alternative_index: Option<usize>,
}

#[derive(Clone, Debug, Default)]
struct Variable {
    values: Values,
    alternatives: Vec<Values>,
    exported: bool,
    /// The generation of the shell that assigned the variable.
    generation: usize,
    /// The journal position of the last assignment, not counting appends.
    origin: usize,
}

pub(super) fn create_scalar(value: impl Into<String>) -> Values {
    [value.into()].into_iter().collect()
}

impl Variables {
    /// Creates the variables of a shell that inherits no environment.
    pub(super) fn new_cleared() -> Self {
        Self { cleared: true, ..Self::default() }
    }

    fn find_variable(&self, name: &str) -> Option<&Variable> {
        self.entries.get(name).filter(|variable| {
            variable.exported
                || variable.generation == self.generation
                || variable.values.is_empty()
        })
    }

    /// Returns the values of `name` if the script assigned or unset it.
    pub(super) fn get_values(&self, name: &str) -> Option<&Values> {
        let variable = self.find_variable(name)?;
        Some(
            self.alternative_index
                .and_then(|other| variable.alternatives.get(other))
                .unwrap_or(&variable.values),
        )
    }

    /// Returns the number of alternative values of `name`.
    pub(super) fn count_alternatives(&self, name: &str) -> usize {
        self.find_variable(name).map_or(0, |variable| variable.alternatives.len())
    }

    /// Returns the value of `name` if the script assigned and exported it.
    pub fn get_exported(&self, name: &str) -> Option<&str> {
        self.find_variable(name).filter(|variable| variable.exported)?;
        self.get_values(name)?.first().map(String::as_str)
    }

    /// Returns the name and value of each variable that the script assigned and exported.
    pub fn iter_exported(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.keys().filter_map(|name| Some((&**name, self.get_exported(name)?)))
    }

    /// Returns whether the value of `name` comes from the hook's environment.
    pub fn is_inherited(&self, name: &str) -> bool {
        !self.cleared && self.find_variable(name).is_none()
    }

    pub(super) fn assign_values(&mut self, name: &str, values: Values, export: bool) {
        // A login shell always exports `HOME`.
        let exported = export
            || name == "HOME"
            || self.find_variable(name).is_some_and(|variable| variable.exported);
        let (generation, origin) = (self.generation, self.journal.len());
        let name: Rc<str> = name.into();
        self.journal.push_front_mut(name.clone());
        self.entries.insert_mut(
            name,
            Variable { values, alternatives: Vec::new(), exported, generation, origin },
        );
    }

    /// Applies `change` to each possible value of `name`. An unset variable starts with no
    /// elements.
    pub(super) fn update_values(&mut self, name: &str, update: impl Fn(&mut Values)) {
        if self.find_variable(name).is_none() {
            self.assign_values(name, Values::new(), false);
        }
        self.journal.push_front_mut(name.into());
        if let Some(variable) = self.entries.get_mut(name) {
            variable.alternatives.iter_mut().chain([&mut variable.values]).for_each(update);
        }
    }

    /// Keeps the possible values of `name` that `retain_mask` selects, unless `name` was assigned
    /// after the journal position `position`.
    pub(super) fn retain_alternatives(
        &mut self,
        name: &str,
        retain_mask: &[bool],
        position: usize,
    ) {
        let Some(variable) =
            self.entries.get_mut(name).filter(|variable| variable.origin < position)
        else {
            return;
        };
        let all = [&variable.values].into_iter().chain(&variable.alternatives);
        let mut kept = all.enumerate().filter(|(index, _)| retain_mask.get(*index) != Some(&false));
        if let Some((_, first)) = kept.next() {
            let alternatives = kept.map(|(_, values)| values.clone()).collect();
            (variable.values, variable.alternatives) = (first.clone(), alternatives);
        }
    }

    /// Replaces the value of `name` with unknown text that keeps its taint markers.
    pub(super) fn widen_to_unknown(&mut self, name: &str) {
        let values = self.get_values(name).into_iter().flatten();
        let kept: BTreeSet<char> =
            values.flat_map(|value| find_taint_markers(value)).chain([UNKNOWN]).collect();
        self.assign_values(name, create_scalar(String::from_iter(kept)), false);
    }

    pub(super) fn set_exported(&mut self, name: &str, exported: bool) {
        if let Some(variable) =
            self.find_variable(name).is_some().then(|| self.entries.get_mut(name)).flatten()
        {
            variable.exported = exported;
        }
    }

    /// Restores `name` to its value in `earlier`.
    pub(super) fn revert_variable(&mut self, name: &str, earlier: &Self) {
        match earlier.entries.get(name) {
            Some(variable) => self.entries.insert_mut(name.into(), variable.clone()),
            None => drop(self.entries.remove_mut(name)),
        }
    }

    /// Returns the initial variables of a child shell.
    pub(super) fn into_child_scope(mut self) -> Self {
        self.generation += 1;
        self
    }

    /// Returns the current length of the journal.
    pub(super) fn get_journal_position(&self) -> usize {
        self.journal.len()
    }

    fn list_modified_since(&self, position: usize) -> impl Iterator<Item = Rc<str>> {
        self.journal.iter().take(self.journal.len().saturating_sub(position)).cloned()
    }

    /// Returns the variables that were set in `earlier` and now have a different value.
    pub(super) fn list_changed_from(&self, earlier: &Self) -> BTreeSet<Rc<str>> {
        let mut names: BTreeSet<_> =
            self.list_modified_since(earlier.get_journal_position()).collect();
        names.retain(|name| {
            earlier.get_values(name).is_some_and(|old| Some(old) != self.get_values(name))
        });
        names
    }

    /// Adds the values in `theirs`, which diverged from `self` at the journal position `position`,
    /// as alternative values.
    pub(super) fn join_variables(&mut self, theirs: &Self, position: usize) {
        let names: BTreeSet<_> = self
            .list_modified_since(position)
            .chain(theirs.list_modified_since(position))
            .collect();
        for name in names {
            let (Some(mine), Some(their), Some(values)) =
                (self.find_variable(&name), theirs.find_variable(&name), theirs.get_values(&name))
            else {
                continue;
            };
            // An array that was only appended to already contains every element of the shorter one.
            let only_grew = mine.origin == their.origin && values.len() < mine.values.len();
            let mut alternatives = mine.alternatives.clone();
            let further = their.alternatives.iter().filter(|_| theirs.alternative_index.is_none());
            for values in [values].into_iter().filter(|_| !only_grew).chain(further) {
                if *values != mine.values && !alternatives.contains(values) {
                    alternatives.push(values.clone());
                }
            }
            if alternatives.len() > MAX_ALTERNATIVE_VALUES {
                alternatives.truncate(MAX_ALTERNATIVE_VALUES - 1);
                alternatives.push(create_scalar(UNKNOWN));
            }
            self.has_alternatives |= !alternatives.is_empty();
            if let Some(variable) = self.entries.get_mut(&name) {
                variable.alternatives = alternatives;
            }
        }
    }
}
