//! PowerShell arguments and their translation to bash words.

use crate::{model::symbolic_string::UNKNOWN, shell::quote_word};

pub(super) enum Argument {
    /// One value, or a comma-separated list.
    Values(Vec<Text>),
    /// The output of a bash script.
    Output(String),
    /// A script block, translated to bash.
    Block(String),
    /// A condition in parentheses or braces, translated to a bash command whose exit status is its
    /// result.
    Test(String),
}

#[derive(Clone)]
pub(super) struct Text {
    pub parts: Vec<Part>,
    /// Whether the text starts unquoted, and so can name a command or a parameter.
    pub is_bare: bool,
}

#[derive(Clone)]
pub(super) enum Part {
    Literal(String),
    /// A quoted bash expansion.
    Expansion(String),
}

impl Text {
    pub fn from_literal(literal: &str) -> Self {
        Self { parts: vec![Part::Literal(literal.into())], is_bare: false }
    }

    pub fn push_literal(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Literal(literal)) => literal.push_str(text),
            _ => self.parts.push(Part::Literal(text.into())),
        }
    }

    /// Translates the text to one bash word. If `is_path`, backslashes become slashes and `~` is
    /// expanded; if `wildcards`, `*` and `?` stay unquoted.
    pub fn to_bash_word(&self, is_path: bool, wildcards: bool) -> String {
        let mut word = String::new();
        for part in &self.parts {
            match part {
                Part::Expansion(bash) => word += bash,
                Part::Literal(literal) if !is_path => word += &quote_word(literal),
                Part::Literal(literal) => {
                    let mut path = literal.replace('\\', "/");
                    if word.is_empty() && (path == "~" || path.starts_with("~/")) {
                        word += "\"$HOME\"";
                        path.remove(0);
                    }
                    let path = quote_word(&path);
                    word += &if wildcards {
                        path.replace('*', "'*'").replace('?', "'?'")
                    } else {
                        path
                    };
                }
            }
        }
        if word.is_empty() { quote_word("") } else { word }
    }
}

impl Argument {
    pub fn is_bare(&self) -> bool {
        matches!(self, Self::Values(values) if values.iter().all(|value| value.is_bare))
    }

    /// Returns whether the argument is an unquoted literal, which names a command at the start of a
    /// statement.
    pub fn is_command(&self) -> bool {
        self.is_bare() && self.as_literal().is_some()
    }

    /// Returns the text of the argument if it is a single known value.
    pub fn as_literal(&self) -> Option<&str> {
        let Self::Values(values) = self else { return None };
        match &values[..] {
            [Text { parts, .. }] => match &parts[..] {
                [Part::Literal(literal)] if !literal.starts_with(UNKNOWN) => Some(literal),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn as_script(&self) -> Option<&str> {
        match self {
            Self::Output(script) | Self::Block(script) | Self::Test(script) => Some(script),
            Self::Values(_) => None,
        }
    }

    pub fn to_texts(&self) -> Vec<Text> {
        match self {
            Self::Values(values) => values.clone(),
            Self::Output(script) | Self::Block(script) | Self::Test(script) => {
                // The unknown marker prevents a script without modeled output from expanding to an
                // empty value.
                let bash = format!("\"{UNKNOWN}$( {script}\n)\"");
                vec![Text { parts: vec![Part::Expansion(bash)], is_bare: false }]
            }
        }
    }

    /// Translates the argument to paths. A cmdlet expands wildcards in them even if they are
    /// quoted.
    pub fn to_bash_paths(&self) -> Vec<String> {
        self.to_texts().iter().map(|text| text.to_bash_word(true, true)).collect()
    }

    /// Translates the argument for an external program. Values without whitespace are treated as
    /// paths.
    pub fn to_bash_words(&self) -> Vec<String> {
        let has_whitespace =
            |part: &Part| matches!(part, Part::Literal(text) if text.contains(char::is_whitespace));
        self.to_texts()
            .iter()
            .map(|text| text.to_bash_word(!text.parts.iter().any(has_whitespace), text.is_bare))
            .collect()
    }
}
