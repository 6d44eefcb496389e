//! The `read` and `mapfile` builtins.

use super::{
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime},
    variables::{Values, create_scalar},
};
use crate::model::symbolic_string::{UNKNOWN, has_unknown};

/// The parsed arguments of `read` or `mapfile`.
struct ReadOptions<'a> {
    names: Vec<&'a str>,
    end: char,
    array: Option<&'a str>,
    is_raw: bool,
}

impl<'a> ReadOptions<'a> {
    /// Parses `words`. `value_options` lists the option letters that take a value.
    fn parse(words: &'a [String], value_options: &str) -> Self {
        let mut options = Self { names: Vec::new(), end: '\n', array: None, is_raw: false };
        let mut words = words.iter().skip(1).map(String::as_str);
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix('-') else {
                options.names.push(word);
                continue;
            };
            let (flags, option) = letters
                .split_at(letters.find(|c| value_options.contains(c)).unwrap_or(letters.len()));
            options.is_raw |= flags.contains('r');
            let Some((letter, attached)) = option.split_at_checked(1) else { continue };
            let value =
                if attached.is_empty() { words.next().unwrap_or_default() } else { attached };
            match letter {
                "d" => options.end = value.chars().next().unwrap_or('\0'),
                "a" | "A" => options.array = Some(value),
                _ => {}
            }
        }
        options
    }
}

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn read_fields(&mut self, words: &[String]) -> ExitStatus {
        let ReadOptions { names, end, array, is_raw } = ReadOptions::parse(words, "aAdinNptu");
        let (line, is_terminated) = match self.input.as_mut().map(|input| input.read_record(end)) {
            Some(None) => return ExitStatus::Failure,
            record => record.flatten().unwrap_or_else(|| (UNKNOWN.into(), false)),
        };
        let line = if is_raw { line } else { crate::shell::pattern::unescape_pattern(&line) };
        let separators = self.get_field_separators();
        let is_separator_whitespace = |c: char| c.is_whitespace() && separators.contains(c);
        let mut unread = line.trim_matches(is_separator_whitespace);
        let mut next_field = || {
            let (field, after) = unread.split_once(|c| separators.contains(c))?;
            unread = after.trim_start_matches(is_separator_whitespace);
            Some(field)
        };
        let variables = &mut self.state.variables;
        if let Some(array) = array {
            let mut fields: Values = std::iter::from_fn(next_field).map(Into::into).collect();
            fields.extend((!unread.is_empty()).then(|| unread.into()));
            variables.assign_values(array, fields, false);
        } else {
            let (last, earlier) = names.split_last().unwrap_or((&"REPLY", &[]));
            let fields: Vec<&str> = earlier.iter().map_while(|_| next_field()).collect();
            // An unknown segment may represent several fields.
            let beyond = if has_unknown(unread) { unread } else { "" };
            let values = fields.into_iter().chain([unread]).chain(std::iter::repeat(beyond));
            for (name, value) in earlier.iter().chain([last]).zip(values) {
                variables.assign_values(name, create_scalar(value), false);
            }
        }
        if is_terminated && !has_unknown(&line) { ExitStatus::Success } else { ExitStatus::Unknown }
    }

    pub(super) fn read_lines(&mut self, words: &[String]) -> ExitStatus {
        let ReadOptions { names, end, .. } = ReadOptions::parse(words, "cCdnOsu");
        let lines = match &mut self.input {
            Some(input) => std::iter::from_fn(|| Some(input.read_record(end)?.0)).collect(),
            None => create_scalar(UNKNOWN),
        };
        self.state.variables.assign_values(names.last().unwrap_or(&"MAPFILE"), lines, false);
        ExitStatus::Success
    }
}
