//! A script's variables, with lexical scopes and constant-time snapshots.

use std::{collections::HashSet, rc::Rc};

use rpds::RedBlackTreeMap;

use super::value::{Value, ValueKind};

/// A scope's index and a variable name.
type VariableKey = (usize, Rc<str>);

pub(super) struct Scopes {
    values: RedBlackTreeMap<VariableKey, Value>,
    /// The index of each scope's enclosing scope. The global scope, 0, is its own parent.
    parents: Vec<usize>,
    /// The index of the scope in which code is being evaluated.
    pub current: usize,
    /// Every assignment so far, in order.
    assignments: Vec<VariableKey>,
}

/// The variables at one point of the evaluation.
#[derive(Clone)]
pub(super) struct Snapshot {
    values: RedBlackTreeMap<VariableKey, Value>,
    assignment_count: usize,
}

impl Scopes {
    pub fn new() -> Self {
        Self {
            values: RedBlackTreeMap::new(),
            parents: vec![0],
            current: 0,
            assignments: Vec::new(),
        }
    }

    /// Creates a scope inside `parent` and makes it current. Returns the previous current scope.
    pub fn enter_scope(&mut self, parent: usize) -> usize {
        self.parents.push(parent);
        std::mem::replace(&mut self.current, self.parents.len() - 1)
    }

    fn find_key(&self, name: &str) -> Option<VariableKey> {
        let mut key = (self.current, name.into());
        while !self.values.contains_key(&key) {
            key.0 = (key.0 != 0).then(|| self.parents[key.0])?;
        }
        Some(key)
    }

    pub fn get_variable(&self, name: &str) -> Option<&Value> {
        self.values.get(&self.find_key(name)?)
    }

    /// Binds `name` in the current scope.
    pub fn declare_variable(&mut self, name: &str, value: Value) {
        self.store_value((self.current, name.into()), value);
    }

    /// Assigns to the innermost variable called `name`, or else to a new global one.
    pub fn assign_variable(&mut self, name: &str, value: Value) {
        self.store_value(self.find_key(name).unwrap_or_else(|| (0, name.into())), value);
    }

    fn store_value(&mut self, key: VariableKey, value: Value) {
        self.assignments.push(key.clone());
        self.values.insert_mut(key, value);
    }

    pub fn count_assignments(&self) -> usize {
        self.assignments.len()
    }

    /// Widens the strings, paths and lists that were assigned after the first `assignment_count` assignments.
    pub fn widen_assigned_since(&mut self, assignment_count: usize) {
        for key in &self.assignments[assignment_count..] {
            if let Some(value) = self.values.get_mut(key)
                && matches!(
                    value.kind,
                    ValueKind::String(_) | ValueKind::Path(_) | ValueKind::List(_)
                )
            {
                *value = std::mem::take(value).widen_to_unknown();
            }
        }
    }

    pub fn take_snapshot(&self) -> Snapshot {
        Snapshot { values: self.values.clone(), assignment_count: self.assignments.len() }
    }

    pub fn restore_snapshot(&mut self, snapshot: Snapshot) {
        self.values = snapshot.values;
    }

    /// Joins two branches that both started at `start`. The first ended at `first`, and the second ends now.
    pub fn join_branches(&mut self, start: &Snapshot, first: &Snapshot) {
        let (in_first, in_second) = self.assignments[start.assignment_count..]
            .split_at(first.assignment_count - start.assignment_count);
        let [in_first, in_second] = [in_first, in_second].map(HashSet::<&VariableKey>::from_iter);
        for &key in in_first.union(&in_second) {
            let joined = match (first.values.get(key).cloned(), self.values.get(key).cloned()) {
                (Some(first), Some(second)) if !in_second.contains(key) => {
                    first.join_with_previous(&second)
                }
                (Some(first), Some(second)) if !in_first.contains(key) => {
                    second.join_with_previous(&first)
                }
                (Some(first), Some(second)) => first.join_with(second),
                (Some(first), None) => first,
                (None, _) => continue,
            };
            self.values.insert_mut(key.clone(), joined);
        }
    }
}
