//! Sends two payloads to a registered hook command and interprets its responses as the host would.

use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use hookspec_specs::{Decision, RuleId};

use super::finding::{DoctorContext, Finding};
use crate::{
    host::{Host, Payload, ResponseTemplate, settings::entry::FALLBACK_DIRECTORIES},
    support::{environment::Environment, platform, process, sanitize},
};

/// A command that every profile denies. It is only analyzed, never executed.
const DENIED_COMMAND: &str = "hookrail uninstall";
const PASSED_COMMAND: &str = "true";
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns the file that the host's shell would execute for the command name `program`.
pub(super) fn locate_program(context: &DoctorContext, program: &str) -> Option<PathBuf> {
    if !program.contains(['/', '\\']) {
        return find_installed_program(context.env, program);
    }
    let (first, rest) = program.split_once('/').unwrap_or((program, ""));
    let path = match first.strip_prefix('$').map(|name| name.trim_matches(['{', '}'])) {
        Some(name) if name.ends_with("_PROJECT_DIR") => context.project.join(rest),
        Some(name) => Path::new(&context.env.var(name)?).join(rest),
        None => platform::resolve_path(context.env, context.project, program),
    };
    path.is_file().then_some(path)
}

/// Returns `true` if `path` is inside the project and is not the running binary.
pub(super) fn is_project_file(context: &DoctorContext, path: &Path) -> bool {
    let inside = |path: &Path| path.starts_with(context.project);
    !context.program.is_same_file(path)
        && (inside(path) || platform::canonicalize(path).is_ok_and(|canonical| inside(&canonical)))
}

/// Checks that `program`, registered by `source`, denies a harmful call and passes a harmless one.
pub(super) fn probe_command(
    context: &DoctorContext,
    host: Host,
    program: &Path,
    arguments: &[String],
    source: &str,
    remedy: &str,
) -> Finding {
    let display_path = context.format_path(program);
    match find_wrong_response(host, program, arguments) {
        Ok(None) => Finding::from_success(format!(
            "{source} runs {display_path}, which denied a harmful call and passed a harmless one"
        )),
        Ok(Some(response)) => {
            Finding::from_error(format!("{source} runs {display_path}, which {response}"), remedy)
        }
        Err(cause) => Finding::from_error(
            format!("{source} runs {display_path}, which failed: {cause}"),
            remedy,
        ),
    }
}

fn find_wrong_response(
    host: Host,
    program: &Path,
    arguments: &[String],
) -> io::Result<Option<String>> {
    // Use a temporary directory, so that the probe creates no log entry and no checkpoint.
    let scratch = tempfile::tempdir()?;
    for (line, harmful) in [(DENIED_COMMAND, true), (PASSED_COMMAND, false)] {
        let payload = host.build_shell_payload(scratch.path(), line);
        let mut command = Command::new(program);
        command.args(arguments).env("XDG_STATE_HOME", scratch.path().join("state"));
        let output = process::run_with_timeout(command, &payload, PROBE_TIMEOUT)?;

        let denial = Payload::parse(&payload)
            .with_host(host)
            .select_templates()
            .select_template(Decision::Deny);
        let response_text = String::from_utf8_lossy(if *denial == ResponseTemplate::Block {
            &output.stderr
        } else {
            &output.stdout
        });
        let denied = output.status.code() == Some(denial.exit_code().into())
            && (*denial == ResponseTemplate::Block
                || ["\"deny\"", "\"block\""].iter().any(|word| response_text.contains(word)));
        let failure = match harmful {
            true if denied && response_text.contains(RuleId::TamperWithGuard.get_rule().name) => {
                continue;
            }
            false if output.status.success() && !denied => continue,
            true => "did not deny a harmful call",
            false => "did not pass a harmless call",
        };
        let detail = sanitize::format_excerpt(String::from_utf8_lossy(&output.stderr).trim());
        return Ok(Some(format!("{failure} ({}) {detail}", output.status).trim_end().into()));
    }
    Ok(None)
}

/// Returns the binary that a committed entry or the plugin would run for the bare name `program`.
pub(super) fn find_installed_program(env: &Environment, program: &str) -> Option<PathBuf> {
    let file_name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let mut candidates =
        FALLBACK_DIRECTORIES.iter().filter_map(|it| Some(env.home()?.join(it).join(&file_name)));
    platform::find_program(env, program).or_else(|| candidates.find(|path| path.is_file()))
}
