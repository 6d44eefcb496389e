//! The scripting languages whose code is analyzed.

use hookspec_specs::{
    Grammar, grammars,
    languages::{self, Function, LanguageSpec},
};

/// A scripting language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Python.
    Python,
    /// JavaScript and TypeScript.
    Javascript,
    /// Perl.
    Perl,
    /// Ruby.
    Ruby,
    /// PHP.
    Php,
}

impl Language {
    pub(super) const ALL: [Self; 5] =
        [Self::Python, Self::Javascript, Self::Perl, Self::Ruby, Self::Php];

    /// Returns the language that the interpreter `program` runs.
    pub(super) fn from_program(program: &str) -> Option<Self> {
        let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        Self::ALL.into_iter().find(|language| {
            let spec = language.get_spec();
            spec.interpreters.contains(&name) || spec.npm_interpreters.contains(&name)
        })
    }

    pub(super) fn get_spec(self) -> &'static LanguageSpec {
        match self {
            Self::Python => &languages::PYTHON,
            Self::Javascript => &languages::JAVASCRIPT,
            Self::Perl => &languages::PERL,
            Self::Ruby => &languages::RUBY,
            Self::Php => &languages::PHP,
        }
    }

    /// Returns the interpreter's option grammar, in which the option that takes code has the alias `--code`.
    pub(super) fn get_grammar(self) -> &'static Grammar {
        match self {
            Self::Python => &grammars::PYTHON,
            Self::Javascript => &grammars::NODE,
            Self::Perl => &grammars::PERL,
            Self::Ruby => &grammars::RUBY,
            Self::Php => &grammars::PHP,
        }
    }

    /// Returns the operation of the library function with the qualified `name`.
    pub(super) fn find_function(self, name: &str) -> Option<Function> {
        let functions = &self.get_spec().functions;
        match self {
            Self::Javascript => functions.get(&name.trim_suffix("Sync").replace(".promises", "")),
            Self::Perl => functions.get(name.rsplit('.').next()?),
            _ => functions.get(name),
        }
    }
}
