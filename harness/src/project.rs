//! An author's own suite, as `hookspec.toml` configures it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{
    error::Result,
    hook::Hook,
    host::Host,
    scenario::{Definitions, PROJECT_FILE, Suite},
    source_file::SourceFile,
};

/// A `hookspec.toml`: the hook, the scenario directory, and the author's requirements, rules and fixtures.
#[derive(Clone, Debug)]
pub struct Project {
    file: PathBuf,
    scenarios: PathBuf,
    host: Host,
    has_hook: bool,
    definitions: Definitions,
}

/// The keys of `hookspec.toml` that this module reads. The manifest parser rejects unknown keys.
#[derive(Deserialize)]
struct RawProject {
    scenarios: Option<PathBuf>,
    #[serde(default)]
    host: Host,
}

impl Project {
    /// The scenario directory of a project that names none.
    pub const DEFAULT_SCENARIOS: &str = "scenarios";

    /// Reads the file `path`, or the `hookspec.toml` in the directory `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = if path.is_dir() { path.join(PROJECT_FILE) } else { path.into() };
        let source = SourceFile::read(&file)?;
        let has_hook = Hook::validate_manifest(&source)?;
        let RawProject { scenarios, host } = source.parse_toml()?;
        let directory = file.parent().unwrap_or(path);
        let scenarios = directory.join(scenarios.unwrap_or_else(|| Self::DEFAULT_SCENARIOS.into()));
        Ok(Self { definitions: Definitions::read(&file)?, file, scenarios, host, has_hook })
    }

    /// Reads the `hookspec.toml` in the current directory or in its nearest ancestor, if there is one.
    pub fn find() -> Result<Option<Self>> {
        let current_directory = std::env::current_dir().unwrap_or_default();
        let file = Definitions::find_project_file(Path::new("."))?;
        // A relative path keeps the locations in messages short.
        file.map(|file| Self::read(file.strip_prefix(&current_directory).unwrap_or(&file)))
            .transpose()
    }

    /// Returns the host whose protocol the project uses by default.
    pub fn host(&self) -> Host {
        self.host
    }

    /// Returns the scenario directory.
    pub fn scenarios(&self) -> &Path {
        &self.scenarios
    }

    /// Returns the author's requirements, rules and fixtures.
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// Returns whether the project describes a hook.
    pub fn has_hook(&self) -> bool {
        self.has_hook
    }

    /// Loads the project's hook.
    pub fn load_hook(&self) -> Result<Hook> {
        Hook::manifest(&self.file)
    }

    /// Reads the project's scenarios.
    pub fn load_suite(&self) -> Result<Suite> {
        Suite::read_filtered(&self.scenarios, self.definitions.clone(), |_| true)
    }
}
