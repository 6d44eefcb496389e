//! A search for lines, as `grep`, `rg`, `git grep` and the hosts' search tools perform it.

use std::cell::OnceCell;

use super::{
    options::Options,
    posix_regex::{Syntax, translate_pattern},
};
use crate::{
    model::symbolic_string::SymbolicString, shell::interpreter::SymbolicPath,
    support::lazy_regex::LazyRegex,
};

/// A search for matching lines in files and directories.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// The files and directories to search, each with its argument text.
    pub roots: Vec<(SymbolicPath, String)>,
    /// Selects the matching lines.
    pub lines: LineFilter,
    /// Selects what is printed for a match.
    pub output_mode: OutputMode,
    /// Selects the files that are searched under a directory.
    pub file_filter: FileFilter,
}

/// The condition that a line must meet to match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineFilter {
    /// A regular expression. `None` when it is unknown, so that any line may match.
    pub pattern: Option<String>,
    /// Whether letter case is ignored.
    pub ignore_case: bool,
    /// Whether non-matching lines are selected.
    pub invert: bool,
    /// The number of lines that are also printed before and after each match.
    pub context_lines: [usize; 2],
}

/// What a search prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputMode {
    /// Whole lines.
    Lines,
    /// Only the text that matched.
    Matches,
    /// The names of the files.
    Names,
    /// A count, or nothing.
    Nothing,
}

/// Selects the files that a search opens under a directory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileFilter {
    /// Whether the search descends into directories.
    pub recursive: bool,
    /// Whether dotfiles are searched.
    pub hidden: bool,
    /// Whether files that git ignores are searched.
    pub ignored: bool,
    /// Whether untracked files are searched.
    pub untracked: bool,
    /// Whether a file that matches `include` is searched even if it is hidden or ignored, as in
    /// ripgrep.
    pub include_overrides_ignore: bool,
    /// Include globs. If there are any, a file must match one.
    pub include: Vec<String>,
    /// Globs of excluded files and directories.
    pub exclude: Vec<String>,
}

impl FileFilter {
    /// Adds a ripgrep glob, which excludes if it starts with `!`.
    pub fn add_glob(&mut self, glob: &str) {
        match glob.strip_prefix('!') {
            Some(glob) => self.exclude.push(glob.into()),
            None => self.include.push(glob.into()),
        }
    }
}

/// Matches lines against a [`LineFilter`]. The pattern is compiled on first use.
pub struct Matcher<'a> {
    lines: &'a LineFilter,
    regex: OnceCell<Option<LazyRegex>>,
}

impl<'a> Matcher<'a> {
    /// Creates a matcher for the filter `lines`.
    pub fn new(lines: &'a LineFilter) -> Self {
        Self { lines, regex: OnceCell::new() }
    }

    pub(super) fn get_regex(&self) -> Option<&LazyRegex> {
        self.regex
            .get_or_init(|| {
                LazyRegex::new(self.lines.pattern.as_deref()?, self.lines.ignore_case).ok()
            })
            .as_ref()
    }

    /// Returns true if `line` is selected, or if the pattern is unknown.
    pub fn matches_line(&self, line: &str) -> bool {
        let found = self
            .get_regex()
            .and_then(|regex| regex.find_match(line, &line.to_ascii_lowercase()).ok());
        found.is_none_or(|found| found.is_some() != self.lines.invert)
    }

    /// Returns the indices of the `lines` that are printed: the matches and their context.
    pub fn select_lines(&self, lines: &[impl AsRef<str>]) -> Vec<usize> {
        self.add_context(lines.iter().map(|line| self.matches_line(line.as_ref())))
    }

    /// Returns the indices of the lines that are printed, given for each line whether it matches.
    pub fn add_context(&self, matches: impl ExactSizeIterator<Item = bool>) -> Vec<usize> {
        let ([before, after], line_count) = (self.lines.context_lines, matches.len());
        let mut indices: Vec<usize> = Vec::new();
        for (index, _) in matches.enumerate().filter(|(_, is_match)| *is_match) {
            let start = index.saturating_sub(before).max(indices.last().map_or(0, |last| last + 1));
            indices.extend(start..=index.saturating_add(after).min(line_count - 1));
        }
        indices
    }

    /// Returns the matching substrings of `line`, one per line, or all of `line` if the pattern is
    /// unknown.
    pub fn extract_matches(&self, line: &str) -> String {
        let regex = self.get_regex().and_then(|regex| regex.get_or_compile().ok());
        let substrings = regex.and_then(|regex| {
            regex
                .find_iter(line)
                .map(|found| Some(found.ok()?.as_str()))
                .collect::<Option<Vec<_>>>()
        });
        substrings.map_or(line.into(), |substrings| substrings.join("\n"))
    }
}

/// Returns the line filter and output mode that `options` specify, and the operands that follow the
/// pattern.
pub(super) fn parse_search_options(
    options: &Options,
    syntax: Syntax,
) -> (LineFilter, OutputMode, &[SymbolicString]) {
    let inline =
        usize::from(!options.has_any(&["-e", "-f", "--files"])).min(options.operands.len());
    let (pattern, files) = options.operands.split_at(inline);
    let syntax = if options.has("-F") {
        Syntax::Fixed
    } else if options.has("-E") {
        Syntax::Extended
    } else {
        syntax
    };
    let patterns: Option<Vec<String>> = pattern
        .iter()
        .chain(options.get_values("-e"))
        .map(|word| Some(translate_pattern(word.as_literal()?, syntax)))
        .collect();
    let pattern = patterns
        .filter(|_| !options.has("-f"))
        .map(|patterns| patterns.join("|").replace('\n', "|"));
    let pattern = pattern.map(|pattern| {
        if options.has("-x") {
            format!("^(?:{pattern})$")
        } else if options.has("-w") {
            format!(r"\b(?:{pattern})\b")
        } else {
            pattern
        }
    });
    let is_smart = options.has("--smart-case")
        && pattern.as_ref().is_some_and(|pattern| !pattern.contains(char::is_uppercase));
    let output_mode = match () {
        () if options.has_any(&["-c", "-q"]) => OutputMode::Nothing,
        () if options.has_any(&["-l", "--files-without-match", "--files", "--name-only"]) => {
            OutputMode::Names
        }
        () if options.has("-o") => OutputMode::Matches,
        () => OutputMode::Lines,
    };
    let invert = options.has_any(&["-v", "--files-without-match"]);
    // `-5` is short for `-C 5`, and `--passthru` prints every line.
    let has_unparsed_context = options.has("--passthru")
        || ["-1", "-2", "-3", "-4", "-5", "-6", "-7", "-8", "-9"]
            .iter()
            .any(|name| options.has(name));
    let context_lines = ["-B", "-A"].map(|name| {
        match options.get_value(name).or_else(|| options.get_value("-C")) {
            Some(count) => {
                count.as_literal().and_then(|count| count.parse().ok()).unwrap_or(usize::MAX)
            }
            None if has_unparsed_context => usize::MAX,
            None => 0,
        }
    });
    (
        LineFilter { pattern, ignore_case: options.has("-i") || is_smart, invert, context_lines },
        output_mode,
        files,
    )
}
