//! The `diff` subcommand: a unified diff of what `undo` would revert. It never shows content that
//! the rules keep from an agent.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{context::CommandContext, format, permissions, selector::CheckpointSelector};
use crate::{
    analysis::queries::secret_values::SecretValues,
    checkpoint::{
        file_state::{FileState, FileVersion},
        reader::SnapshotReader,
    },
    cli::style,
    session::undo::UndoOptions,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  hookrail diff
  hookrail diff --turn
  hookrail diff --session
  hookrail diff 12 -- src";

/// After this time a file's diff is still correct, but may be longer than necessary.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) fn format_diff(
    context: &CommandContext,
    selector: &CheckpointSelector,
) -> anyhow::Result<Vec<String>> {
    let history = context.observe_history(false)?;
    let options = UndoOptions { is_confirmed: true, ..UndoOptions::default() };
    let plan = history
        .as_ref()
        .map(|history| selector.plan_undo(context, history, options, true))
        .transpose()?;
    let (Some(history), Some(plan)) = (&history, plan.flatten()) else {
        return Ok(vec!["No changes: no earlier checkpoint differs from now.".into()]);
    };
    let has_files = plan.stores.iter().any(|store_plan| !store_plan.files.is_empty());
    let opening = if has_files { "Changes since" } else { "No changes since" };
    let mut lines =
        vec![format!("{opening} checkpoint {}", format::describe_call(&plan.first_call))];
    let secret_values = SecretValues::load(context.env, &context.config, &context.cwd);
    for store_plan in &plan.stores {
        let store = &history.stores[store_plan.store_index].store;
        let reader = SnapshotReader::new(store);
        for change in store_plan
            .files
            .iter()
            .map(|file| &file.change)
            .filter(|change| change.old != change.new)
        {
            // A plan leads from the present to the past.
            let (before, after, path) =
                (change.new, change.old, change.path.to_absolute(&store.root));
            let name = format::format_relative_path(&context.root, &path);
            for (marker, prefix, state) in [("---", "a", before), ("+++", "b", after)] {
                let label = if state == FileState::Absent {
                    "/dev/null".into()
                } else {
                    format!("{prefix}/{}", name.trim_start_matches('/'))
                };
                lines.push(style::format_bold(format_args!("{marker} {label}")));
            }
            if let (FileState::Saved(before), FileState::Saved(after)) = (before, after) {
                if before.permissions != after.permissions {
                    lines.push(format!(
                        "Mode changed from {} to {}",
                        format_mode(before),
                        format_mode(after)
                    ));
                }
                if before.id == after.id {
                    continue;
                }
            }
            if permissions::is_content_hidden(context, history, &path) {
                lines.push("Content differs, and is not shown for a zero-access path".into());
            } else if [before, after].contains(&FileState::Unsaved) {
                lines.push("Left out of checkpoints, so not compared".into());
            } else {
                let redact = |text: &str| secret_values.redact_file_text(&path, text);
                lines.extend(format_hunks(&reader, [before, after], redact)?);
            }
        }
    }
    Ok(lines)
}

fn format_mode(version: FileVersion) -> String {
    version.permissions.map_or("symlink".into(), |permissions| format!("{permissions:o}"))
}

fn format_hunks(
    reader: &SnapshotReader,
    states: [FileState; 2],
    redact: impl Fn(&str) -> String,
) -> anyhow::Result<Vec<String>> {
    let [before, after] = states
        .map(|state| state.as_id().map_or(Ok(Some(Vec::new())), |id| reader.read_small_blob(id)));
    let (Some(before), Some(after)) = (before?, after?) else {
        return Ok(vec!["Content differs, and is too large to compare".into()]);
    };
    if before.contains(&0) || after.contains(&0) {
        return Ok(vec![format!(
            "Binary content differs: {} bytes then, {} now",
            before.len(),
            after.len()
        )]);
    }
    let (before, after) =
        (redact(&String::from_utf8_lossy(&before)), redact(&String::from_utf8_lossy(&after)));
    if before == after {
        return Ok(vec!["Only a redacted secret differs".into()]);
    }
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&*before, &*after);
    let mut lines = Vec::new();
    for hunk in diff.unified_diff().iter_hunks() {
        lines.push(style::format_warning(hunk.header()));
        for change in hunk.iter_changes() {
            let line = change.value().strip_suffix('\n').unwrap_or(change.value());
            let line = line.split('\t').map(format::escape_text).collect::<Vec<_>>().join("\t");
            lines.push(match change.tag() {
                ChangeTag::Equal => format!(" {line}"),
                ChangeTag::Delete => style::format_error(format_args!("-{line}")),
                ChangeTag::Insert => style::format_success(format_args!("+{line}")),
            });
            lines.extend(change.missing_newline().then(|| r"\ No newline at end of file".into()));
        }
    }
    Ok(lines)
}
