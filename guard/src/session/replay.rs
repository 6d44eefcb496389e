//! The host-independent form of a logged call, from which `log --scenario` rebuilds it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    model::request::{Action, Dialect, FileAction},
    support::sanitize,
};

/// Maximum length of a logged command, path or pattern.
pub(super) const MAX_COMMAND_CHARS: usize = 4000;

/// The kind of call that an entry records. For several files, the first that the denial names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Replay {
    Shell,
    PowerShell,
    Read { path: String },
    Write { path: String },
    Edit { path: String },
    Delete { path: String },
    Search { path: String, pattern: String },
    DiscardWorktree,
    External,
}

/// Returns `path` masked and truncated.
pub(super) fn format_logged_path(path: &Path) -> String {
    sanitize::mask_and_truncate(&path.to_string_lossy(), MAX_COMMAND_CHARS)
}

impl Replay {
    pub(super) fn from_action(action: &Action, command_text: &str) -> Self {
        let file = |action: &FileAction| {
            let (path, replay): (_, fn(String) -> Self) = match action {
                FileAction::Read(path) | FileAction::List(path) => {
                    (path, |path| Self::Read { path })
                }
                FileAction::Write { path, .. } => (path, |path| Self::Write { path }),
                FileAction::Edit { path, .. } => (path, |path| Self::Edit { path }),
                FileAction::Delete(path) | FileAction::Move { from: path, .. } => {
                    (path, |path| Self::Delete { path })
                }
            };
            let named = path
                .file_name()
                .is_some_and(|name| command_text.contains(&*name.to_string_lossy()));
            (named, replay(format_logged_path(path)))
        };
        match action {
            Action::Shell { dialect: Dialect::Posix, .. } => Self::Shell,
            Action::Shell { dialect: Dialect::PowerShell, .. } => Self::PowerShell,
            Action::Files(actions) => (actions.iter().map(file).min_by_key(|(named, _)| !named))
                .map_or(Self::Shell, |(_, replay)| replay),
            Action::Search(search) => Self::Search {
                path: search.paths.first().map_or_default(|path| format_logged_path(path)),
                pattern: sanitize::mask_and_truncate(&search.pattern, MAX_COMMAND_CHARS),
            },
            Action::DiscardWorktree => Self::DiscardWorktree,
            Action::External(_) => Self::External,
        }
    }
}
