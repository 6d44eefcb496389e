//! The command line of one of a hook's programs, as it is started in a sandbox.

use std::fmt;

use crate::{platform, text::quote_shell_word};

/// Both forms may contain the placeholder `{{home}}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Launch {
    /// The program's absolute path and its arguments. Without a shell, the latency is the hook's own.
    Direct(Vec<String>),
    Shell(String),
}

impl Launch {
    pub(crate) fn to_argv(&self) -> Vec<String> {
        match self {
            Self::Direct(argv) => argv.clone(),
            Self::Shell(script) => [platform::SHELL, "-c", script].map(String::from).into(),
        }
    }

    /// Returns the program's path, unless a shell starts it.
    pub(super) fn get_program(&self) -> Option<&str> {
        match self {
            Self::Direct(argv) => argv.first().map(String::as_str),
            Self::Shell(_) => None,
        }
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct(argv) => f.write_str(
                &argv.iter().map(|word| quote_shell_word(word)).collect::<Vec<_>>().join(" "),
            ),
            Self::Shell(script) => f.write_str(script),
        }
    }
}
