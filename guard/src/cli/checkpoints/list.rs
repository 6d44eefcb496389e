//! The `list` subcommand.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde::Serialize;

use super::{
    context::CommandContext,
    format::{self, ChangeKind},
    selector,
};
use crate::{
    checkpoint::{
        file_state::{FileChange, StoredPath},
        journal::{Checkpoint, Journal},
        reader::SnapshotReader,
    },
    cli::style,
    git::{
        ObjectId,
        object::{as_optional_text, as_text},
        path_set::PathSet,
    },
    session::{
        change_log::{CallInfo, Step},
        undo::{Caller, History, StoreHistory},
    },
    support::sanitize,
};

const MAX_SUBJECT_CHARS: usize = 48;
/// The length of the prefix of a session id that a row shows.
const MAX_SESSION_CHARS: usize = 8;

/// The arguments of `list`.
#[derive(Debug, clap::Args)]
pub struct ListArgs {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    /// Only the calls of one session, with their own changes [default: the calling agent's, or else the latest]
    #[arg(long, value_name = "ID")]
    session: Option<Option<String>>,
}

/// One checkpoint with the call that followed it.
struct Row<'r> {
    checkpoint: &'r Checkpoint,
    call: Option<&'r CallInfo>,
    /// `None` if the changes cannot be determined.
    changes: Option<Vec<(ChangeKind, StoredPath)>>,
}

/// One element of the output of `list --json`.
#[derive(Serialize)]
struct JsonRow<'r> {
    number: u64,
    time: String,
    tool: &'r str,
    subject: &'r str,
    prompt: bool,
    branch: Option<&'r str>,
    #[serde(with = "as_optional_text")]
    head: Option<ObjectId>,
    #[serde(with = "as_text")]
    tree: ObjectId,
    source: &'static str,
    session: Option<&'r str>,
    subagent: Option<&'r str>,
    call: Option<&'r str>,
    changes: Option<Vec<JsonChange>>,
}

#[derive(Serialize)]
struct JsonChange {
    path: String,
    change: ChangeKind,
}

pub(super) fn format_list(
    context: &CommandContext,
    args: &ListArgs,
) -> anyhow::Result<Vec<String>> {
    // On a full disk the present cannot be saved, and the list is needed most.
    let (history, is_observed) = match context.observe_project(false) {
        Ok(history) => (history, true),
        Err(_) => {
            let store_history = context.open_store()?.map(StoreHistory::read).transpose()?;
            (store_history.map(|it| History { stores: vec![it], caller: Caller::default() }), false)
        }
    };
    let checkpoints = history
        .as_ref()
        .map(|it| Journal::new(&it.stores[0].store.directory).list_checkpoints())
        .transpose()?
        .unwrap_or_default();
    let rows = match (&history, &args.session) {
        (None, _) => Vec::new(),
        (Some(history), None) => {
            list_checkpoint_rows(&history.stores[0], &checkpoints, is_observed)
        }
        (Some(history), Some(id)) => list_session_rows(history, &checkpoints, id.as_deref())?,
    };
    if args.json {
        let json = serde_json::to_string_pretty(
            &rows.into_iter().map(convert_to_json).collect::<Vec<_>>(),
        )?;
        return Ok(vec![sanitize::escape_json_controls(&json)]);
    }
    if rows.is_empty() {
        return Ok(vec![format!("No checkpoints in {}.", format::escape_path(&context.root))]);
    }
    Ok(format_rows(&rows))
}

fn summarize_changes(
    changes: impl IntoIterator<Item = FileChange>,
) -> Vec<(ChangeKind, StoredPath)> {
    let changes = changes.into_iter().filter(|change| change.old != change.new);
    changes.map(|change| (ChangeKind::from_states(change.old, change.new), change.path)).collect()
}

/// Returns a row for each checkpoint, with all changes up to the next one or to the present.
fn list_checkpoint_rows<'r>(
    project: &'r StoreHistory,
    checkpoints: &'r [Checkpoint],
    is_observed: bool,
) -> Vec<Row<'r>> {
    let reader = SnapshotReader::new(&project.store);
    let calls: BTreeMap<u64, &CallInfo> =
        project.steps.iter().map(|step| (step.call.checkpoint, &step.call)).collect();
    let present = project.state.snapshot.as_ref().filter(|_| is_observed);
    let next_snapshots = checkpoints.iter().skip(1).map(|next| Some(&next.files)).chain([present]);
    let create_row = |(checkpoint, next): (&'r Checkpoint, Option<_>)| Row {
        checkpoint,
        call: calls
            .get(&checkpoint.number)
            .copied()
            .filter(|call| (&call.tool, &call.subject) == (&checkpoint.tool, &checkpoint.subject)),
        changes: next
            .and_then(|next| reader.list_changes(&checkpoint.files, next, &PathSet::default()).ok())
            .map(summarize_changes),
    };
    checkpoints.iter().zip(next_snapshots).map(create_row).collect()
}

/// Returns a row for each call of one session, with only that call's changes.
fn list_session_rows<'r>(
    history: &'r History,
    checkpoints: &'r [Checkpoint],
    id: Option<&str>,
) -> anyhow::Result<Vec<Row<'r>>> {
    let project = &history.stores[0];
    let latest =
        project.steps.iter().rfind(|step| step.revert.is_none()).map(|step| &step.call.session);
    let selected = id.map(|id| selector::find_session(history, id)).transpose()?;
    let session = selected.as_ref().or(history.caller.session.as_ref()).or(latest);
    let steps: Vec<&Step> =
        project.steps.iter().filter(|step| Some(&step.call.session) == session).collect();
    let reader = SnapshotReader::new(&project.store);
    let create_row = |steps: &[&'r Step]| {
        let index = checkpoints
            .binary_search_by_key(&steps[0].call.checkpoint, |checkpoint| checkpoint.number)
            .ok()?;
        let changes: Option<Vec<_>> = steps
            .iter()
            .map(|step| Some(project.read_changes(&reader, step).ok()?.into_owned()))
            .collect();
        Some(Row {
            checkpoint: &checkpoints[index],
            call: Some(&steps[0].call),
            changes: changes.map(|it| summarize_changes(it.concat())),
        })
    };
    Ok(steps.chunk_by(|left, right| left.call.id == right.call.id).filter_map(create_row).collect())
}

impl<'r> Row<'r> {
    fn get_tool_and_subject(&self) -> (&'r str, &'r str) {
        self.call.map_or((&self.checkpoint.tool, &self.checkpoint.subject), |call| {
            (&call.tool, &call.subject)
        })
    }

    fn get_session(&self) -> Option<&'r str> {
        self.call.map(|call| call.session.as_str()).filter(|session| !session.is_empty())
    }
}

fn format_rows(rows: &[Row]) -> Vec<String> {
    let format_cells = |row: &Row| {
        let (tool, subject) = row.get_tool_and_subject();
        let mut subject = format::escape_text(subject);
        if let Some((end, _)) = subject.char_indices().nth(MAX_SUBJECT_CHARS) {
            subject.replace_range(end.., "…");
        }
        let session: String =
            row.get_session().unwrap_or_default().chars().take(MAX_SESSION_CHARS).collect();
        [
            format!("#{}", row.checkpoint.number),
            format::escape_text(&session),
            format::escape_text(tool),
            subject,
        ]
    };
    let cells: Vec<[String; 4]> = rows.iter().map(format_cells).collect();
    let [number_width, session_width, tool_width, subject_width] = [0, 1, 2, 3]
        .map(|column| cells.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let zone = jiff::tz::TimeZone::system();
    let format_row = |(row, [number, session, tool, subject]): (&Row, [String; 4])| {
        let number = style::format_bold(format_args!("{number:number_width$}"));
        let (time, turn_marker) = (
            format::format_time(row.checkpoint.time, &zone),
            if row.checkpoint.prompt { '>' } else { ' ' },
        );
        let changes = row
            .changes
            .as_ref()
            .map(|changes| changes.iter().map(|(kind, path)| kind.format_change(path)));
        let changes = changes.map_or("?".into(), format::summarize_items);
        let line = format!(
            "{number}  {time}  {session:session_width$} {turn_marker} {tool:tool_width$}  {subject:subject_width$}  {changes}"
        );
        line.trim_end().to_owned()
    };
    rows.iter().zip(cells).map(format_row).collect()
}

fn convert_to_json(row: Row<'_>) -> JsonRow<'_> {
    let convert_change = |(change, path): &(ChangeKind, StoredPath)| JsonChange {
        path: path.to_str_lossy().into_owned(),
        change: *change,
    };
    let ((tool, subject), checkpoint) = (row.get_tool_and_subject(), row.checkpoint);
    JsonRow {
        number: checkpoint.number,
        time: jiff::Timestamp::from_second(checkpoint.time).unwrap_or_default().to_string(),
        tool,
        subject,
        prompt: checkpoint.prompt,
        branch: checkpoint.branch.as_deref(),
        head: checkpoint.head,
        tree: checkpoint.files.tree,
        source: if checkpoint.safety_net.is_some() { "safety-net" } else { "hookrail" },
        session: row.get_session(),
        subagent: row.call.and_then(|call| call.subagent.as_deref()),
        call: row.call.map(|call| call.id.as_str()),
        changes: row.changes.as_ref().map(|changes| changes.iter().map(convert_change).collect()),
    }
}
