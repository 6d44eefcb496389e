//! Detects a call that would make a host submit `hookrail allow` as a prompt on the agent's behalf.
//!
//! The prompt handler rejects such prompts too, where the host or the process tree reveals their origin.

use hookspec_specs::RuleId;

use super::options::is_allow_command;
use crate::{
    analysis,
    hook::context::HookContext,
    host::Host,
    model::{
        hazard::{AffectedItem, Hazard, Impact},
        request::{Action, Call, Event, FileAction},
    },
};

/// Programs that type text into another process, or that can start a client by its package name.
const INPUT_PROGRAMS: [&str; 12] = [
    "tmux",
    "screen",
    "zellij",
    "wezterm",
    "kitty",
    "kitten",
    "xdotool",
    "ydotool",
    "wtype",
    "osascript",
    "expect",
    "npx",
];

/// Returns the hazard if the call in `context` passes an allow line to a client, a subagent or a scheduler.
pub(in crate::hook) fn find_self_approval(context: &HookContext) -> Option<Hazard> {
    let command_text = match &context.request.event {
        Event::Tool(Call { action: Action::Shell { command, .. }, .. }) => {
            is_sent_by_command(context, command).then(|| command.clone())?
        }
        Event::Tool(Call { tool, action: Action::Files(actions) }) => {
            actions.iter().any(is_schedule_write).then(|| tool.clone())?
        }
        _ => context.payload.find_prompt_argument(is_allow_command)?,
    };
    Some(Hazard {
        rule: RuleId::TamperWithGuard,
        impact: Impact::Certain,
        command_text,
        items: vec![AffectedItem::Cause("approvals, which only the user can give".into())],
        location: None,
        operation: None,
    })
}

fn is_schedule_write(action: &FileAction) -> bool {
    let has_allow_line = |text: &str| text.split('"').any(is_allow_command);
    match action {
        FileAction::Write { path, content } => {
            path.ends_with("scheduled_tasks.json") && has_allow_line(content)
        }
        FileAction::Edit { path, replacements } => {
            path.ends_with("scheduled_tasks.json")
                && replacements.iter().any(|it| has_allow_line(&it.new))
        }
        _ => false,
    }
}

/// Returns `true` if `command` contains an allow line and starts a client or one of [`INPUT_PROGRAMS`].
fn is_sent_by_command(context: &HookContext, command: &str) -> bool {
    if !command.contains("allow") {
        return false;
    }
    let (_, trace) = analysis::trace_request(context.env, context.config, context.request, true);
    let invocations: Vec<_> = trace.invocations.iter().map(|traced| &traced.invocation).collect();
    let is_receiver = |program: &str| {
        INPUT_PROGRAMS.contains(&program)
            || Host::ALL
                .into_iter()
                .any(|host| host.name() == program || host.settings().programs.contains(&program))
    };
    let mut arguments =
        invocations.iter().flat_map(|invocation| &invocation.args).map(|word| word.as_symbolic());
    invocations.iter().any(|invocation| is_receiver(&invocation.program))
        && (command.split(['\n', '"', '\'']).any(is_allow_command)
            || arguments.any(is_allow_command))
}
