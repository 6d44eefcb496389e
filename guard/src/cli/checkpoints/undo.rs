//! The `undo` and `redo` subcommands.

use std::io::{self, IsTerminal};

use anyhow::{Context, bail};

use super::{
    context::CommandContext, format, permissions, report::UndoReport, selector::CheckpointSelector,
};
use crate::{
    host::agent_environment,
    session::{
        log::{self, EventKind},
        undo::{self, Confirmation, History, UndoOptions, UndoPlan, UndoTarget},
    },
};

pub(super) const EXAMPLES: &str = "\
Examples:
  hookrail undo                   Revert the last call; repeat to go further back
  hookrail undo --turn            Revert the last turn
  hookrail undo --session --refs  Revert a whole session, including its commits
  hookrail undo 12 -- src/app.py  Restore one file from checkpoint #12
  hookrail undo --dry-run         List what would change";

/// The arguments of `undo`.
#[derive(Debug, clap::Args)]
pub struct UndoArgs {
    #[command(flatten)]
    selector: CheckpointSelector,
    /// Also delete the files that the reverted calls created
    #[arg(long)]
    remove_new: bool,
    /// Also move branches, HEAD and the index back, unless they have been moved since
    #[arg(long)]
    refs: bool,
    #[command(flatten)]
    restore: RestoreArgs,
}

/// The arguments that `undo` and `redo` share.
#[derive(Debug, clap::Args)]
pub struct RestoreArgs {
    /// List what would change, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Also revert someone else's change, a change from another branch, or a database that is in use
    #[arg(long, short = 'y')]
    yes: bool,
}

/// The lines to print, and whether everything was reverted.
type CommandOutput = (Vec<String>, bool);

pub(super) fn run_undo(context: &CommandContext, args: &UndoArgs) -> anyhow::Result<CommandOutput> {
    let UndoArgs { selector, remove_new, refs, restore } = args;
    let (history, has_paths) =
        (context.observe_history(!restore.dry_run)?, !selector.paths.is_empty());
    let options = UndoOptions {
        paths: Vec::new(),
        removes_new: *remove_new,
        moves_refs: *refs,
        is_confirmed: restore.yes,
    };
    let plan = history
        .as_ref()
        .map(|history| selector.plan_undo(context, history, options, has_paths))
        .transpose()?;
    let (Some(history), Some(mut plan)) =
        (&history, plan.flatten().filter(UndoPlan::is_significant))
    else {
        let location = if has_paths { " at those paths" } else { "" };
        let author = if history.is_some_and(|it| it.caller.session.is_some()) {
            " of this session"
        } else {
            ""
        };
        let message = format!(
            "Nothing to undo: no change{author} is left to revert{location}. `hookrail list` shows all checkpoints."
        );
        return Ok((vec![message], true));
    };
    let saved_checkpoint = execute_plan(context, history, &mut plan, restore, "undo")?;
    let command = format!("hookrail undo{}", selector.format_arguments());
    let report = UndoReport { context, history, plan: &plan, is_dry_run: restore.dry_run };
    let mut lines =
        report.format_changes(if restore.dry_run { "Would go back to" } else { "Went back to" });
    lines.extend(report.format_kept(&command, if has_paths { " -- PATH" } else { "" }));
    lines.extend(report.format_uncovered(has_paths));
    lines.extend(saved_checkpoint.map(|number| {
        format!("The state before this is checkpoint #{number}; `hookrail redo` returns to it.")
    }));
    Ok((lines, report.is_complete()))
}

pub(super) fn run_redo(
    context: &CommandContext,
    args: &RestoreArgs,
) -> anyhow::Result<CommandOutput> {
    let history = context.observe_history(!args.dry_run)?;
    let options = UndoOptions {
        paths: Vec::new(),
        removes_new: true,
        moves_refs: true,
        is_confirmed: args.yes,
    };
    let plan_redo =
        |history| undo::plan_undo(history, context.get_settings(), &UndoTarget::Redo, &options);
    let (Some(history), Some(mut plan)) =
        (&history, history.as_ref().map(plan_redo).transpose()?.flatten())
    else {
        return Ok((vec!["Nothing to redo.".into()], true));
    };
    execute_plan(context, history, &mut plan, args, "redo")?;
    let report = UndoReport { context, history, plan: &plan, is_dry_run: args.dry_run };
    let opening = if args.dry_run {
        "Would reverse the undo and return to"
    } else {
        "Reversed the undo and returned to"
    };
    Ok((report.format_changes(opening), report.is_complete()))
}

/// Checks `plan` against the rules, has it confirmed if necessary, and applies it unless this is a
/// dry run. `verb` names it in the log. Returns the number of the checkpoint with the previous state.
fn execute_plan(
    context: &CommandContext,
    history: &History,
    plan: &mut UndoPlan,
    args: &RestoreArgs,
    verb: &str,
) -> anyhow::Result<Option<u64>> {
    permissions::skip_denied_files(context, history, plan);
    if args.dry_run {
        return Ok(None);
    }
    if !args.yes && !plan.confirmations.is_empty() {
        let reasons: Vec<String> = plan.confirmations.iter().map(describe_confirmation).collect();
        request_confirmation(&reasons.join(", and "))?;
    }
    let session = agent_environment::find_agent_session(context.env);
    let summary = format!("{verb} to checkpoint #{}", plan.first_call.checkpoint);
    log::record_event(context.env, &context.cwd, session.as_ref(), EventKind::Undo, &summary);
    undo::apply_plan(context.env, context.get_settings(), history, plan).context(
        "the undo was interrupted; run it again, or see `hookrail list` for the state before it",
    )
}

fn describe_confirmation(confirmation: &Confirmation) -> String {
    match confirmation {
        Confirmation::OtherBranch(Some(branch)) => format!(
            "these files were saved on branch {}, not on this one",
            format::escape_text(branch)
        ),
        Confirmation::OtherBranch(None) => {
            "these files were saved on a detached HEAD, not on this branch".into()
        }
        Confirmation::OtherAuthors(paths) => {
            let paths =
                format::summarize_items(paths.iter().map(|path| format::escape_bytes(path)));
            format!("this would also revert someone else's changes to {paths}")
        }
    }
}

fn request_confirmation(reason: &str) -> anyhow::Result<()> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        bail!("{reason}. Nothing was changed. Add --yes to restore the files anyway");
    }
    eprint!("Note: {reason}. Restore the files anyway? [y/N] ");
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("not confirmed, so nothing was changed");
    }
    Ok(())
}
