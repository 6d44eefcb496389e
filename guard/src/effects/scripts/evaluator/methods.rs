//! Method calls.

use hookspec_specs::languages::{Function, Global, PATH_METHODS, VALUE_METHODS, ValueMethod};

use super::{
    Evaluator,
    control_flow::ControlFlow,
    expressions::{find_entry, get_slice},
};
use crate::effects::scripts::{
    taint::{propagate_through_member, propagate_to_field},
    value::{Arguments, Value, ValueKind},
};

impl Evaluator<'_> {
    /// Calls `method` on `object`, which is the value of `variable` if that is given.
    pub(super) fn call_method(
        &mut self,
        object: &Value,
        variable: Option<&str>,
        method: &str,
        arguments: &Arguments,
    ) -> Value {
        match &object.kind {
            ValueKind::Symbol(name) => {
                if let Some(function) = self.language.find_function(&format!("{name}.{method}")) {
                    return self.call_library_function(function, arguments);
                }
                if let Some(result) = self.call_library_object(name, variable, method, arguments) {
                    return result;
                }
            }
            ValueKind::Map(entries)
                if let function @ Value { kind: ValueKind::Function(..), .. } =
                    find_entry(entries, method) =>
            {
                return self.call_definition(&function, Some(object), arguments);
            }
            // `replace` with two arguments is the string method.
            ValueKind::Path(_)
                if let Some(function) = PATH_METHODS.get(method)
                    && (function != Function::Move || arguments.positional.len() == 1) =>
            {
                let mut arguments = arguments.clone();
                arguments.positional.insert(0, object.clone());
                return self.call_library_function(function, &arguments);
            }
            _ => {}
        }
        let result = VALUE_METHODS
            .get(method)
            .and_then(|it| self.call_value_method(it, object, variable, arguments));
        result.or_else(|| propagate_through_member(object, method, arguments)).unwrap_or_else(
            || {
                if matches!(object.kind, ValueKind::Path(_)) {
                    self.record_read(object);
                }
                self.call_database_method(object, method, arguments);
                self.call_unknown_function(arguments);
                object
                    .as_symbol()
                    .map_or_default(|name| Value::from_symbol(&format!("{name}.{method}()")))
            },
        )
    }

    /// Calls a method of the library object `name`. Returns `None` if the method is not modeled.
    fn call_library_object(
        &mut self,
        name: &str,
        variable: Option<&str>,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match method {
            _ if let Some(service) = name.strip_prefix(super::library::AWS_CLIENT_PREFIX) => {
                let words = ["aws", service, &method.replace('_', "-")].map(Value::from_text);
                let command = Value::from_items(words.into_iter().chain([Value::new_unknown()]));
                return Some(
                    self.start_process(Function::Capture, &Arguments::from_values([command])),
                );
            }
            "read" if name.ends_with("ConfigParser()") => {
                let parsed = self.read_file(&arguments.get_argument(0)).with_kind(ValueKind::Table);
                self.scopes.assign_variable(variable?, parsed);
            }
            _ if !name.starts_with("argparse.") => return None,
            "add_argument" => self.argument_parser.add_argument(arguments),
            "add_subparsers" => {
                self.argument_parser.add_subcommands(arguments);
                return None;
            }
            "parse_args"
                if arguments.positional.iter().all(|it| matches!(it.kind, ValueKind::Null)) =>
            {
                return Some(self.argument_parser.parse_arguments(&self.options.arguments));
            }
            _ => return None,
        }
        Some(Value::new_unknown())
    }

    /// Calls a method of a string, list, map, file or promise. Returns `None` if it does not apply to `object`.
    fn call_value_method(
        &mut self,
        method: ValueMethod,
        object: &Value,
        variable: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let first = arguments.get_argument(0);
        let is_string = matches!(object.kind, ValueKind::String(_) | ValueKind::Path(_));
        self.step_count += object.as_items().len() / 4;
        Some(match (method, &object.kind) {
            (ValueMethod::StartsWith | ValueMethod::EndsWith, _) => {
                let text = object.as_literal()?;
                let affixes =
                    first.as_items().iter().map(Value::as_literal).collect::<Option<Vec<_>>>()?;
                let matches = |it: &&str| {
                    if method == ValueMethod::StartsWith {
                        text.starts_with(it)
                    } else {
                        text.ends_with(it)
                    }
                };
                Some(affixes.iter().any(matches)).into()
            }
            (ValueMethod::Contains, _) => object.contains_item(&first).into(),
            (ValueMethod::Trim, _) if is_string && !matches!(first.kind, ValueKind::String(_)) => {
                object.with_text(object.to_text().trim())
            }
            (ValueMethod::Lowercase, _) => Value::from_text(object.as_literal()?.to_lowercase()),
            (ValueMethod::Format, ValueKind::String(_)) => object
                .format_with("{}", &arguments.positional)
                .with_taint(&arguments.merge_taint().taint),
            (ValueMethod::Split, ValueKind::String(text))
                if arguments.positional.is_empty() || first.as_literal() == Some(" ") =>
            {
                Value::from_items(text.split_whitespace().map(Value::from_text))
                    .with_taint(&object.taint)
            }
            (ValueMethod::Split, _) if arguments.positional.len() == 1 && !object.is_tainted() => {
                let separator = first.as_literal().filter(|it| !it.is_empty())?;
                Value::from_items(object.as_literal()?.split(separator).map(Value::from_text))
            }
            (ValueMethod::Join, ValueKind::String(_)) => join_items(&first, object),
            (ValueMethod::Join, ValueKind::List(_)) => join_items(object, &first),
            (ValueMethod::Replace, _) => {
                replace_substring(object, &first, &arguments.get_argument(1))?
            }
            (ValueMethod::Slice, _) => {
                let get_bound = |index| {
                    arguments.positional.get(index).cloned().unwrap_or(ValueKind::Null.into())
                };
                get_slice(object, &get_bound(0), &get_bound(1))
            }
            (ValueMethod::Get, _) if self.find_global(object) == Some(Global::Environment) => {
                self.get_environment_variable(&first.to_text())
            }
            (ValueMethod::Get, ValueKind::Map(_)) => self.get_item(object, &first),
            (ValueMethod::Get, kind)
                if object.is_tainted() || matches!(kind, ValueKind::Entry(_)) =>
            {
                // `ConfigParser.get` takes the section first.
                let by_last = propagate_to_field(object, &arguments.positional.last()?.to_text());
                if by_last.is_tainted() {
                    by_last
                } else {
                    propagate_to_field(object, &first.to_text())
                }
            }
            (ValueMethod::Entries, ValueKind::Map(entries)) if !entries.is_empty() => {
                Value::from_items(
                    entries.iter().map(|(key, value)| {
                        Value::from_items([Value::from_text(key), value.clone()])
                    }),
                )
            }
            (ValueMethod::Append, ValueKind::List(_) | ValueKind::Lines) => {
                let appended = match &object.kind {
                    ValueKind::List(items) if self.is_within_limits() => {
                        Value::from_items(items.iter().chain(&arguments.positional).cloned())
                    }
                    _ => arguments
                        .merge_taint()
                        .with_taint(&object.taint)
                        .with_kind(ValueKind::Lines),
                };
                self.scopes.assign_variable(variable?, appended);
                Value::new_unknown()
            }
            (ValueMethod::Mutate, ValueKind::List(_) | ValueKind::Map(_)) => {
                let kind = if self.is_map(object) { ValueKind::Table } else { ValueKind::Lines };
                self.scopes
                    .assign_variable(variable?, object.clone().widen_to_unknown().with_kind(kind));
                return None;
            }
            (ValueMethod::Map | ValueMethod::Filter, _) => {
                self.map_items(object, &first, method == ValueMethod::Filter)?
            }
            (ValueMethod::Then, _) => {
                self.call_callbacks(arguments, &Arguments::from_values([object.clone()]))?
            }
            (ValueMethod::Write, ValueKind::File(path)) => {
                self.append_content(path, &first);
                Value::new_unknown()
            }
            (ValueMethod::Pipe, _) if first.as_symbol() == Some("process.stdout") => {
                self.print_value(object);
                Value::new_unknown()
            }
            _ => return None,
        })
    }

    /// Calls `callback` with each item of `list`. Returns the results, or if `is_filter` the accepted items.
    fn map_items(&mut self, list: &Value, callback: &Value, is_filter: bool) -> Option<Value> {
        let is_library_function =
            callback.as_symbol().and_then(|name| self.language.find_function(name)).is_some();
        if !is_library_function && !matches!(callback.kind, ValueKind::Function(..)) {
            return None;
        }
        let mut results = Vec::new();
        self.evaluate_loop(list, |this, item| {
            let result = this.call_value(callback, &Arguments::from_values([item.clone()]));
            results.extend(match result.to_boolean() {
                _ if !is_filter => Some(result),
                Some(is_accepted) => is_accepted.then_some(item),
                None if matches!(result.kind, ValueKind::Existence) => Some(item),
                None => Some(item.widen_to_unknown()),
            });
            ControlFlow::Next
        });
        let results = Value::from_items(results);
        let is_known = matches!(list.kind, ValueKind::List(_));
        Some(if is_known {
            results
        } else {
            results.widen_to_unknown().with_kind(ValueKind::Lines)
        })
    }
}

fn join_items(list: &Value, separator: &Value) -> Value {
    let Some((first, rest)) = list.as_exact_items().and_then(<[_]>::split_first) else {
        return list.clone().widen_to_unknown();
    };
    let first = Value::from_text("").concatenate_with(first);
    rest.iter().fold(first, |text, item| text.concatenate_with(separator).concatenate_with(item))
}

/// Returns `text` with `old` replaced by `new`, if the result is known or remains tainted.
fn replace_substring(text: &Value, old: &Value, new: &Value) -> Option<Value> {
    let old = old.as_literal().filter(|old| !old.is_empty())?;
    if text.is_tainted() {
        let removes_punctuation = old.chars().all(|c| c.is_whitespace() || "'\"".contains(c));
        return removes_punctuation.then(|| text.clone().widen_to_unknown());
    }
    // Languages differ in how many occurrences they replace.
    let text = text.as_literal().filter(|text| text.matches(old).nth(1).is_none())?;
    Some(Value::from_text("").with_text(&text.replace(old, &new.to_text())).with_taint(&new.taint))
}
