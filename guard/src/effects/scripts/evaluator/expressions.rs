//! Expressions, names and attributes.

use hookspec_specs::languages::{Function, Global};

use super::{Evaluator, control_flow::ControlFlow};
use crate::effects::scripts::{
    ir::{Expression, Operator, Statement},
    language::Language,
    taint::{propagate_through_member, propagate_to_field, propagate_to_slice},
    value::{Arguments, TaintSource, Value, ValueKind},
};

/// Maximum number of `from MODULE import *` statements that are searched for a name.
const MAX_STAR_IMPORTS: usize = 8;

impl Evaluator<'_> {
    pub(super) fn evaluate_expression(&mut self, expression: &Expression) -> Value {
        self.step_count += 1;
        self.depth += 1;
        let value = self.evaluate_node(expression);
        self.depth -= 1;
        value
    }

    fn evaluate_node(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Unknown(operands) => {
                self.evaluate_items(operands);
                Value::new_unknown()
            }
            Expression::Null => ValueKind::Null.into(),
            Expression::Boolean(value) => ValueKind::Boolean(*value).into(),
            Expression::Integer(number) => ValueKind::Integer(*number).into(),
            Expression::String(text) => {
                self.step_count += text.len() / 256;
                Value::from_text(text)
            }
            Expression::Template(parts) => {
                let parts = self.evaluate_items(parts);
                parts.iter().fold(Value::from_text(""), |text, part| text.concatenate_with(part))
            }
            Expression::List(items) => Value::from_items(self.evaluate_items(items)),
            Expression::Spread(items) => self.evaluate_expression(items),
            Expression::Map(entries) => {
                let mut evaluate = |it| self.evaluate_expression(it);
                let entries: Vec<_> = entries
                    .iter()
                    .map(|(key, value)| (evaluate(key).to_text(), evaluate(value)))
                    .collect();
                Value::from_entries(entries)
            }
            Expression::Name(name) => self.resolve_name(name),
            Expression::Symbol(name) => self.resolve_symbol(name),
            Expression::Member(object, member) => {
                let object = self.evaluate_expression(object);
                self.get_attribute(&object, member)
            }
            Expression::Index(object, key) => {
                let (object, key) =
                    (self.evaluate_expression(object), self.evaluate_expression(key));
                self.get_item(&object, &key)
            }
            Expression::Slice { object, start, end } => {
                let [object, start, end] =
                    [object, start, end].map(|it| self.evaluate_expression(it));
                get_slice(&object, &start, &end)
            }
            Expression::Call { callee, arguments } => self.evaluate_call(callee, arguments),
            Expression::Builtin(function, argument) => {
                let argument = self.evaluate_expression(argument);
                self.call_library_function(*function, &Arguments::from_values([argument]))
            }
            Expression::Not(operand) => match self.evaluate_expression(operand) {
                operand if matches!(operand.kind, ValueKind::Existence) => operand,
                operand => operand.to_boolean().map(|value| !value).into(),
            },
            Expression::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                self.evaluate_logical(*operator == Operator::Or, left, right)
            }
            Expression::Binary(operator, left, right) => {
                let (left, right) =
                    (self.evaluate_expression(left), self.evaluate_expression(right));
                self.step_count += left.as_items().len() / 4 + right.as_items().len() / 4;
                apply_operator(*operator, &left, &right)
            }
            Expression::Conditional { test, consequent, alternate } => {
                self.evaluate_conditional(test, consequent, alternate)
            }
            Expression::Assign { target, value, is_declaration } => {
                let value = self.evaluate_expression(value);
                self.bind_pattern(target, value.clone(), *is_declaration);
                value
            }
            Expression::Function(definition) => {
                ValueKind::Function(definition.clone(), self.scopes.current).into()
            }
            Expression::Comprehension { body, is_map } => {
                self.evaluate_comprehension(body, *is_map)
            }
        }
    }

    /// Evaluates `expressions` in order, flattening spreads.
    pub(super) fn evaluate_items<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> Vec<Value> {
        let mut items = Vec::new();
        for expression in expressions {
            let value = self.evaluate_expression(expression);
            match (expression, &value.kind) {
                (Expression::Spread(_), ValueKind::List(spread)) if self.is_within_limits() => {
                    self.step_count += spread.len() / 4;
                    items.extend(spread.iter().cloned());
                }
                (Expression::Spread(_), ValueKind::List(_)) => items.push(value.widen_to_unknown()),
                _ => items.push(value),
            }
        }
        items
    }

    /// Evaluates `left or right` if `short_circuit_value` is true, and otherwise `left and right`.
    fn evaluate_logical(
        &mut self,
        short_circuit_value: bool,
        left: &Expression,
        right: &Expression,
    ) -> Value {
        let left = self.evaluate_expression(left);
        match left.to_boolean() {
            Some(value) if value == short_circuit_value => return left,
            Some(_) => return self.evaluate_expression(right),
            None => {}
        }
        let mut result = Value::new_unknown();
        let evaluate_right = |this: &mut Self| {
            result = this.evaluate_expression(right);
            ControlFlow::Next
        };
        self.evaluate_branches(&left, evaluate_right, |_| ControlFlow::Next);
        match (result.to_boolean(), &left.kind) {
            // `secret or "default"` is the secret, and `secret and "set"` is not.
            _ if short_circuit_value && (left.is_tainted() || left.as_symbol().is_some()) => left,
            (Some(value), ValueKind::Existence) if value != short_circuit_value => left,
            (_, ValueKind::Existence) => result,
            (Some(false), _) if !short_circuit_value => result,
            _ => result.widen_to_unknown(),
        }
    }

    fn evaluate_conditional(
        &mut self,
        test: &Expression,
        consequent: &Expression,
        alternate: &Expression,
    ) -> Value {
        let test = self.evaluate_expression(test);
        let (mut first, mut second) = (None, None);
        let evaluate_into = |this: &mut Self, expression, result: &mut Option<Value>| {
            *result = Some(this.evaluate_expression(expression));
            ControlFlow::Next
        };
        self.evaluate_branches(
            &test,
            |this| evaluate_into(this, consequent, &mut first),
            |this| evaluate_into(this, alternate, &mut second),
        );
        match (first, second) {
            // A secret that is set selects the consequent.
            (Some(first), Some(_)) if test.is_tainted() => first.widen_to_unknown(),
            (Some(first), Some(second)) => first.join_with(second),
            (first, second) => first.or(second).unwrap_or_default(),
        }
    }

    fn evaluate_comprehension(&mut self, body: &[Statement], is_map: bool) -> Value {
        let outer_items = std::mem::take(&mut self.yielded_items);
        let outer_scope = self.scopes.enter_scope(self.scopes.current);
        self.evaluate_block(body);
        self.scopes.current = outer_scope;
        let items = Value::from_items(std::mem::replace(&mut self.yielded_items, outer_items));
        match items.as_items() {
            _ if is_map => items.widen_to_unknown().with_kind(ValueKind::Table),
            [item] if item.as_literal().is_none() && item.is_tainted() => {
                items.widen_to_unknown().with_kind(ValueKind::Lines)
            }
            _ => items,
        }
    }

    fn resolve_name(&self, name: &str) -> Value {
        if let Some(value) = self.scopes.get_variable(name) {
            return value.clone();
        }
        let mut imported =
            self.star_imports.iter().take(MAX_STAR_IMPORTS).map(|it| format!("{it}.{name}"));
        let qualified = imported.find(|it| self.language.find_function(it).is_some());
        self.resolve_symbol(qualified.as_deref().unwrap_or(name))
    }

    /// Returns the predefined variable with the qualified `name`, or else a symbol.
    fn resolve_symbol(&self, name: &str) -> Value {
        let Some(global) = self.language.get_spec().globals.get(name) else {
            return Value::from_symbol(name);
        };
        let script = self.options.path.as_deref();
        let list_arguments = |leading_count| {
            let leading =
                std::iter::repeat_n(Value::from_text(script.unwrap_or("-")), leading_count);
            Value::from_items(leading.chain(self.options.arguments.iter().cloned()))
        };
        match global {
            Global::Environment => {
                Value::from_symbol(name).with_sources([TaintSource::Variable(None)])
            }
            Global::Stdin => Value::new_unknown().with_sources([TaintSource::Stdin]),
            Global::Arguments => list_arguments(0),
            Global::ArgumentsAfterScript => list_arguments(1),
            Global::ArgumentsAfterInterpreter => list_arguments(1 + usize::from(script.is_some())),
            Global::ScriptPath => script.map_or_default(Value::from_text),
            Global::ScriptDirectory => {
                script.map_or_default(|it| self.get_parent_path(&Value::from_text(it)))
            }
            Global::MainModuleName => Value::from_text("__main__"),
        }
    }

    pub(super) fn find_global(&self, value: &Value) -> Option<Global> {
        self.language.get_spec().globals.get(value.as_symbol()?)
    }

    /// Whether `expression` is a call that terminates the script.
    pub(super) fn is_exit_call(&self, expression: &Expression) -> bool {
        let Expression::Call { callee, .. } = expression else { return false };
        let name = match &**callee {
            Expression::Name(name) => self.resolve_name(name),
            Expression::Member(object, member) if let Expression::Name(object) = &**object => {
                self.get_attribute(&self.resolve_name(object), member)
            }
            _ => return false,
        };
        name.as_symbol().and_then(|name| self.language.find_function(name)) == Some(Function::Exit)
    }

    pub(super) fn get_attribute(&self, object: &Value, member: &str) -> Value {
        match (&object.kind, member) {
            _ if self.find_global(object) == Some(Global::Environment) => {
                self.get_environment_variable(member)
            }
            (ValueKind::Symbol(_), "default") if self.language == Language::Javascript => {
                object.clone()
            }
            (ValueKind::Symbol(name), _) => self.resolve_symbol(&format!("{name}.{member}")),
            (ValueKind::Path(_), "parent") => self.get_parent_path(object),
            (ValueKind::Path(_), "name" | "stem" | "suffix") => {
                let Some(path) = object.as_literal() else { return Value::new_unknown() };
                let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                let (stem, suffix) =
                    name.split_at(name.rfind('.').filter(|it| *it > 0).unwrap_or(name.len()));
                Value::from_text(match member {
                    "stem" => stem,
                    "suffix" => suffix,
                    _ => name,
                })
            }
            (ValueKind::List(_) | ValueKind::String(_), "length") => object.get_length(),
            (ValueKind::Map(entries), _) => find_entry(entries, member),
            _ => propagate_through_member(object, member, &Arguments::default())
                .unwrap_or_else(|| propagate_to_field(object, member)),
        }
    }

    pub(super) fn get_item(&self, object: &Value, key: &Value) -> Value {
        match &object.kind {
            ValueKind::Symbol(_) => self.get_attribute(object, &key.to_text()),
            ValueKind::List(items) => {
                let index = key
                    .as_integer()
                    .map(|index| if index < 0 { index + items.len() as i64 } else { index });
                index
                    .and_then(|index| items.get(usize::try_from(index).ok()?))
                    .cloned()
                    .unwrap_or_default()
            }
            ValueKind::Map(entries) => {
                key.as_literal().map_or_default(|key| find_entry(entries, key))
            }
            _ => propagate_to_field(object, &key.to_text()),
        }
    }
}

pub(super) fn find_entry(entries: &[(String, Value)], key: &str) -> Value {
    entries.iter().find(|(name, _)| name == key).map_or_default(|(_, value)| value.clone())
}

/// Returns the range `start..end` of a list or string. A null bound is open.
pub(super) fn get_slice(object: &Value, start: &Value, end: &Value) -> Value {
    let ValueKind::List(items) = &object.kind else {
        return propagate_to_slice(object, start, end);
    };
    let to_index = |bound: &Value, open| match bound.kind {
        ValueKind::Null => Some(open),
        ValueKind::Integer(index) => usize::try_from(index).ok(),
        _ => None,
    };
    match (to_index(start, 0), to_index(end, usize::MAX)) {
        (Some(start), Some(end)) => Value::from_items(items.iter().take(end).skip(start).cloned()),
        _ => object.clone().widen_to_unknown(),
    }
}

fn apply_operator(operator: Operator, left: &Value, right: &Value) -> Value {
    let integers = left.as_integer().zip(right.as_integer());
    match (operator, &left.kind) {
        (Operator::Equal, _) => left.is_equal_to(right).into(),
        (Operator::In, _) => right.contains_item(left).into(),
        (Operator::Less, _) => integers.map(|(left, right)| left < right).into(),
        (Operator::Greater, _) => integers.map(|(left, right)| left > right).into(),
        (Operator::Add, ValueKind::Integer(_)) => integers
            .and_then(|(left, right)| left.checked_add(right))
            .map_or_default(|it| ValueKind::Integer(it).into()),
        (Operator::Add, ValueKind::List(items)) => {
            Value::from_items(items.iter().chain(right.as_items()).cloned())
        }
        (Operator::Add, _) => left.concatenate_with(right),
        (Operator::Divide, _) if integers.is_none() => left.resolve_child(right).into_path(),
        (Operator::Modulo, ValueKind::String(_)) => left.format_with("%s", right.as_items()),
        _ => Value::new_unknown(),
    }
}
