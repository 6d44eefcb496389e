//! Parses `git stash`.

use super::{Action, Query, READ_ONLY, operands::build_root_pathspec};
use crate::{effects::options::Options, model::symbolic_string::SymbolicString};

pub(super) fn parse_stash(options: Options) -> Action {
    let verb = options
        .operands
        .first()
        .filter(|_| options.separator != Some(0))
        .map(SymbolicString::as_symbolic);
    let rest = &options.operands[usize::from(verb.is_some())..];
    match verb {
        Some("show") if options.has("-p") => {
            let entry = rest.first().map_or("0", SymbolicString::as_symbolic);
            let entry = if entry.starts_with("stash") {
                entry.into()
            } else {
                format!("stash@{{{entry}}}")
            };
            Action::Query(Query::CommitDiffs {
                operands: vec![SymbolicString::new(entry)],
                max_count: None,
            })
        }
        Some("list" | "show") => READ_ONLY,
        Some("drop") => Action::DropStash(Some(
            rest.first().cloned().unwrap_or_else(|| SymbolicString::new("0")),
        )),
        Some("clear") => Action::DropStash(None),
        Some("pop") => {
            Action::PopStash(rest.first().cloned().unwrap_or_else(|| SymbolicString::new("0")))
        }
        Some("create") => Action::CreateStashCommit,
        Some("store") => Action::StoreStashCommit,
        None | Some("push" | "save") if !options.has("-p") => {
            let paths = if rest.is_empty() || verb == Some("save") {
                build_root_pathspec()
            } else {
                rest.into()
            };
            Action::Stash {
                paths,
                untracked: options.has_any(&["-u", "-a"]),
                staged_only: options.has("-S"),
            }
        }
        _ => Action::SafeUpdate,
    }
}
