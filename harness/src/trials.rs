//! Runs scenarios under `cargo test` and cargo-nextest, with one trial for each case.

use std::{env, path::Path, process::ExitCode, sync::Arc};

use libtest_mimic::{Arguments, Completion, Trial};

use crate::{
    error::Result,
    hook::Hook,
    host::Host,
    project::Project,
    report::{CaseResult, KnownFailures, Status},
    run::Runner,
    sandbox::Confinement,
    scenario::{Case, Definitions, Suite},
    text::quote_shell_word,
};

/// The `main` of a test target that has `harness = false`.
///
/// ```no_run
/// fn main() -> hookspec::Result<std::process::ExitCode> {
///     let hook = hookspec::Hook::command("python3 guard.py")?;
///     Ok(hookspec::Trials::in_folder("tests/scenarios")?.run(hook))
/// }
/// ```
pub struct Trials {
    arguments: Arguments,
    suite: Suite,
    host: Host,
    known_failures: KnownFailures,
}

impl Trials {
    /// Creates a trial for each case of `suite`.
    pub fn new(suite: Suite) -> Self {
        Self {
            arguments: Arguments::from_args(),
            suite,
            host: Host::default(),
            known_failures: KnownFailures::default(),
        }
    }

    /// Reads the scenario files under `directory` at run time, so that a new file needs no rebuild.
    pub fn in_folder(directory: impl AsRef<Path>) -> Result<Self> {
        Self::read_directory(directory.as_ref(), Definitions::find(directory.as_ref())?)
    }

    /// Reads the scenario files of `project` at run time, and uses its host.
    ///
    /// ```no_run
    /// fn main() -> hookspec::Result<std::process::ExitCode> {
    ///     let project = hookspec::Project::read(env!("CARGO_MANIFEST_DIR"))?;
    ///     Ok(hookspec::Trials::from_project(&project)?.run(project.load_hook()?))
    /// }
    /// ```
    pub fn from_project(project: &Project) -> Result<Self> {
        Ok(Self::read_directory(project.scenarios(), project.definitions().clone())?
            .host(project.host()))
    }

    fn read_directory(directory: &Path, definitions: Definitions) -> Result<Self> {
        let mut trials = Self::new(Suite::default());
        // Nextest starts a process for each case, which need not read the other files.
        let only = trials.arguments.filter.as_ref().filter(|_| trials.arguments.exact);
        trials.suite = Suite::read_filtered(directory, definitions, |path| {
            only.is_none_or(|id| id.starts_with(path))
        })?;
        Ok(trials)
    }

    /// Uses the protocol of `host`.
    #[must_use]
    pub fn host(self, host: Host) -> Self {
        Self { host, ..self }
    }

    /// Expects the cases listed in the file at `path` to fail. One that passes is then a failure.
    pub fn known_failures(self, path: impl AsRef<Path>) -> Result<Self> {
        // With `--exact` only one file may have been read, and the other ids cannot be checked.
        let complete_suite = (!self.arguments.exact).then_some(&self.suite);
        Ok(Self { known_failures: KnownFailures::read(path, complete_suite)?, ..self })
    }

    /// Runs the trials that the command line selects. A malformed file is a failing trial.
    pub fn run(self, hook: Hook) -> ExitCode {
        let runner = Arc::new(Runner::new(hook, self.host));
        if runner.confinement() == Confinement::None && !self.arguments.list {
            eprintln!("hookspec: {}", Confinement::UNCONFINED_WARNING);
        }
        let malformed = self
            .suite
            .diagnostics()
            .iter()
            .cloned()
            .map(|(path, diagnostic)| Trial::test(path, move || Err(diagnostic.into())));
        let cases = self.suite.cases().iter().map(|case| {
            create_trial(
                Arc::clone(&runner),
                case.clone(),
                self.known_failures.contains(&case.id()),
            )
        });
        libtest_mimic::run(&self.arguments, malformed.chain(cases).collect()).exit_code()
    }
}

fn create_trial(runner: Arc<Runner>, case: Case, known_failure: bool) -> Trial {
    let excluded = runner.find_exclusion(&case).is_some();
    let trial = Trial::ignorable_test(case.id(), move || {
        let result = CaseResult { known_failure, ..runner.run_case(&case) };
        match (result.is_unexpected(), result.status) {
            (false, Status::Right) => Ok(Completion::Completed),
            (false, _) => Ok(Completion::ignored_with(result.format_headline())),
            _ => Err(format!(
                "{}{:>8}  {}",
                result.format_details(),
                "rerun",
                format_rerun_command(&result.id)
            )
            .into()),
        }
    });
    trial.with_ignored_flag(excluded)
}

fn format_rerun_command(id: &str) -> String {
    let package = env::var("CARGO_PKG_NAME").map_or_default(|name| format!(" -p {name}"));
    // Cargo names a test program after its target, with a hash added.
    let program = env::current_exe().unwrap_or_default();
    let program = program.file_stem().unwrap_or_default().to_string_lossy();
    let target = program.rsplit_once('-').map_or_default(|(name, _)| format!(" --test {name}"));
    format!("cargo test{package}{target} -- --exact {}", quote_shell_word(id))
}
