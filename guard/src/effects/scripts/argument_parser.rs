//! A model of Python's `argparse`, which gives a script's options the values from its command line.

use super::value::{Arguments, Value, ValueKind};

/// The arguments that the script has declared.
#[derive(Default)]
pub(super) struct ArgumentParser {
    declarations: Vec<Arguments>,
    has_subcommands: bool,
}

impl ArgumentParser {
    /// Records a call of `add_argument`.
    pub fn add_argument(&mut self, declaration: &Arguments) {
        self.declarations.push(declaration.clone());
    }

    /// Records a call of `add_subparsers`. The positional arguments of subcommands stay unknown.
    pub fn add_subcommands(&mut self, declaration: &Arguments) {
        self.declarations.push(Arguments::from_values(declaration.find_option(&["dest"]).cloned()));
        self.has_subcommands = true;
    }

    /// Returns the result of `parse_args` for the command line `words`.
    pub fn parse_arguments(&self, words: &[Value]) -> Value {
        let (options, positionals): (Vec<_>, Vec<_>) =
            self.declarations.iter().partition(|it| it.get_argument(0).to_text().starts_with('-'));
        let (mut entries, mut operands, mut words) = (Vec::new(), Vec::new(), words.iter());
        while let Some(word) = words.next() {
            let Some(text) = word.as_literal() else { return Value::new_unknown() };
            if !text.starts_with('-') {
                operands.push(word.clone());
                continue;
            }
            let (name, attached) =
                text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            let is_match =
                |it: &&&Arguments| it.positional.iter().any(|it| it.as_literal() == Some(name));
            let Some(option) = options.iter().find(is_match) else { return Value::new_unknown() };
            let value = match (get_action(option).as_str(), option.find_option(&["nargs"])) {
                ("store", None) => attached
                    .map(Value::from_text)
                    .or_else(|| words.next().cloned())
                    .unwrap_or_default(),
                ("store_true", _) => Some(true).into(),
                ("store_false", _) => Some(false).into(),
                _ => return Value::new_unknown(),
            };
            entries.push(build_entry(option, value));
        }
        let mut operands = operands.into_iter();
        for positional in positionals.iter().take(if self.has_subcommands { 1 } else { usize::MAX })
        {
            let value = match positional.find_option(&["nargs"]).map(Value::to_text).as_deref() {
                None | Some("?") => operands.next().unwrap_or_else(|| get_default(positional)),
                Some(_) => Value::from_items(operands.by_ref()),
            };
            entries.push(build_entry(positional, value));
        }
        // A lookup returns the first entry for a name, so defaults come last.
        entries.extend(options.iter().map(|option| build_entry(option, get_default(option))));
        Value::from_entries(entries)
    }
}

fn get_action(declaration: &Arguments) -> String {
    declaration.find_option(&["action"]).map_or("store".into(), Value::to_text)
}

fn get_default(declaration: &Arguments) -> Value {
    declaration.find_option(&["default"]).cloned().unwrap_or_else(|| {
        match get_action(declaration).as_str() {
            "store_true" => Some(false).into(),
            "store_false" => Some(true).into(),
            _ => ValueKind::Null.into(),
        }
    })
}

/// Returns the attribute name for `declaration`, and `value` converted to the declared type.
fn build_entry(declaration: &Arguments, value: Value) -> (String, Value) {
    let long_name = declaration.positional.iter().find(|it| it.to_text().starts_with("--"));
    let name = declaration.find_option(&["dest"]).or(long_name).or(declaration.positional.first());
    let name = name.map_or_default(Value::to_text).trim_start_matches('-').replace('-', "_");
    let value = match declaration.find_option(&["type"]).map(Value::as_symbol) {
        _ if !matches!(value.kind, ValueKind::String(_)) => value,
        None | Some(Some("str")) => value,
        Some(Some("pathlib.Path")) => value.into_path(),
        Some(_) => Value::new_unknown(),
    };
    (name, value)
}
