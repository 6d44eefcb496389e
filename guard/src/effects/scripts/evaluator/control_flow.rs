//! Statements, branches and loops.
//!
//! A loop over a known list is unrolled. An unknown condition inside a loop selects an unknown subset of the items,
//! so it widens the variables of that iteration.

use hookspec_specs::languages::Global;

use super::{ENVIRONMENT_PREFIX, Evaluator, Iteration};
use crate::effects::scripts::{
    ir::{Expression, Pattern, Statement},
    taint::propagate_to_field,
    value::{Value, ValueKind},
};

/// How evaluation continues after a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ControlFlow {
    Next,
    Continue,
    Break,
    Return,
    /// An exception or `exit`.
    Throw,
}

impl Evaluator<'_> {
    pub(super) fn evaluate_block(&mut self, block: &[Statement]) -> ControlFlow {
        self.depth += 1;
        let mut flows = block.iter().map(|statement| self.evaluate_statement(statement));
        let flow = flows.find(|flow| *flow != ControlFlow::Next);
        self.depth -= 1;
        flow.unwrap_or(ControlFlow::Next)
    }

    fn evaluate_statement(&mut self, statement: &Statement) -> ControlFlow {
        self.step_count += 1;
        match statement {
            Statement::Expression(expression) => {
                self.last_value = self.evaluate_expression(expression);
                if self.is_exit_call(expression) {
                    return ControlFlow::Throw;
                }
            }
            Statement::If { test, consequent, alternate } => {
                let test = self.evaluate_expression(test);
                return self.evaluate_branches(
                    &test,
                    |this| this.evaluate_block(consequent),
                    |this| this.evaluate_block(alternate),
                );
            }
            Statement::For { target, iterable, body } => {
                let iterable = self.evaluate_expression(iterable);
                return self.evaluate_loop(&iterable, |this, item| {
                    this.bind_pattern(target, item, true);
                    this.evaluate_block(body)
                });
            }
            Statement::Try { body, handlers, finalizer } => {
                return self.evaluate_try(body, handlers, finalizer);
            }
            Statement::Return(expression) => {
                let value = self.evaluate_expression(expression);
                self.return_value = Some(match self.return_value.take() {
                    Some(earlier) => earlier.join_with(value),
                    None => value,
                });
                return ControlFlow::Return;
            }
            Statement::Throw(expression) => {
                self.evaluate_expression(expression);
                return ControlFlow::Throw;
            }
            Statement::Break => return ControlFlow::Break,
            Statement::Continue => return ControlFlow::Continue,
            Statement::ImportAll(module) => self.star_imports.push(module.clone()),
            Statement::Yield(expression) => {
                let item = self.evaluate_expression(expression);
                self.yielded_items.push(item);
            }
        }
        ControlFlow::Next
    }

    /// Evaluates the branch that `test` selects. If that is unknown, evaluates both and joins their variables.
    pub(super) fn evaluate_branches(
        &mut self,
        test: &Value,
        consequent: impl FnOnce(&mut Self) -> ControlFlow,
        alternate: impl FnOnce(&mut Self) -> ControlFlow,
    ) -> ControlFlow {
        match test.to_boolean() {
            Some(true) => return consequent(self),
            Some(false) => return alternate(self),
            None if matches!(test.kind, ValueKind::Existence) => {}
            None => self.widen_iteration(),
        }
        let effect_count = self.effects.len();
        let flow = self.evaluate_both(consequent, alternate);
        if self.options.reports_only_certain_effects && !matches!(test.kind, ValueKind::Existence) {
            self.effects.truncate(effect_count);
        }
        flow
    }

    fn evaluate_both(
        &mut self,
        first: impl FnOnce(&mut Self) -> ControlFlow,
        second: impl FnOnce(&mut Self) -> ControlFlow,
    ) -> ControlFlow {
        let start = self.scopes.take_snapshot();
        let first_flow = first(self);
        let after_first = self.scopes.take_snapshot();
        self.scopes.restore_snapshot(start.clone());
        let second_flow = second(self);
        // The variables of a branch that leaves the function are not used afterwards.
        match (first_flow >= ControlFlow::Return, second_flow >= ControlFlow::Return) {
            (true, false) => {}
            (false, true) => self.scopes.restore_snapshot(after_first),
            _ => self.scopes.join_branches(&start, &after_first),
        }
        first_flow.min(second_flow)
    }

    fn widen_iteration(&mut self) {
        if let Some(iteration) = &mut self.iteration {
            self.scopes.widen_assigned_since(iteration.assignment_count);
            iteration.assignment_count = self.scopes.count_assignments();
        }
    }

    fn evaluate_try(
        &mut self,
        body: &[Statement],
        handlers: &[Vec<Statement>],
        finalizer: &[Statement],
    ) -> ControlFlow {
        let mut flow = self.evaluate_block(body);
        for handler in handlers {
            let (start, effect_count) = (self.scopes.take_snapshot(), self.effects.len());
            if let Some(iteration) = &self.iteration {
                self.scopes.widen_assigned_since(iteration.assignment_count);
            }
            self.evaluate_block(handler);
            // Evaluation continues from the body, which usually succeeds.
            self.scopes.restore_snapshot(start);
            if self.options.reports_only_certain_effects {
                self.effects.truncate(effect_count);
            }
            if flow == ControlFlow::Throw {
                flow = ControlFlow::Next;
            }
        }
        flow.max(self.evaluate_block(finalizer))
    }

    /// Calls `body` with each item of `iterable`. If the items are unknown, calls it once with an unknown item.
    pub(super) fn evaluate_loop(
        &mut self,
        iterable: &Value,
        mut body: impl FnMut(&mut Self, Value) -> ControlFlow,
    ) -> ControlFlow {
        let items = match &iterable.kind {
            ValueKind::List(items) => items.to_vec(),
            ValueKind::Map(entries) => {
                entries.iter().map(|(key, _)| Value::from_text(key)).collect()
            }
            _ => Vec::new(),
        };
        let outer = self.iteration.take();
        let mut run_iteration = |this: &mut Self, item, is_unbounded| {
            this.iteration =
                Some(Iteration { assignment_count: this.scopes.count_assignments(), is_unbounded });
            body(this, item)
        };
        let (mut flow, mut is_complete) = (ControlFlow::Next, !items.is_empty());
        for item in items {
            is_complete = self.is_within_limits();
            if !is_complete {
                break;
            }
            flow = run_iteration(self, item, false);
            if flow >= ControlFlow::Break {
                break;
            }
        }
        // An empty list may have been filled through an alias, or be the listing of files that the script creates.
        if !is_complete {
            let item = if self.is_map(iterable) {
                Value::new_unknown()
            } else {
                iterable.clone().widen_to_unknown()
            };
            let is_unbounded = !matches!(iterable.kind, ValueKind::List(_));
            let run_once = |this: &mut Self| run_iteration(this, item, is_unbounded);
            flow = self.evaluate_both(run_once, |_| ControlFlow::Next);
        }
        self.iteration = outer;
        if flow >= ControlFlow::Return { flow } else { ControlFlow::Next }
    }

    /// Whether iterating over `value` yields keys.
    pub(super) fn is_map(&self, value: &Value) -> bool {
        matches!(value.kind, ValueKind::Table | ValueKind::Map(_))
            || self.find_global(value) == Some(Global::Environment)
    }

    pub(super) fn bind_pattern(&mut self, pattern: &Pattern, value: Value, is_declaration: bool) {
        match pattern {
            Pattern::Ignore => {}
            Pattern::Name(name) if is_declaration => self.scopes.declare_variable(name, value),
            Pattern::Name(name) => self.scopes.assign_variable(name, value),
            Pattern::Rest(pattern) => self.bind_pattern(pattern, value, is_declaration),
            Pattern::List(patterns) => {
                for (index, pattern) in patterns.iter().enumerate() {
                    let item = match (&value.kind, pattern) {
                        (ValueKind::List(items), Pattern::Rest(_)) => {
                            Value::from_items(items.iter().skip(index).cloned())
                        }
                        (ValueKind::List(items), _) => {
                            items.get(index).cloned().unwrap_or_default()
                        }
                        // In `name, value = line.split("=")`, the last name receives the secret.
                        _ if index > 0 && index + 1 == patterns.len() => {
                            value.clone().widen_to_unknown()
                        }
                        _ if index == 0 && patterns.len() == 1 => propagate_to_field(&value, "0"),
                        _ => Value::new_unknown(),
                    };
                    self.bind_pattern(pattern, item, is_declaration);
                }
            }
            Pattern::Members(members) => {
                for (member, pattern) in members {
                    let item = self.get_attribute(&value, member);
                    self.bind_pattern(pattern, item, is_declaration);
                }
            }
            Pattern::EnvironmentVariable(name) => {
                let name = self.evaluate_expression(name).to_text();
                self.scopes.assign_variable(&format!("{ENVIRONMENT_PREFIX}{name}"), value);
            }
            Pattern::Entry { variable, key } => self.assign_entry(variable, key, value),
        }
    }

    fn assign_entry(&mut self, variable: &str, key: &Expression, value: Value) {
        let key = self.evaluate_expression(key);
        let container = self.scopes.get_variable(variable).cloned().unwrap_or_default();
        let updated = match (&container.kind, key.as_literal()) {
            (ValueKind::Map(entries), Some(key)) if self.is_within_limits() => {
                self.step_count += entries.len() / 4;
                let others = entries.iter().filter(|(name, _)| name != key).cloned();
                Value::from_entries(others.chain([(key.into(), value)]))
            }
            (ValueKind::List(_), _) => {
                container.widen_to_unknown().with_taint(&value.taint).with_kind(ValueKind::Lines)
            }
            (kind, _) if value.is_tainted() || matches!(kind, ValueKind::Map(_)) => {
                container.widen_to_unknown().with_taint(&value.taint).with_kind(ValueKind::Table)
            }
            _ => return,
        };
        self.scopes.assign_variable(variable, updated);
    }
}
