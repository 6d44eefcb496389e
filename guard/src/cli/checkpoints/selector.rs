//! The arguments with which `undo` and `diff` select what to revert.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Context, bail};

use super::{context::CommandContext, format};
use crate::{
    session::{
        change_log::SessionKey,
        projects::canonicalize_existing_prefix,
        undo::{self, History, UndoOptions, UndoPlan, UndoTarget},
    },
    support::files,
};

/// What to revert, and in which files.
#[derive(Debug, clap::Args)]
pub struct CheckpointSelector {
    /// A checkpoint number from `hookrail list` [default: the last call, and an earlier one on each repeat]
    #[arg(value_name = "N", value_parser = parse_number, group = "target")]
    number: Option<u64>,
    /// The last turn in which something changed
    #[arg(long, group = "target")]
    turn: bool,
    /// All calls of a session [default: the calling agent's, or else the latest in this project]
    #[arg(long, value_name = "ID", group = "target")]
    session: Option<Option<String>>,
    /// The call with this id, from a report of lost data or from `hookrail list --json`
    #[arg(long, value_name = "ID", group = "target")]
    call: Option<String>,
    /// Only these files and directories
    #[arg(last = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
}

fn parse_number(text: &str) -> Result<u64, &'static str> {
    text.trim_start_matches('#')
        .parse()
        .map_err(|_| "expected a number from `hookrail list`; paths go after `--`")
}

impl CheckpointSelector {
    /// Returns whether no checkpoint, turn, session or call is selected.
    pub(super) fn is_default(&self) -> bool {
        self.format_arguments().is_empty()
    }

    /// Formats the selecting argument as it was given, with a leading space.
    pub(super) fn format_arguments(&self) -> String {
        match (self.number, &self.session, &self.call) {
            (Some(number), ..) => format!(" {number}"),
            (_, Some(Some(id)), _) => format!(" --session {}", format::escape_text(id)),
            (_, Some(None), _) => " --session".into(),
            (.., Some(id)) => format!(" --call {}", format::escape_text(id)),
            _ if self.turn => " --turn".into(),
            _ => String::new(),
        }
    }

    /// Plans the undo of the selection. If no call matches and `falls_back` is true, plans the
    /// restore of the newest checkpoint that differs from the present.
    pub(super) fn plan_undo(
        &self,
        context: &CommandContext,
        history: &History,
        options: UndoOptions,
        falls_back: bool,
    ) -> anyhow::Result<Option<UndoPlan>> {
        let target = match (self.number, &self.session, &self.call) {
            (Some(number), ..) => UndoTarget::Checkpoint(number),
            (_, Some(id), _) => {
                UndoTarget::Session(id.as_deref().map(|id| find_session(history, id)).transpose()?)
            }
            (.., Some(id))
                if history.list_steps().iter().any(|(_, step)| step.call.id.as_str() == id) =>
            {
                UndoTarget::Call(id.clone())
            }
            (.., Some(id)) => bail!("no call {} has changed this project", format::escape_text(id)),
            _ if self.turn => UndoTarget::LastTurn,
            _ => UndoTarget::LastCall,
        };
        let options = UndoOptions {
            paths: self.paths.iter().map(|path| resolve_path(context, path)).collect(),
            ..options
        };
        let plan_target = |target: &UndoTarget| {
            undo::plan_undo(history, context.get_settings(), target, &options)
        };
        let plan = match plan_target(&target)? {
            None if falls_back && self.is_default() => plan_target(&UndoTarget::LastCheckpoint)?,
            plan => plan,
        };
        match options.paths.iter().find(|path| !path.starts_with(&context.root)) {
            Some(path) if !plan.as_ref().is_some_and(UndoPlan::is_significant) => {
                bail!(
                    "{} is outside the project {}, and has no change to undo",
                    path.display(),
                    context.root.display()
                )
            }
            _ => Ok(plan),
        }
    }
}

/// Makes `path` absolute. Symlinks are resolved on the way to the project's root, but not under it.
fn resolve_path(context: &CommandContext, path: &std::path::Path) -> PathBuf {
    let path = files::normalize_path(&context.cwd.join(path));
    let root =
        path.ancestors().find(|ancestor| canonicalize_existing_prefix(ancestor) == context.root);
    match (root.and_then(|root| path.strip_prefix(root).ok()), path.parent().zip(path.file_name()))
    {
        (Some(relative_path), _) => files::join_components(&context.root, relative_path),
        (None, Some((parent, name))) => canonicalize_existing_prefix(parent).join(name),
        (None, None) => path,
    }
}

/// Returns the session whose id is `prefix`, or the only one whose id starts with it.
pub(super) fn find_session(history: &History, prefix: &str) -> anyhow::Result<SessionKey> {
    let steps = history.stores.iter().flat_map(|store| &store.steps);
    let sessions: BTreeSet<&SessionKey> =
        steps.map(|step| &step.call.session).filter(|it| it.as_str().starts_with(prefix)).collect();
    let prefix_text = format::escape_text(prefix);
    let first = sessions.first().with_context(|| {
        format!(
            "no session {prefix_text} has changed this project; `hookrail list` shows the sessions"
        )
    })?;
    if sessions.len() > 1 && first.as_str() != prefix {
        bail!("{} sessions start with {prefix_text}; give more of the id", sessions.len());
    }
    Ok((*first).clone())
}
