//! A tool call's arguments, and the selectors, conditions and templates of the tool table that query them.

use std::{borrow::Cow, fmt};

use hookspec_specs::tools::{CONTENT_ARGUMENT, MESSAGE_ARGUMENT, NEW_TEXT_ARGUMENT};
use serde_json::Value;

/// The arguments of a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolArguments(Value);

impl From<Value> for ToolArguments {
    /// Unwraps an object such as `{"params": {…}}`, in which some servers nest all arguments.
    fn from(mut json: Value) -> Self {
        let is_only_entry = json.as_object().is_some_and(|object| object.len() == 1);
        let wrapper = ["params", "args", "arguments", "input", "request"]
            .into_iter()
            .find(|key| json[key].is_object());
        Self(match wrapper {
            Some(key) if is_only_entry => json[key].take(),
            _ => json,
        })
    }
}

impl fmt::Display for ToolArguments {
    /// Writes the arguments as JSON, without file contents and message bodies, which may be long or secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        remove_content(&self.0).fmt(f)
    }
}

fn remove_content(json: &Value) -> Value {
    let is_content = |key: &str| {
        [CONTENT_ARGUMENT, MESSAGE_ARGUMENT, NEW_TEXT_ARGUMENT]
            .iter()
            .flat_map(|it| it.split('|'))
            .any(|it| it == key)
    };
    match json {
        Value::Array(items) => items.iter().map(remove_content).collect(),
        Value::Object(entries) => entries
            .iter()
            .filter(|(key, _)| !is_content(key))
            .map(|(key, it)| (key.clone(), remove_content(it)))
            .collect(),
        scalar => scalar.clone(),
    }
}

impl ToolArguments {
    /// Returns the values that any alternative of `selector` selects.
    fn select_values(&self, selector: &str) -> Vec<&Value> {
        let select_path = |path: &str| {
            path.split('.').fold(vec![&self.0], |parents, step| {
                let children = parents.into_iter().map(|parent| &parent[step.trim_suffix("[]")]);
                let items = children.flat_map(|child| match child {
                    Value::Array(items) if step.ends_with("[]") => items.as_slice(),
                    _ => std::slice::from_ref(child),
                });
                items.filter(|item| !item.is_null()).collect()
            })
        };
        selector.split('|').flat_map(select_path).collect()
    }

    /// Returns the strings that `selector` selects.
    pub(crate) fn get_strings(&self, selector: &str) -> Vec<&str> {
        self.select_values(selector).into_iter().filter_map(Value::as_str).collect()
    }

    /// Returns the first string that `selector` selects.
    pub(crate) fn find_string(&self, selector: &str) -> Option<&str> {
        self.get_strings(selector).first().copied()
    }

    /// Returns the object `name`.
    pub(crate) fn get_object(&self, name: &str) -> Value {
        self.0[name].clone()
    }

    /// Returns the items of the list `name`.
    pub(crate) fn get_objects(&self, name: &str) -> Option<Vec<Self>> {
        Some(self.0[name].as_array()?.iter().cloned().map(Self).collect())
    }

    /// Returns the strings, numbers and booleans that `selector` selects, as text.
    pub(crate) fn get_scalars(&self, selector: &str) -> impl Iterator<Item = Cow<'_, str>> {
        self.select_values(selector).into_iter().filter_map(|value| match value {
            Value::String(text) => Some(text.into()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
            _ => None,
        })
    }

    /// Whether `selector` selects `true` or the string `"true"`, which hosts also accept from a model.
    pub(crate) fn is_true(&self, selector: &str) -> bool {
        self.get_scalars(selector).any(|text| text == "true")
    }

    /// Whether all space-separated `conditions` hold. An empty object counts as absent.
    pub(crate) fn satisfies_conditions(&self, conditions: &str) -> bool {
        conditions.split_whitespace().all(|condition| {
            let term = condition.trim_prefix("!");
            let is_met = match term.split_once('=') {
                Some((selector, expected)) => {
                    self.get_scalars(selector).any(|text| expected.split('|').any(|it| it == text))
                }
                None => self
                    .select_values(term)
                    .iter()
                    .any(|it| it.as_object().is_none_or(|it| !it.is_empty())),
            };
            is_met != condition.starts_with('!')
        })
    }

    /// Returns the shell command `template` with quoted arguments in place of its placeholders.
    ///
    /// `{selector?text}` is `text` if the argument is true. A word whose placeholder selects nothing is omitted.
    pub(crate) fn expand_template(&self, template: &str) -> String {
        let words = template.split_whitespace().filter_map(|word| self.expand_word(word));
        words.collect::<Vec<_>>().join(" ")
    }

    fn expand_word(&self, mut word: &str) -> Option<String> {
        let mut expanded = String::new();
        while let Some((prefix, (placeholder, rest))) =
            word.split_once('{').and_then(|(prefix, rest)| Some((prefix, rest.split_once('}')?)))
        {
            let values: Vec<String> = match placeholder.split_once('?') {
                Some((selector, text)) => {
                    self.is_true(selector).then(|| text.into()).into_iter().collect()
                }
                None => self.get_scalars(placeholder).map(|value| quote_word(&value)).collect(),
            };
            values.first()?;
            expanded += &format!("{prefix}{}", values.join(" "));
            word = rest;
        }
        Some(expanded + word)
    }
}

/// Quotes `word` for the shell, except for a leading `~/`, which tools expand too.
pub(super) fn quote_word(word: &str) -> String {
    let (home, rest) = word.strip_prefix("~/").map_or(("", word), |rest| ("~/", rest));
    let quoted = shlex::Quoter::new().allow_nul(true).quote(rest).unwrap_or_default();
    format!("{home}{quoted}")
}
