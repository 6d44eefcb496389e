//! Evaluates assignments, arithmetic and the builtins that declare variables.

use super::{
    builtins::{get_operands, has_flag},
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime},
    variables::{Values, create_scalar},
};
use crate::{
    model::symbolic_string::{UNKNOWN, has_unknown},
    shell::{
        arithmetic::{self, VariableResolver},
        syntax::{Assignment, AssignmentValue, Parameter, Subscript, Word, WordPart},
    },
};

/// Returns the name of the internal variable that stores the keys of the associative array `name`,
/// in the order of its values.
pub(super) fn format_keys_variable(name: &str) -> String {
    format!("{name}[]")
}

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn apply_assignment(
        &mut self,
        Assignment { name, append, value }: &Assignment,
        export: bool,
    ) {
        match value {
            AssignmentValue::Scalar(word) => self.assign_text(name, word, *append),
            AssignmentValue::Element(index, word) => self.assign_element(name, index, word),
            AssignmentValue::Array(elements) => {
                let plain = elements.iter().filter(|(index, _)| index.is_none());
                let values: Values = plain.flat_map(|(_, word)| self.expand_fields(word)).collect();
                values.iter().for_each(|value| self.trace_text(value));
                if *append {
                    self.state
                        .variables
                        .update_values(name, |old| old.extend(values.iter().cloned()));
                } else {
                    self.state.variables.assign_values(name, values, false);
                }
                for (index, word) in elements {
                    index.iter().for_each(|index| self.assign_element(name, index, word));
                }
            }
        }
        if export || self.state.options.export_all {
            self.state.variables.set_exported(name, true);
        }
    }

    fn assign_text(&mut self, name: &str, word: &[WordPart], append: bool) {
        let is_set = self.state.variables.get_values(name).is_some_and(|values| values.len() == 1);
        // Appending in place keeps a long sequence of `text="$text more"` linear.
        let (append, word) = match word {
            [WordPart::Parameter(first, _), rest @ ..]
                if is_set && !append && is_plain_reference(first, name) =>
            {
                (true, rest)
            }
            _ => (append, word),
        };
        let text = self.expand_text(word);
        self.trace_text(&text);
        if append && is_set {
            return self.state.variables.update_values(name, |values| match values.get_mut(0) {
                Some(old) => old.push_str(&text),
                None => values.push_back_mut(text.clone()),
            });
        }
        let old = if append { self.lookup_scalar(name).unwrap_or_default() } else { String::new() };
        self.state.variables.assign_values(name, create_scalar(old + &text), false);
    }

    fn assign_element(&mut self, name: &str, index: &Word, word: &Word) {
        let (key, value) = (self.expand_text(index), self.expand_text(word));
        self.trace_text(&value);
        let keys = format_keys_variable(name);
        let is_keyed = self.state.variables.get_values(&keys).is_some();
        let position = match self.state.variables.get_values(&keys) {
            Some(known) => {
                let position = known.iter().position(|known| *known == key && !has_unknown(known));
                if position.is_none() {
                    self.state
                        .variables
                        .update_values(&keys, |keys| keys.push_back_mut(key.clone()));
                }
                position
            }
            None => {
                arithmetic::evaluate_expression(&key, self).and_then(|index| index.try_into().ok())
            }
        };
        self.state.variables.update_values(name, |values| {
            if !position.is_some_and(|position| values.set_mut(position, value.clone())) {
                let has_gap = !is_keyed && position != Some(values.len());
                values.push_back_mut(value.clone());
                values.extend(has_gap.then(|| UNKNOWN.into()));
            }
        });
    }

    /// Writes `text` to the transcript if `set -x` is enabled.
    pub(super) fn trace_text(&mut self, text: &str) {
        if self.state.options.trace {
            self.runtime.write_transcript(text);
        }
    }

    pub(super) fn evaluate_arithmetic(&mut self, word: &[WordPart]) -> Option<i64> {
        let text = self.expand_text(word);
        arithmetic::evaluate_expression(&text, self)
    }

    /// Evaluates `export`, `local`, `declare`, `readonly` and `typeset`.
    pub(super) fn declare_variables(
        &mut self,
        words: &[String],
        declarations: &[Assignment],
    ) -> ExitStatus {
        if has_flag(words, 'f') {
            self.exported_functions = self.state.functions.clone();
            return ExitStatus::Success;
        }
        let is_export = words[0] == "export";
        let exports = (is_export && !has_flag(words, 'n')) || has_flag(words, 'x');
        let is_global = is_export || words[0] == "readonly" || has_flag(words, 'g');
        let bare =
            get_operands(words).iter().map(|word| word.split('=').next().unwrap_or_default());
        let names: Vec<&str> =
            declarations.iter().map(|assignment| assignment.name.as_str()).chain(bare).collect();
        for name in &names {
            if let Some(locals) = self.state.locals.as_mut().filter(|_| !is_global) {
                locals.push_mut((*name).into());
            }
            if has_flag(words, 'A') {
                self.state.variables.assign_values(
                    &format_keys_variable(name),
                    Values::new(),
                    false,
                );
                self.state.variables.assign_values(name, Values::new(), false);
            }
        }
        declarations.iter().for_each(|assignment| self.apply_assignment(assignment, exports));
        for word in get_operands(words) {
            match word.split_once('=') {
                Some((name, value)) => {
                    self.state.variables.assign_values(name, create_scalar(value), exports)
                }
                None if has_flag(words, 'p') => {
                    let value = self.lookup_scalar(word).unwrap_or_default();
                    self.output.push_str(&value);
                }
                None if is_export || exports => self.state.variables.set_exported(word, exports),
                None if words[0] == "local" => {
                    self.state.variables.assign_values(word, Values::new(), false);
                }
                None => {}
            }
        }
        // Name references (`declare -n`) are not modeled, so their values become unknown.
        if has_flag(words, 'n') && !is_export {
            names.iter().for_each(|name| self.state.variables.widen_to_unknown(name));
        }
        ExitStatus::Success
    }
}

fn is_plain_reference(parameter: &Parameter, name: &str) -> bool {
    parameter.name == name
        && parameter.operator.is_none()
        && matches!(parameter.subscript, Subscript::Absent)
}

impl<W: Runtime> VariableResolver for Interpreter<'_, W> {
    fn get_integer(&mut self, name: &str) -> Option<i64> {
        let values = self.lookup_variable(name)?;
        let text = values.first().map_or("", |text| text.trim());
        if text.is_empty() { Some(0) } else { arithmetic::parse_decimal(text) }
    }

    fn set_integer(&mut self, name: &str, value: Option<i64>) {
        let text = value.map_or(UNKNOWN.into(), |value| value.to_string());
        self.state.variables.assign_values(name, create_scalar(text), false);
    }
}
