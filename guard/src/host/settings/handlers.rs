//! Lists the hook handlers in any host's settings and identifies the program that each one invokes.

use std::path::Path;

use serde_json::Value;

use super::{
    entry,
    program::{PROGRAM_NAME, Program},
};

/// One hook handler and its position in the settings.
pub struct Handler<'a> {
    /// Name of the hook event.
    pub event: &'a str,
    /// The element of the event's array: a matcher group, or the handler itself on hosts without
    /// groups.
    pub entry: &'a Value,
    /// The handler's JSON object.
    pub fields: &'a Value,
    /// Index of the entry in the event's array, and of the handler within its group.
    pub position: (usize, Option<usize>),
}

/// Returns every handler in `settings`, in document order.
pub fn list_handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut handlers = Vec::new();
    for (event, entries) in settings["hooks"].as_object().into_iter().flatten() {
        for (index, entry) in entries.as_array().into_iter().flatten().enumerate() {
            let handler =
                |inner, fields| Handler { event, entry, fields, position: (index, inner) };
            match entry["hooks"].as_array() {
                Some(group) => handlers.extend(
                    group.iter().enumerate().map(|(inner, fields)| handler(Some(inner), fields)),
                ),
                None => handlers.push(handler(None, entry)),
            }
        }
    }
    handlers
}

impl Handler<'_> {
    /// Returns the program and its arguments, with variables unexpanded.
    pub fn parse_argv(&self) -> Vec<String> {
        let command =
            self.fields["command"].as_str().or(self.fields["bash"].as_str()).unwrap_or_default();
        match self.fields["args"].as_array() {
            Some(arguments) => [command]
                .into_iter()
                .chain(arguments.iter().filter_map(Value::as_str))
                .map(String::from)
                .collect(),
            None => shlex::split(entry::extract_invocation(command)).unwrap_or_default(),
        }
    }

    /// Returns `true` if the handler invokes `program` or any other binary named `hookrail`.
    pub fn invokes_program(&self, program: &Program) -> bool {
        self.parse_argv().first().is_some_and(|first| {
            let name = first.rsplit(['/', '\\']).next().unwrap_or(first);
            name.to_ascii_lowercase().trim_suffix(".exe") == PROGRAM_NAME
                || program.is_same_file(Path::new(first))
        })
    }
}
