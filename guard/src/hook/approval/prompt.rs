//! Handles a submitted prompt: records that the user has replied, and executes a `hookrail allow` line.

use anyhow::{bail, ensure};
use clap::Parser;

use super::{
    command::AllowCommand,
    options::{AllowOptions, split_allow_line},
};
use crate::{
    hook::context::HookContext,
    host::Response,
    model::request::SessionId,
    session::{
        client_process::Process,
        log::Entry,
        timeline::{Timeline, TimelineEvent},
    },
    support::{files, sanitize},
};

/// The file in which Claude Code stores scheduled prompts, relative to the project.
const SCHEDULE_FILE: &str = ".claude/scheduled_tasks.json";

/// Handles the prompt event in `context`, and adds the result of a `hookrail allow` line to `response`.
pub(in crate::hook) fn handle_prompt(context: &HookContext, response: &mut Response) {
    let HookContext { env, config, payload, request, metadata } = *context;
    let client = Process::find_client();
    if let Some(client) = client {
        client.register_client(
            env,
            payload.host().settings().programs.first().unwrap_or(&payload.host().name()),
        );
    }
    let is_from_user = metadata.subagent.is_none() && !payload.is_automated_prompt();
    let is_nested = || client.is_some_and(|client| client.is_nested_client(env));
    let timeline = Timeline::new(env, request.session.as_ref());
    if is_from_user && timeline.has_events() && !is_nested() {
        timeline.append_event(&TimelineEvent::UserPrompt);
    }

    let prompt = payload.get_prompt().unwrap_or_default();
    let Some(words) = split_allow_line(&prompt) else { return };
    let options = match AllowOptions::try_parse_from(words) {
        Ok(options) => options,
        Err(error) => {
            let error = error.to_string();
            let cause = sanitize::format_excerpt(
                error.lines().next().unwrap_or_default().trim_prefix("error: "),
            );
            return response.add_shared_notice(&format!(
                "Hookrail approved nothing: {cause}. See `hookrail allow --help`."
            ));
        }
    };
    let authorize = |entry: Option<&Entry>| {
        ensure!(
            is_from_user && !is_scheduled(context),
            "only the user can approve, and this prompt came from a subagent or a schedule"
        );
        ensure!(!is_nested(), "only the user can approve, and an agent started this client");
        entry.map_or(Ok(()), |entry| ensure_same_client(context, client, entry))
    };
    let command = AllowCommand {
        env,
        config,
        cwd: &request.cwd,
        session: request.session.as_ref(),
        authorize: &authorize,
    };
    response.add_shared_notice(&match command.execute_options(&options) {
        Ok(result) if result.is_granted => {
            format!("Hookrail: {}\nThe hook has executed this prompt. Retry the denied call; do not run `hookrail allow`.", result.message)
        }
        Ok(result) => format!("Hookrail: {}\nThe hook has executed this prompt; do not run it.", result.message),
        Err(error) => format!("Hookrail approved nothing: {}.", sanitize::escape_control_characters(&format!("{error:#}"))),
    });
}

/// Returns `true` if the project schedules an allow line. Not every client version reports a prompt's source.
fn is_scheduled(context: &HookContext) -> bool {
    let directories =
        context.config.get_project_root().into_iter().chain([context.request.cwd.as_path()]);
    let mut schedules =
        directories.filter_map(|directory| files::read_text(&directory.join(SCHEDULE_FILE)).ok());
    schedules.any(|text| text.to_lowercase().contains("hookrail allow"))
}

/// Returns an error if the denial `entry` belongs to another client or session that is still running.
fn ensure_same_client(
    context: &HookContext,
    client: Option<Process>,
    entry: &Entry,
) -> anyhow::Result<()> {
    let is_other_client =
        entry.client.is_some_and(|owner| Some(owner) != client && owner.is_running());
    let session = entry.session.clone().map(SessionId);
    let is_other_active_session = session != context.request.session
        && Timeline::new(context.env, session.as_ref())
            .read_current_turn()
            .iter()
            .any(|event| !matches!(event, TimelineEvent::Approval { .. }));
    if is_other_client || is_other_active_session {
        bail!(
            "denial {} belongs to another running session; approve it there or in a terminal",
            entry.id
        );
    }
    Ok(())
}
