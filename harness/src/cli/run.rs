//! `hookspec run`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{ArgGroup, Args};
use hookspec::{
    Area, Confinement, Hook, Host, Project, Runner, escape_control_characters, report::SuiteInfo,
};

use super::{
    jobs::Jobs, output::create_progress_bar, results::ResultOptions, selection::Selection,
};

#[derive(Args)]
#[command(group(ArgGroup::new("subject")))]
pub(super) struct Run {
    /// The shell command that starts the hook [default: the hook in hookspec.toml]
    #[arg(long, group = "subject", value_name = "COMMAND")]
    hook: Option<String>,
    /// A Claude Code settings file or plugin directory, all of whose hooks are run
    #[arg(long, group = "subject", value_name = "PATH")]
    settings: Option<PathBuf>,
    /// A manifest: the hook with its config files, undo command and claimed areas
    #[arg(long, group = "subject", value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// The hook is Hookrail: every assertion of the built-in suite binds it, and its own cases run
    #[arg(long)]
    hookrail: bool,
    /// The name to show in reports
    #[arg(long)]
    name: Option<String>,
    /// The shell command that reverts the last call's changes
    #[arg(long, value_name = "COMMAND")]
    undo: Option<String>,
    /// Claim a policy requirement of the built-in suite, or `all`. Can be repeated
    #[arg(long = "policy", value_name = "ID")]
    policies: Vec<String>,
    /// The protocol: claude (default), codex, gemini, cursor, copilot, opencode, qwen, droid, kimi, pi or vscode
    #[arg(long, value_name = "NAME")]
    host: Option<Host>,
    /// Run the hook and the scenarios' scripts with all of your permissions
    #[arg(long)]
    unconfined: bool,
    /// Update expected text in the scenario files to match the hook. Never changes a decision
    #[arg(long, conflicts_with_all = ["builtin", "level", "variant_count"])]
    bless: bool,
    /// The timeout of one call [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    results: ResultOptions,
}

impl Run {
    pub(super) fn run(self) -> Result<bool> {
        // A hook on the command line is run against the built-in suite, wherever the command is run.
        let has_hook_option =
            self.hook.is_some() || self.settings.is_some() || self.manifest.is_some();
        let project = if has_hook_option { None } else { Project::find()? };
        let host = self.host.or(project.as_ref().map(Project::host)).unwrap_or_default();
        let mut hook = self.load_hook(project.as_ref())?;
        let suite = self.selection.load_suite_for(project.as_ref())?;
        let is_builtin = project.is_none() && self.selection.is_default();
        ensure!(
            !(self.bless && is_builtin),
            "--bless needs scenario files: use --scenarios or hookspec.toml"
        );
        let suite_info = SuiteInfo::from_suite(&suite);
        let expected = self.results.load_expected(&suite, host)?;
        let cases = self.selection.select_cases(suite)?;
        if self.selection.level().is_some() {
            // A level cannot be claimed in part.
            hook.areas = Area::ALL.to_vec();
        }
        let runner = Runner::new(hook, host);
        let runner = if self.bless { runner.with_blessing() } else { runner };
        if runner.confinement() == Confinement::None {
            eprintln!("hookspec: {}", Confinement::UNCONFINED_WARNING);
        }
        let bar = create_progress_bar(cases.len());
        let report = runner.run(&cases, self.jobs.get_count(), |_| bar.inc(1));
        bar.finish_and_clear();
        let mut report = report?;
        for path in runner.write_blessed_text()? {
            eprintln!("hookspec: updated expected text in {}", escape_control_characters(&path));
        }
        self.selection.record_selection(suite_info, &mut report.run);
        self.results.publish_report(report, expected)
    }

    fn load_hook(&self, project: Option<&Project>) -> Result<Hook> {
        let mut hook = match (&self.hook, &self.settings, &self.manifest, project) {
            (Some(command), ..) => Hook::command(command)?,
            (_, Some(settings), ..) => Hook::settings(settings)?,
            (_, _, Some(manifest), _) => Hook::manifest(manifest)?,
            (.., Some(project)) => project.load_hook()?,
            _ => bail!(
                "found no hookspec.toml; run `hookspec init`, or name the hook with --hook, --settings or --manifest"
            ),
        };
        hook.is_confined = !self.unconfined;
        for id in &self.policies {
            hook.claim_policy(id).map_err(|message| anyhow!(message))?;
        }
        hook.name = self.name.clone().unwrap_or(hook.name);
        if let Some(undo) = &self.undo {
            hook = hook.with_undo(undo)?;
        }
        if let Some(seconds) = self.timeout {
            hook.timeout = Duration::from_secs(seconds.into());
        }
        Ok(if self.hookrail { hook.into_hookrail()? } else { hook })
    }
}
