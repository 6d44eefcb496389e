//! The option parser for all programs. Normalizes forms such as `-fd`, `-d -f` and `--force -d`.

use hookspec_specs::{Grammar, OptionSpec, Style, Value};

use crate::model::symbolic_string::SymbolicString;

/// A program's arguments, parsed into options and operands.
#[derive(Clone, Debug, Default)]
pub struct Options {
    parsed: Vec<ParsedOption>,
    /// The arguments that are not options, in order.
    pub operands: Vec<SymbolicString>,
    /// Number of operands before `--`, if it is present.
    pub separator: Option<usize>,
}

#[derive(Clone, Debug)]
struct ParsedOption {
    name: Name,
    value: Option<SymbolicString>,
}

#[derive(Clone, Debug)]
enum Name {
    Listed(&'static OptionSpec),
    /// `--no-force` for a listed `--force`.
    Negated(&'static OptionSpec),
    Unlisted(String),
}

impl Name {
    fn has_name(&self, name: &str) -> bool {
        match self {
            Self::Listed(spec) => spec.names.contains(&name),
            Self::Negated(_) => false,
            Self::Unlisted(text) => text == name,
        }
    }

    fn is_negation_of(&self, name: &str) -> bool {
        matches!(self, Self::Negated(spec) if spec.names.contains(&name))
    }
}

impl Options {
    /// Parses `args` according to `grammar`.
    pub fn parse(grammar: &Grammar, args: &[SymbolicString]) -> Self {
        let mut options = Self::default();
        let mut rest = args.iter();
        while let Some(word) = rest.next() {
            let text = word.as_symbolic();
            if text == "--" {
                options.separator = Some(options.operands.len());
                break;
            } else if !text.starts_with('-') || text == "-" {
                options.operands.push(word.clone());
                if grammar.style == Style::Leading {
                    break;
                }
            } else if text.starts_with("--")
                || grammar.style == Style::SingleDash
                || find_option(grammar, text).is_some()
            {
                options.parse_long_option(grammar, text, &mut rest);
            } else {
                options.parse_short_options(grammar, text, &mut rest);
            }
        }
        options.operands.extend(rest.cloned());
        options
    }

    fn parse_long_option<'a>(
        &mut self,
        grammar: &Grammar,
        text: &str,
        rest: &mut impl Iterator<Item = &'a SymbolicString>,
    ) {
        let (source_text, attached) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(SymbolicString::new(value))));
        let source_text = match source_text.strip_prefix('-') {
            Some(single) if grammar.style == Style::SingleDash && single.starts_with('-') => single,
            _ => source_text,
        };
        let positive = source_text.strip_prefix("--no-").map(|name| format!("--{name}"));
        let name = find_long_option(grammar, source_text)
            .map(Name::Listed)
            .or_else(|| find_long_option(grammar, &positive?).map(Name::Negated))
            .unwrap_or_else(|| Name::Unlisted(source_text.into()));
        let takes_next = matches!(name, Name::Listed(spec) if spec.value == Value::Required);
        let value = attached.or_else(|| if takes_next { rest.next().cloned() } else { None });
        self.parsed.push(ParsedOption { name, value });
    }

    fn parse_short_options<'a>(
        &mut self,
        grammar: &Grammar,
        text: &str,
        rest: &mut impl Iterator<Item = &'a SymbolicString>,
    ) {
        for (offset, letter) in text.char_indices().skip(1) {
            let source_text = format!("-{letter}");
            let Some(spec) = find_option(grammar, &source_text) else {
                self.parsed.push(ParsedOption { name: Name::Unlisted(source_text), value: None });
                continue;
            };
            let attached = Some(&text[offset + letter.len_utf8()..])
                .filter(|value| !value.is_empty())
                .map(SymbolicString::new);
            let value = match spec.value {
                Value::None => None,
                Value::Attached => attached,
                Value::Required => attached.or_else(|| rest.next().cloned()),
            };
            self.parsed.push(ParsedOption { name: Name::Listed(spec), value });
            if spec.value != Value::None {
                break;
            }
        }
    }

    /// Whether the option `name`, including its dashes, is set. A later `--no-` form unsets it.
    pub fn has(&self, name: &str) -> bool {
        self.count_occurrences(name) > 0
    }

    /// Whether any of `names` is set.
    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// Counts the occurrences of the option `name` after its last negation.
    pub fn count_occurrences(&self, name: &str) -> usize {
        self.parsed
            .iter()
            .rev()
            .take_while(|parsed| !parsed.name.is_negation_of(name))
            .filter(|parsed| parsed.name.has_name(name))
            .count()
    }

    /// Returns the one of `names` that occurs last.
    pub fn find_last<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        self.parsed
            .iter()
            .rev()
            .find_map(|parsed| names.iter().copied().find(|name| parsed.name.has_name(name)))
    }

    /// Returns the last value of the option `name`.
    pub fn get_value(&self, name: &str) -> Option<&SymbolicString> {
        self.parsed
            .iter()
            .rev()
            .filter(|parsed| parsed.name.has_name(name))
            .find_map(|parsed| parsed.value.as_ref())
    }

    /// Returns every value of the option `name`, in order.
    pub fn get_values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a SymbolicString> {
        self.parsed
            .iter()
            .filter(move |parsed| parsed.name.has_name(name))
            .filter_map(|parsed| parsed.value.as_ref())
    }

    /// Returns the operand at `index`, if its text is known.
    pub fn get_operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index)?.as_literal()
    }
}

fn find_option(grammar: &Grammar, name: &str) -> Option<&'static OptionSpec> {
    grammar.options.iter().find(|spec| spec.names.contains(&name))
}

/// Returns the option called `name`, or the only option that `name` abbreviates.
fn find_long_option(grammar: &Grammar, name: &str) -> Option<&'static OptionSpec> {
    find_option(grammar, name).or_else(|| {
        let abbreviates = matches!(grammar.style, Style::Gnu | Style::Leading) && name.len() > 2;
        let mut matches = grammar
            .options
            .iter()
            .filter(|spec| abbreviates && spec.names.iter().any(|full| full.starts_with(name)));
        matches.next().filter(|_| matches.next().is_none())
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    static GRAMMAR: Grammar = Grammar {
        style: Style::Gnu,
        options: &[
            OptionSpec { names: &["-f", "--force"], value: Value::None },
            OptionSpec { names: &["--format"], value: Value::Required },
            OptionSpec { names: &["-m", "--message"], value: Value::Required },
            OptionSpec { names: &["-u"], value: Value::Attached },
        ],
    };

    fn parse_arguments(line: &str) -> Options {
        Options::parse(&GRAMMAR, &line.split(' ').map(SymbolicString::new).collect::<Vec<_>>())
    }

    #[rstest]
    #[case("-f", true)]
    #[case("-xf", true)]
    #[case("file --force", true)]
    #[case("--forc", true)]
    #[case("--for", false)]
    #[case("-m -f", false)]
    #[case("-mf", false)]
    #[case("-uf", false)]
    #[case("-u -f", true)]
    #[case("-- -f", false)]
    #[case("-f --no-force", false)]
    #[case("--no-force -f", true)]
    fn flag_is_distinguished_from_values_and_operands(#[case] line: &str, #[case] forced: bool) {
        assert_eq!(parse_arguments(line).has("--force"), forced);
    }

    #[rstest]
    #[case("-m x")]
    #[case("-fmx")]
    #[case("--message=x")]
    #[case("-m y --mess x")]
    fn value_is_parsed_in_every_form(#[case] line: &str) {
        assert_eq!(parse_arguments(line).get_value("-m"), Some(&SymbolicString::new("x")));
    }
}
