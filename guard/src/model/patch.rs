//! Parses the `apply_patch` format into file actions. Performs no I/O.
//!
//! The parser is at least as lenient as the tool: it accepts a header wherever the tool could.

use std::path::Path;

use crate::{
    model::request::{FileAction, Replacement},
    support::{files, platform},
};

/// Returns the actions of `patch`, in order. Resolves relative paths against `cwd`.
pub fn parse_patch(patch: &str, cwd: &Path) -> Vec<FileAction> {
    let path = |raw: &str| files::normalize_path(&cwd.join(platform::to_native_path(raw.trim())));
    let mut actions = Vec::new();
    // The tool writes the edited text to the new path, so a move is emitted after the hunks that
    // follow it.
    let mut pending_move = None;
    for line in patch.lines() {
        let in_update = matches!(actions.last(), Some(FileAction::Edit { .. }));
        // Within an update, a line that starts with a space is context, whatever follows.
        let marker = if in_update && line.starts_with(' ') { line } else { line.trim_start() };
        let header = marker.strip_prefix("*** ").and_then(|header| header.split_once(':'));
        let action = match (header, actions.last_mut()) {
            (Some(("Add File", raw)), _) => {
                FileAction::Write { path: path(raw), content: String::new() }
            }
            (Some(("Update File", raw)), _) => {
                FileAction::Edit { path: path(raw), replacements: Vec::new() }
            }
            (Some(("Delete File", raw)), _) => FileAction::Delete(path(raw)),
            (Some(("Move to", raw)), Some(FileAction::Edit { path: from, .. })) => {
                let (from, to) = (from.clone(), path(raw));
                pending_move = (from != to).then_some(FileAction::Move { from, to });
                continue;
            }
            (_, Some(FileAction::Write { content, .. })) => {
                content.extend(line.strip_prefix('+').into_iter().flat_map(|text| [text, "\n"]));
                continue;
            }
            (_, Some(FileAction::Edit { replacements, .. })) => {
                add_hunk_line(replacements, line);
                continue;
            }
            _ => continue,
        };
        actions.extend(pending_move.take());
        actions.push(action);
    }
    actions.extend(pending_move);
    for action in &mut actions {
        if let FileAction::Edit { replacements, .. } = action {
            // A hunk also matches a last line that has no line ending.
            for hunk in replacements.iter_mut().filter(|hunk| !hunk.old.is_empty()) {
                hunk.old.pop();
                hunk.new.pop();
            }
        }
    }
    actions
}

fn add_hunk_line(hunks: &mut Vec<Replacement>, line: &str) {
    if line.starts_with("@@") || hunks.is_empty() {
        hunks.push(Replacement { old: String::new(), new: String::new(), all: false });
    }
    let Some(Replacement { old, new, .. }) = hunks.last_mut() else { return };
    let text = line.get(1..).unwrap_or_default();
    if line.is_empty() || line.starts_with([' ', '-']) {
        old.extend([text, "\n"]);
    }
    if line.is_empty() || line.starts_with([' ', '+']) {
        new.extend([text, "\n"]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_patch_returns_action_for_every_file() {
        let patch = "*** Begin Patch\r\n*** Add File: new.txt\r\n+x\r\n*** Update File: a.txt\n*** Move to: ../b.txt\n\
                     @@ fn main\n *** Delete File: context\n-hello\n+bye\n*** Delete File: /etc/x\n  *** Delete File: y \n*** End Patch";
        let replacement = Replacement {
            old: "*** Delete File: context\nhello".into(),
            new: "*** Delete File: context\nbye".into(),
            all: false,
        };
        assert_eq!(
            parse_patch(patch, Path::new("/p/app")),
            [
                FileAction::Write { path: "/p/app/new.txt".into(), content: "x\n".into() },
                FileAction::Edit { path: "/p/app/a.txt".into(), replacements: vec![replacement] },
                FileAction::Move { from: "/p/app/a.txt".into(), to: "/p/b.txt".into() },
                FileAction::Delete("/etc/x".into()),
                FileAction::Delete("/p/app/y".into()),
            ]
        );
    }

    #[test]
    fn added_line_is_not_parsed_as_header() {
        let actions = parse_patch("*** Add File: a\n+*** Delete File: b\n", Path::new("/p"));
        let content = "*** Delete File: b\n".into();
        assert_eq!(actions, [FileAction::Write { path: "/p/a".into(), content }]);
    }
}
