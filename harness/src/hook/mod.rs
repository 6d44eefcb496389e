//! Describes the hook under test: its handlers, and the files and permissions that they need.

mod handler;
mod launch;
mod manifest;
mod matcher;
mod project_copy;
mod resolver;
mod settings;
mod shell_words;

use std::{path::Path, time::Duration};

pub(crate) use handler::{Endpoint, Handler};
use hookspec_specs::{Area, REQUIREMENTS, RequirementId};
pub(crate) use launch::Launch;
pub(crate) use matcher::MatchResult;
use resolver::CommandResolver;

use crate::{
    error::{Error, PathContext, Result},
    platform,
    sandbox::HookResources,
    source_file::format_unknown_name,
};

/// A hook to test.
#[derive(Clone, Debug)]
pub struct Hook {
    /// The hook's name in reports.
    pub name: String,
    /// The hook's version in reports.
    pub version: Option<String>,
    /// A remark that reports show next to the scores.
    pub note: Option<String>,
    /// The areas that the hook claims. Cases of other areas are neither run nor scored.
    pub areas: Vec<Area>,
    /// The policy requirements that the hook claims in a reference suite.
    pub policies: Vec<RequirementId>,
    /// The timeout of one call, unless a handler sets its own.
    pub timeout: Duration,
    /// Whether the hook and the scenarios' commands are confined where the system allows it. The default is `true`.
    pub is_confined: bool,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) undo: Option<Launch>,
    /// Starts the server of the HTTP handlers in each sandbox.
    pub(crate) server: Option<Launch>,
    /// Prints the hook's version.
    pub(crate) version_command: Option<Launch>,
    pub(crate) resources: HookResources,
    /// The path of the `hookrail` program, if this hook is Hookrail.
    pub(crate) hookrail: Option<String>,
}

impl Hook {
    /// Creates a hook that runs the shell command `command` for every event and tool.
    /// Relative paths in it are resolved against the current directory.
    pub fn command(command: &str) -> Result<Self> {
        let mut hook = Self::new(command);
        let launch = hook.create_resolver(Path::new("."))?.resolve_command(command)?;
        hook.handlers.push(Handler::from_launch(launch));
        Ok(hook)
    }

    /// Creates a hook that runs `program` without arguments for every event and tool.
    pub fn program(program: impl AsRef<Path>) -> Result<Self> {
        let program = program.as_ref();
        let mut hook = Self::new(&program.file_stem().unwrap_or_default().to_string_lossy());
        let argv = vec![program.to_string_lossy().into()];
        let launch = hook.create_resolver(Path::new("."))?.resolve_argv(argv)?;
        hook.handlers.push(Handler::from_launch(launch));
        Ok(hook)
    }

    /// Marks this hook as Hookrail, the reference hook of the built-in suite. Every assertion in that
    /// suite then binds it, its own scenarios run, and `hookrail` is on `PATH`.
    pub fn into_hookrail(mut self) -> Result<Self> {
        let mut programs: Vec<_> = (self.handlers.iter())
            .map(|handler| match &handler.endpoint {
                Endpoint::Command(launch) => launch.get_program(),
                Endpoint::Http(_) => None,
            })
            .collect();
        programs.dedup();
        let [Some(program)] = programs[..] else {
            return Err(Error::CannotStart(
                "give Hookrail as one program with plain arguments".into(),
            ));
        };
        let program =
            platform::canonicalize_path(Path::new(program)).with_path(Path::new(program))?;
        self.hookrail = Some(program.display().to_string());
        self.resources.programs.insert("hookrail".into(), program);
        Ok(self)
    }

    /// Sets the shell command that reverts the last call's changes.
    pub fn with_undo(mut self, command: &str) -> Result<Self> {
        self.undo = Some(self.create_resolver(Path::new("."))?.resolve_command(command)?);
        Ok(self)
    }

    /// Claims the policy requirement `id`, or every one if `id` is `all`. The error names the nearest valid id.
    pub fn claim_policy(&mut self, id: &str) -> Result<(), String> {
        let policies = REQUIREMENTS.iter().filter(|requirement| requirement.policy);
        let claimed: Vec<_> =
            policies.clone().filter(|policy| id == "all" || id == policy.name).collect();
        if claimed.is_empty() {
            return Err(format_unknown_name("policy", id, policies.map(|policy| policy.name)));
        }
        self.policies.extend(claimed.iter().map(|policy| policy.id));
        Ok(())
    }

    fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            version: None,
            note: None,
            areas: Area::ALL.to_vec(),
            policies: Vec::new(),
            timeout: Duration::from_secs(30),
            is_confined: true,
            handlers: Vec::new(),
            undo: None,
            server: None,
            version_command: None,
            resources: HookResources::default(),
            hookrail: None,
        }
    }

    fn create_resolver(&mut self, base: &Path) -> Result<CommandResolver<'_>> {
        CommandResolver::new(base, None, &mut self.resources)
    }
}
