//! The commands that an awk program runs with `system`, and the files that it reads with `getline`.

use crate::model::symbolic_string::{UNKNOWN, has_unknown};

/// Returns the argument text of each `system(…)` call in `program`.
pub(super) fn list_system_arguments(program: &str) -> impl Iterator<Item = &str> {
    program.split("system(").skip(1).filter_map(|rest| {
        let (mut is_quoted, mut depth, mut previous) = (false, 0_usize, ' ');
        let is_end = |c: char| {
            is_quoted ^= std::mem::replace(&mut previous, c) != '\\' && c == '"';
            depth += usize::from(!is_quoted && c == '(');
            !is_quoted && c == ')' && depth.checked_sub(1).map(|outer| depth = outer).is_none()
        };
        Some(rest.split_once(is_end)?.0)
    })
}

/// Evaluates `expression`, a concatenation of strings and fields, for a record with `fields`.
/// Index 0 of `fields` is the whole record. Any other operand is unknown.
pub(super) fn evaluate_concatenation(expression: &str, fields: &[&str]) -> String {
    let (mut text, mut rest) = (String::new(), expression.trim());
    while !rest.is_empty() {
        let length = if let Some(quoted) = rest.strip_prefix('"') {
            let mut previous = ' ';
            let end = quoted.find(|c| std::mem::replace(&mut previous, c) != '\\' && c == '"');
            text += &quoted[..end.unwrap_or(quoted.len())].replace("\\\"", "\"");
            end.map_or(rest.len(), |end| end + 2)
        } else {
            let length = rest.find(['"', ' ']).unwrap_or(rest.len());
            let index = match rest[..length].strip_prefix('$') {
                Some("NF") => fields.len().checked_sub(1),
                number => number.and_then(|number| number.parse().ok()),
            };
            match index.filter(|_| fields.first().is_some_and(|record| !has_unknown(record))) {
                Some(index) => text += fields.get(index).unwrap_or(&""),
                None => text.push(UNKNOWN),
            }
            length
        };
        rest = rest[length..].trim_start();
    }
    text
}

/// Returns the literal file name of each `getline < "file"` in `program`.
pub(super) fn list_getline_files(program: &str) -> impl Iterator<Item = &str> {
    program.split("getline").skip(1).filter_map(|rest| {
        let (variable, source) = rest.split_once('<')?;
        let is_redirection = variable.chars().all(|c| c.is_alphanumeric() || c == '_' || c == ' ');
        source.trim_start().strip_prefix('"').filter(|_| is_redirection)?.split('"').next()
    })
}
