//! The expression language of `find`. An unsupported test evaluates to unknown.

use std::{iter::Peekable, ops::RangeInclusive, path::Path, slice::Iter, time::SystemTime};

use crate::{
    effects::posix_regex::{self, Syntax},
    model::symbolic_string::{SymbolicString, has_unknown},
    shell::{
        interpreter::{FileSystem, FileType},
        pattern,
        syntax::MAX_NESTING_DEPTH,
    },
};

/// An action that `find` applies to a matching file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Print,
    Describe,
    Delete,
    Run { command: Vec<SymbolicString>, is_batched: bool },
}

enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Glob {
        glob: String,
        whole_path: bool,
        ignore_case: bool,
    },
    Regex {
        regex: fancy_regex::Regex,
        whole_path: bool,
    },
    Kind(String),
    Empty,
    /// Matches a dangling symlink.
    DanglingSymlink,
    /// Matches a file modified later than the named file.
    Newer(String),
    /// Matches a file whose age (if `is_age`) or size is within `expected`, in multiples of `unit`
    /// seconds or bytes.
    Measure {
        expected: RangeInclusive<u64>,
        unit: u64,
        is_age: bool,
    },
    Prune,
    Action(usize),
    Unknown,
}

pub(super) struct Expression {
    test: Test,
    depths: RangeInclusive<usize>,
    pub actions: Vec<Action>,
}

pub(super) struct Candidate<'a> {
    pub file_system: &'a dyn FileSystem,
    pub cwd: Option<&'a Path>,
    pub path: &'a Path,
    pub printed_path: &'a str,
    pub kind: FileType,
    pub depth: usize,
}

pub(super) struct Outcome {
    /// Indices of the actions that may apply.
    pub actions: Vec<usize>,
    pub descends: bool,
}

type Tokens<'a> = Peekable<Iter<'a, SymbolicString>>;

impl Expression {
    pub fn parse(tokens: &[SymbolicString]) -> Self {
        let mut expression =
            Self { test: Test::Unknown, depths: 0..=usize::MAX, actions: Vec::new() };
        expression.test = expression.parse_alternatives(&mut tokens.iter().peekable(), 0);
        if expression.actions.is_empty() {
            let print = expression.add_action(Action::Print);
            expression.test = Test::All(vec![expression.test, print]);
        }
        expression
    }

    fn parse_alternatives(&mut self, tokens: &mut Tokens, level: usize) -> Test {
        let (mut any, mut all, mut negated) = (Vec::new(), Vec::new(), false);
        while let Some(word) = tokens.next() {
            let test = match word.as_symbolic() {
                ")" if level > 0 => break,
                "(" if level < MAX_NESTING_DEPTH => self.parse_alternatives(tokens, level + 1),
                "-a" | "-and" | "," => continue,
                "-o" | "-or" => {
                    any.push(Test::All(std::mem::take(&mut all)));
                    continue;
                }
                "!" | "-not" => {
                    negated = !negated;
                    continue;
                }
                name => self.parse_primary(name, tokens).unwrap_or(Test::Unknown),
            };
            all.push(if std::mem::take(&mut negated) { Test::Not(Box::new(test)) } else { test });
        }
        any.push(Test::All(all));
        Test::Any(any)
    }

    fn add_action(&mut self, action: Action) -> Test {
        self.actions.push(action);
        Test::Action(self.actions.len() - 1)
    }

    fn parse_primary(&mut self, name: &str, tokens: &mut Tokens) -> Option<Test> {
        let mut value = || tokens.next()?.as_literal();
        let whole_path = !name.contains("name") || name.contains("whole");
        Some(match name {
            "-name" | "-path" | "-wholename" => {
                Test::Glob { glob: value()?.into(), whole_path, ignore_case: false }
            }
            "-iname" | "-ipath" | "-iwholename" => {
                Test::Glob { glob: value()?.to_lowercase(), whole_path, ignore_case: true }
            }
            "-regex" | "-iregex" => {
                let pattern = value()?;
                // The default syntax is Emacs's: POSIX basic, except that unescaped `?` and `+` are
                // operators.
                let (pattern, syntax) = if pattern.contains(r"\(") {
                    (&*pattern.replace('?', r"\?").replace('+', r"\+"), Syntax::Basic)
                } else {
                    (pattern, Syntax::Extended)
                };
                Test::Regex {
                    regex: posix_regex::compile_pattern(
                        &format!("^(?:{})$", posix_regex::translate_pattern(pattern, syntax)),
                        name == "-iregex",
                    )?,
                    whole_path,
                }
            }
            "-nameregex" => {
                Test::Regex { regex: posix_regex::compile_pattern(value()?, true)?, whole_path }
            }
            "-type" => Test::Kind(value()?.into()),
            "-xtype" => value().filter(|kind| *kind == "l").map(|_| Test::DanglingSymlink)?,
            "-newer" => Test::Newer(value()?.into()),
            "-empty" => Test::Empty,
            "-mtime" | "-mmin" => Test::Measure {
                expected: parse_range(value()?)?,
                unit: if name == "-mmin" { 60 } else { 86_400 },
                is_age: true,
            },
            "-size" => {
                let size = value()?;
                let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
                let unit = units
                    .iter()
                    .find(|(letter, _)| size.ends_with(*letter))
                    .map_or(512, |(_, unit)| *unit);
                Test::Measure {
                    expected: parse_range(size.trim_end_matches(char::is_alphabetic))?,
                    unit,
                    is_age: false,
                }
            }
            "-maxdepth" | "-mindepth" => {
                let depth = value()?.parse().ok()?;
                self.depths = if name == "-maxdepth" {
                    *self.depths.start()..=depth
                } else {
                    depth..=*self.depths.end()
                };
                Test::All(Vec::new())
            }
            "-depth" | "-xdev" | "-mount" | "-true" | "-follow" | "-noleaf" => {
                Test::All(Vec::new())
            }
            "-false" => Test::Any(Vec::new()),
            "-prune" => Test::Prune,
            "-print" | "-print0" => self.add_action(Action::Print),
            "-delete" => self.add_action(Action::Delete),
            "-ls" => self.add_action(Action::Describe),
            "-printf" => {
                value();
                self.add_action(Action::Describe)
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let command = std::iter::from_fn(|| {
                    tokens
                        .next_if(|word| !word.equals_literal(";") && !word.equals_literal("+"))
                        .cloned()
                })
                .collect();
                let is_batched = tokens.next().is_some_and(|word| word.equals_literal("+"));
                Test::All(vec![self.add_action(Action::Run { command, is_batched }), Test::Unknown])
            }
            _ => return None,
        })
    }

    pub fn evaluate_candidate(&self, candidate: &Candidate) -> Outcome {
        let mut outcome =
            Outcome { actions: Vec::new(), descends: candidate.depth < *self.depths.end() };
        if self.depths.contains(&candidate.depth) {
            self.test.evaluate_test(candidate, true, &mut outcome);
        }
        outcome
    }
}

/// Parses a numeric argument of the form `+n`, `-n` or `n`.
fn parse_range(text: &str) -> Option<RangeInclusive<u64>> {
    let number: u64 = text.trim_start_matches(['+', '-']).parse().ok()?;
    Some(match text.chars().next() {
        Some('+') => number.checked_add(1)?..=u64::MAX,
        Some('-') => 0..=number.checked_sub(1)?,
        _ => number..=number,
    })
}

impl Test {
    /// Evaluates the test on `candidate`, returning `None` if the result is unknown. `is_reached`
    /// is true if every preceding test had a known result.
    fn evaluate_test(
        &self,
        candidate: &Candidate,
        is_reached: bool,
        outcome: &mut Outcome,
    ) -> Option<bool> {
        let file_system = candidate.file_system;
        let subject = |whole_path: bool| {
            let name =
                candidate.printed_path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            Some(if whole_path { candidate.printed_path } else { name })
                .filter(|text| !has_unknown(text))
        };
        match self {
            Self::All(tests) | Self::Any(tests) => {
                let short_circuit_value = matches!(self, Self::Any(_));
                let mut is_known = true;
                for test in tests {
                    match test.evaluate_test(candidate, is_reached && is_known, outcome) {
                        Some(result) if result == short_circuit_value => {
                            return Some(short_circuit_value);
                        }
                        result => is_known &= result.is_some(),
                    }
                }
                is_known.then_some(!short_circuit_value)
            }
            Self::Not(test) => {
                test.evaluate_test(candidate, is_reached, outcome).map(|result| !result)
            }
            Self::Glob { glob, whole_path, ignore_case: true } => {
                Some(pattern::matches_pattern(glob, &subject(*whole_path)?.to_lowercase()))
            }
            Self::Glob { glob, whole_path, .. } => {
                Some(pattern::matches_pattern(glob, subject(*whole_path)?))
            }
            Self::Regex { regex, whole_path } => regex.is_match(subject(*whole_path)?).ok(),
            Self::Kind(letters) => Some(letters.contains(match candidate.kind {
                FileType::File => 'f',
                FileType::Directory => 'd',
                FileType::Symlink => 'l',
            })),
            Self::DanglingSymlink => Some(
                candidate.kind == FileType::Symlink
                    && file_system.get_file_type(candidate.path, true).is_none(),
            ),
            Self::Newer(name) => {
                let get_modified_time =
                    |path: &Path| Some(file_system.get_metadata(path)?.modified_at);
                Some(
                    get_modified_time(candidate.path)?
                        > get_modified_time(&candidate.cwd?.join(name))?,
                )
            }
            Self::Empty if candidate.kind == FileType::Directory => file_system
                .get_metadata(candidate.path)
                .map(|_| file_system.list_directory(candidate.path).is_empty()),
            Self::Empty => Some(file_system.get_metadata(candidate.path)?.size == 0),
            Self::Measure { expected, unit, is_age } => {
                let metadata = file_system.get_metadata(candidate.path)?;
                let age = || {
                    Some(
                        SystemTime::now()
                            .duration_since(metadata.modified_at)
                            .unwrap_or_default()
                            .as_secs(),
                    )
                };
                Some(expected.contains(&if *is_age {
                    age()? / unit
                } else {
                    metadata.size.div_ceil(*unit)
                }))
            }
            Self::Prune => {
                outcome.descends &= !is_reached;
                Some(true)
            }
            Self::Action(index) => {
                outcome.actions.push(*index);
                Some(true)
            }
            Self::Unknown => None,
        }
    }
}
