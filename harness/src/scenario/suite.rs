//! Discovers scenario files and selects cases.

use std::{fmt, fs, path::Path, str::FromStr};

use super::{
    case::Case,
    definitions::{Definitions, PROJECT_FILE},
    parse,
};
use crate::{
    error::{Diagnostic, PathContext, Result},
    source_file::SourceFile,
};

/// The cases of a set of scenario files, and the diagnostics of the malformed files.
#[derive(Debug, Default)]
pub struct Suite {
    cases: Vec<Case>,
    /// Each diagnostic with its file's path in the suite.
    diagnostics: Vec<(String, Diagnostic)>,
    definitions: Definitions,
}

impl Suite {
    /// Returns the reference suite that is compiled into this crate.
    #[cfg(feature = "suite")]
    pub fn embedded() -> Self {
        Self::from_files("scenarios/suite", hookspec_scenarios::FILES.iter().copied())
    }

    /// Parses the embedded `files` of a reference suite, whose paths are relative to `directory` in the source tree.
    #[cfg(feature = "suite")]
    pub(crate) fn from_files<'a>(
        directory: &str,
        files: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Self {
        let mut suite = Self { definitions: Definitions::reference_suite(), ..Self::default() };
        for (path, bytes) in files {
            suite.add_file(path, format!("{directory}/{path}"), bytes);
        }
        suite
    }

    /// Reads every `.toml` file under the directory `root`, or the single file `root`.
    /// The definitions come from the nearest `hookspec.toml` in `root` or its ancestors.
    pub fn read(root: impl AsRef<Path>) -> Result<Self> {
        Self::read_filtered(root.as_ref(), Definitions::find(root.as_ref())?, |_| true)
    }

    /// Reads the files under `root` whose path in the suite satisfies `predicate`.
    pub(crate) fn read_filtered(
        root: &Path,
        definitions: Definitions,
        predicate: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut suite = Self { definitions, ..Self::default() };
        let base = if root.metadata().with_path(root)?.is_dir() {
            root
        } else {
            root.parent().unwrap_or(root)
        };
        let walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        // Editors and archivers leave hidden files such as `._case.toml` and `.#case.toml`.
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            let entry = entry.map_err(std::io::Error::from).with_path(root)?;
            let file = entry.path();
            let is_toml = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
                && entry.file_name() != PROJECT_FILE;
            let path = file.strip_prefix(base).unwrap_or(file).to_string_lossy().replace('\\', "/");
            if !entry.file_type().is_dir() && (is_toml || entry.depth() == 0) && predicate(&path) {
                suite.add_file(&path, file.display().to_string(), &fs::read(file).with_path(file)?);
            }
        }
        Ok(suite)
    }

    /// Parses `text` as a scenario file with the suite path `path`.
    pub fn parse(path: &str, text: &str) -> Self {
        let mut suite = Self::default();
        suite.add_file(path, path.into(), text.as_bytes());
        suite
    }

    fn add_file(&mut self, path: &str, location: String, bytes: &[u8]) {
        match SourceFile::new(location, bytes)
            .and_then(|source| parse::parse_cases(path, &source, &self.definitions))
        {
            Ok(cases) => self.cases.extend(cases),
            Err(diagnostic) => self.diagnostics.push((path.into(), diagnostic)),
        }
    }

    /// Returns the cases of the well-formed files, ordered by path and then by line.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Returns the requirements, rules and fixtures that the suite's author defined.
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// Returns the path and the diagnostic of each malformed file.
    pub fn diagnostics(&self) -> &[(String, Diagnostic)] {
        &self.diagnostics
    }

    /// Keeps the cases whose id contains one of `filters`, or whose requirement, policy or area is one.
    /// A filter that is a whole id selects that case alone. No filters keep everything.
    #[must_use]
    pub fn filter_cases(mut self, filters: &[String]) -> Self {
        if filters.is_empty() {
            return self;
        }
        let (ids, substrings): (Vec<_>, Vec<_>) =
            filters.iter().partition(|&filter| self.cases.iter().any(|case| case.id() == *filter));
        self.cases.retain(|case| {
            let (id, requirement) = (case.id(), case.requirement.as_deref());
            ids.contains(&&id)
                || substrings.iter().any(|&part| {
                    id.contains(part)
                        || requirement.is_some_and(|requirement| requirement.name == *part)
                        || case.get_policy().is_some_and(|policy| policy.name == *part)
                        || case.get_area().is_some_and(|area| area.name() == part)
                })
        });
        self.diagnostics.retain(|(path, _)| {
            filters.iter().any(|filter| path.contains(filter) || filter.starts_with(path))
        });
        self
    }

    /// Keeps the files of `shard`. Files are not split, so that each setup runs once.
    #[must_use]
    pub fn select_shard(mut self, shard: Shard) -> Self {
        let files = self.cases.chunk_by(|a, b| a.file.path == b.file.path);
        self.cases = files.skip(shard.index - 1).step_by(shard.count).flatten().cloned().collect();
        self
    }
}

/// One of several partitions of a suite, written as `2/5`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            })
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected K/N, such as 2/5 for the second of five shards")
    }
}
