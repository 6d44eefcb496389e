//! Word expansion: braces, tilde, parameters, command substitution, field splitting and globs.

use std::path::Path;

use super::{
    SymbolicPath,
    evaluator::Interpreter,
    fields::{Field, Fields},
    glob,
    parameter::{Expansion, UNIQUE_NUMBER},
    runtime::Runtime,
};
use crate::{
    model::symbolic_string::{UNKNOWN, has_unknown, widen_to_unknown},
    shell::{
        pattern,
        syntax::{Command, MAX_BRACE_WORDS, Parameter, Subscript, Word, WordPart},
    },
};

/// The number of bytes charged for each word in addition to its text.
const WORD_OVERHEAD_BYTES: usize = 64;

/// Whether an expansion is subject to field splitting.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// The value is split into arguments.
    Arguments,
    /// The value is part of a single string.
    Value,
}

impl<W: Runtime> Interpreter<'_, W> {
    /// Expands `words` into arguments.
    pub(super) fn expand_words(&mut self, words: &[Word]) -> Vec<String> {
        words.iter().flat_map(|word| self.expand_fields(word)).collect()
    }

    /// Expands `word` into zero or more arguments.
    pub(super) fn expand_fields(&mut self, word: &[WordPart]) -> Vec<String> {
        if word.windows(2).any(|pair| self.has_zsh_suffix(pair)) {
            return vec![widen_to_unknown(&self.expand_text(word))];
        }
        let mut arguments = Vec::new();
        for parts in expand_braces(word) {
            let mut fields = Fields::default();
            parts
                .iter()
                .for_each(|part| self.add_part(part, &mut fields, Context::Arguments, false));
            fields.end_field();
            if !self.reserve_bytes(WORD_OVERHEAD_BYTES * parts.len().max(fields.completed.len())) {
                return vec![UNKNOWN.into()];
            }
            for field in fields.completed {
                self.match_files(field, &mut arguments);
            }
        }
        arguments
    }

    /// Returns whether zsh may parse `pair` as one parameter with a subscript or a modifier, as in
    /// `$dirs[2]` and `$file:h`.
    fn has_zsh_suffix(&mut self, pair: &[WordPart]) -> bool {
        let [
            WordPart::Parameter(Parameter { name, operator: None, .. }, _),
            WordPart::Text(text, _),
        ] = pair
        else {
            return false;
        };
        let is_array =
            || self.state.variables.get_values(name).is_some_and(|values| values.len() > 1);
        let is_modifier = matches!(text.split('/').next(), Some(":h" | ":t" | ":r"));
        (is_modifier || text.starts_with('[') && is_array()) && self.is_zsh()
    }

    /// Expands `word` into one string, without field splitting or globbing.
    pub(super) fn expand_text(&mut self, word: &[WordPart]) -> String {
        self.expand_unsplit(word).text
    }

    /// Expands `word` into a pattern for `case`, `[[ ]]` and parameter operators.
    pub(super) fn expand_pattern(&mut self, word: &[WordPart]) -> String {
        self.expand_unsplit(word).into_pattern()
    }

    /// Expands both sides of `pattern/replacement`.
    pub(super) fn expand_pattern_and_replacement(&mut self, word: &[WordPart]) -> (String, String) {
        let slash = word.iter().enumerate().find_map(|(index, part)| match part {
            WordPart::Text(text, false) => Some((index, text.split_once('/')?)),
            _ => None,
        });
        let Some((index, (before, after))) = slash else {
            return (self.expand_pattern(word), String::new());
        };
        let mut glob = self.expand_pattern(&word[..index]);
        glob.push_str(before);
        (glob, after.to_owned() + &self.expand_text(&word[index + 1..]))
    }

    fn expand_unsplit(&mut self, word: &[WordPart]) -> Field {
        let mut fields = Fields::default();
        word.iter().for_each(|part| self.add_part(part, &mut fields, Context::Value, false));
        fields.current.unwrap_or_default()
    }

    /// Appends the expansion of `part` to `fields`. `in_quotes` is true inside a quoted
    /// `${name:-...}`.
    fn add_part(
        &mut self,
        part: &WordPart,
        fields: &mut Fields,
        context: Context,
        in_quotes: bool,
    ) {
        let (values, quoted) = match part {
            WordPart::Text(text, quoted) => return fields.push_text(text, *quoted || in_quotes),
            WordPart::Tilde(user) => (vec![self.expand_tilde(user)], true),
            WordPart::Parameter(parameter, quoted) => {
                return self.add_parameter(parameter, fields, context, *quoted || in_quotes);
            }
            WordPart::Output(command, quoted) => {
                let mut output = self.substitute_command(command);
                output.truncate(output.trim_end_matches('\n').len());
                (vec![output], *quoted)
            }
            WordPart::Arithmetic(word, quoted) => (
                vec![self.evaluate_arithmetic(word).map_or(UNKNOWN.into(), |n| n.to_string())],
                *quoted,
            ),
            WordPart::Pipe(command) => (vec![self.create_pipe_file(command)], true),
            WordPart::Braces(alternatives) if context == Context::Value => {
                let texts: Vec<String> =
                    alternatives.iter().map(|word| self.expand_text(word)).collect();
                (vec![format!("{{{}}}", texts.join(","))], true)
            }
            WordPart::Braces(_) | WordPart::Unknown => (vec![UNKNOWN.into()], true),
        };
        self.add_values(&values, fields, context, quoted || in_quotes);
    }

    fn add_parameter(
        &mut self,
        parameter: &Parameter,
        fields: &mut Fields,
        context: Context,
        quoted: bool,
    ) {
        let ends_a_name = || {
            fields.current.as_ref().is_some_and(|field| {
                field.text.ends_with(|c: char| c.is_alphabetic() || "-_./".contains(c))
            })
        };
        if parameter.name == "RANDOM" && parameter.operator.is_none() && ends_a_name() {
            return fields.push_text(UNIQUE_NUMBER, true);
        }
        let mut values = match self.expand_parameter(parameter) {
            Expansion::Values(values) => values,
            Expansion::Word(word) => {
                fields.push_text("", quoted);
                return word.iter().for_each(|part| match part {
                    WordPart::Text(text, false) => {
                        self.add_values(&[text], fields, context, quoted)
                    }
                    _ => self.add_part(part, fields, context, quoted),
                });
            }
        };
        if !self.reserve_bytes(values.iter().map(|value| value.len() + WORD_OVERHEAD_BYTES).sum()) {
            values = vec![UNKNOWN.into()];
        }
        if quoted && !matches!(parameter.subscript, Subscript::Each) && values.len() != 1 {
            values =
                vec![values.join(&String::from_iter(self.get_field_separators().chars().take(1)))];
        }
        // zsh does not split variables. The host's shell is uncertain, so splitting is skipped only
        // if the value names an existing file.
        let is_whole = |interpreter: &mut Self, value: &String| {
            value.contains(' ')
                && interpreter.is_zsh()
                && interpreter.resolve_path(value).as_known().is_some_and(|path| {
                    interpreter.runtime.get_file_system().get_file_type(path, false).is_some()
                })
        };
        let quoted = quoted
            || (context == Context::Arguments && values.iter().any(|value| is_whole(self, value)));
        self.add_values(&values, fields, context, quoted);
    }

    fn add_values(
        &self,
        values: &[impl AsRef<str>],
        fields: &mut Fields,
        context: Context,
        quoted: bool,
    ) {
        for (index, value) in values.iter().map(AsRef::as_ref).enumerate() {
            match context {
                _ if index == 0 => {}
                Context::Arguments => fields.end_field(),
                Context::Value => fields.push_text(" ", true),
            }
            if quoted || context == Context::Value {
                fields.push_text(value, quoted);
            } else {
                fields.push_split(value, &self.get_field_separators());
            }
        }
    }

    /// Returns the value of `IFS`, or its default.
    pub(super) fn get_field_separators(&self) -> String {
        let set = self.state.variables.get_values("IFS").and_then(|values| values.first());
        set.map_or(" \t\n", String::as_str).to_owned()
    }

    fn expand_tilde(&mut self, user: &str) -> String {
        let variable = match user {
            "" => "HOME",
            "+" => "PWD",
            "-" => "OLDPWD",
            _ => {
                let home = self.lookup_scalar("HOME").unwrap_or_default();
                let home = Path::new(&home);
                let other =
                    if home.ends_with(user) { home.to_owned() } else { home.with_file_name(user) };
                let exists = self.runtime.get_file_system().get_file_type(&other, true).is_some();
                return if exists {
                    other.to_string_lossy().into_owned()
                } else {
                    format!("~{user}")
                };
            }
        };
        self.lookup_scalar(variable).unwrap_or_else(|| UNKNOWN.into())
    }

    /// Evaluates `<(command)` and returns the path of a simulated file that contains its output.
    fn create_pipe_file(&mut self, command: &Command) -> String {
        let output = self.substitute_command(command);
        self.pipe_file_count += 1;
        let name = format!("/dev/fd/{}", 62 + self.pipe_file_count);
        self.runtime.write_file(
            &SymbolicPath::Known(name.clone().into()),
            &output,
            &self.command_text,
        );
        name
    }

    fn match_files(&mut self, Field { text, glob }: Field, arguments: &mut Vec<String>) {
        let settings = self.state.options;
        let Some(glob) = glob
            .filter(|glob| pattern::is_pattern(glob) && !settings.no_glob && !self.state.remote)
        else {
            return arguments.push(text);
        };
        let cwd = self.state.cwd.as_deref().or(glob.starts_with('/').then_some(Path::new("/")));
        let Some(cwd) = cwd.filter(|_| !has_unknown(&glob)) else {
            return arguments.push(text.replace(['*', '?'], &UNKNOWN.to_string()));
        };
        let cwd = cwd.to_owned();
        let glob = if settings.no_case_glob { glob::make_case_insensitive(&glob) } else { glob };
        let (found, may_be_none) = match glob::split_qualifiers(&glob) {
            Some((glob, qualifiers)) if self.is_zsh() || qualifiers == "N" => (
                glob::expand_qualified(self.runtime.get_file_system(), &cwd, glob, qualifiers),
                true,
            ),
            _ => (
                glob::expand_glob(self.runtime.get_file_system(), &cwd, &glob, settings.dot_glob),
                settings.null_glob,
            ),
        };
        self.reserve_bytes(found.iter().map(|path| path.len() + WORD_OVERHEAD_BYTES).sum());
        if found.is_empty() && !may_be_none {
            arguments.push(text);
        }
        arguments.extend(found);
    }
}

/// Returns the parts of each word that the braces in `word` expand to. Braces beyond the limit stay
/// unexpanded.
fn expand_braces(word: &[WordPart]) -> Vec<Vec<&WordPart>> {
    let mut words: Vec<Vec<&WordPart>> = vec![Vec::new()];
    for part in word {
        let endings = match part {
            WordPart::Braces(alternatives) => alternatives
                .iter()
                .flat_map(|word| expand_braces(word))
                .take(MAX_BRACE_WORDS + 1)
                .collect(),
            _ => Vec::new(),
        };
        let count = endings.len() * words.len();
        if count == 0 || count > MAX_BRACE_WORDS || count * word.len() > MAX_BRACE_WORDS * 64 {
            words.iter_mut().for_each(|word| word.push(part));
        } else {
            words = words
                .iter()
                .flat_map(|word| {
                    endings.iter().map(move |ending| [word.as_slice(), ending].concat())
                })
                .collect();
        }
    }
    words
}
