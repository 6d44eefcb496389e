//! User-defined rules (`[[custom]]`) and permissions (`[[allow]]`).

use std::{collections::BTreeSet, path::PathBuf};

use hookspec_specs::Decision;
use serde::{Deserialize, Serialize};

use super::argument_pattern::ArgumentPattern;
use crate::support::lazy_regex::LazyRegex;

/// A custom rule from a config file.
#[derive(Clone, Debug)]
pub(crate) struct CustomRule {
    pub id: String,
    pub matcher: Matcher,
    pub decision: Decision,
    pub reason: Option<String>,
    pub alternative: Option<String>,
    pub examples: Vec<Example>,
}

/// An `[[allow]]` entry. It overrides a finding if all of its conditions hold.
#[derive(Clone, Debug)]
pub(crate) struct AllowEntry {
    /// The invocation or tool that caused the finding.
    pub matcher: Option<Matcher>,
    pub rule: Option<String>,
    pub targets: Option<BTreeSet<String>>,
    pub arguments: Option<BTreeSet<String>>,
    /// The root of the main worktree of the only repository in which the entry applies.
    pub repository: Option<PathBuf>,
    pub examples: Vec<Example>,
}

impl AllowEntry {
    /// Describes the entry's conditions on one line.
    pub fn format_conditions(&self) -> String {
        let join =
            |words: &BTreeSet<String>| Vec::from_iter(words.iter().map(String::as_str)).join(", ");
        let parts = [
            self.matcher.as_ref().map(|matcher| format!("`{}`", matcher.source_text())),
            self.rule.clone(),
            self.targets.as_ref().filter(|it| !it.is_empty()).map(|it| format!("for {}", join(it))),
            self.arguments
                .as_ref()
                .filter(|it| !it.is_empty())
                .map(|it| format!("with {}", join(it))),
            self.repository.as_ref().map(|root| format!("in {}", root.display())),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// A command line, or a tool name, that `hookrail rules` tests against a matcher.
#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub text: String,
    pub must_match: bool,
}

/// The unparsed form of a [`Matcher`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum MatcherSource {
    Arguments { command: String, unless: Vec<String> },
    Invocation(String),
    Text(String),
    Tool(String),
}

/// The condition of a custom rule or an `[[allow]]` entry.
#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    /// Matches an invocation by program, operands and options.
    Arguments(ArgumentPattern),
    /// Matches a regex against an invocation's words, joined with spaces.
    Invocation(LazyRegex),
    /// Matches a regex against the raw command text, including quoted parts, as damage-control does.
    Text(LazyRegex),
    /// Matches a glob against the host's name for the tool.
    Tool(String),
}

impl Matcher {
    /// Parses `source`. The error is a message for the user.
    pub fn from_source(source: MatcherSource) -> Result<Self, String> {
        match source {
            MatcherSource::Arguments { command, unless } => ArgumentPattern::new(&command, unless)
                .map(Self::Arguments)
                .ok_or_else(|| "`command` is empty".into()),
            MatcherSource::Invocation(pattern) => {
                LazyRegex::new(&pattern, false).map(Self::Invocation)
            }
            MatcherSource::Text(pattern) => LazyRegex::new(&pattern, true).map(Self::Text),
            MatcherSource::Tool(glob) if glob.trim().is_empty() => Err("`tool` is empty".into()),
            MatcherSource::Tool(glob) => Ok(Self::Tool(glob)),
        }
    }

    pub fn to_source(&self) -> MatcherSource {
        let text = self.source_text().to_owned();
        match self {
            Self::Arguments(pattern) => {
                MatcherSource::Arguments { command: text, unless: pattern.unless.clone() }
            }
            Self::Invocation(_) => MatcherSource::Invocation(text),
            Self::Text(_) => MatcherSource::Text(text),
            Self::Tool(_) => MatcherSource::Tool(text),
        }
    }

    /// Returns the pattern as written in the config file.
    pub fn source_text(&self) -> &str {
        match self {
            Self::Arguments(pattern) => &pattern.source_text,
            Self::Invocation(regex) | Self::Text(regex) => &regex.source_text,
            Self::Tool(glob) => glob,
        }
    }

    /// Returns a substring that the command text or an invocation must contain, ignoring ASCII case. It may be empty.
    pub fn find_required_literal(&self) -> &str {
        match self {
            Self::Arguments(pattern) => pattern.get_literal_program().unwrap_or_default(),
            Self::Invocation(regex) | Self::Text(regex) => regex.find_longest_literal(),
            Self::Tool(_) => "",
        }
    }
}
