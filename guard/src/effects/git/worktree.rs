//! Parses `git worktree` and `git sparse-checkout`.

use hookspec_specs::grammars;

use super::{Action, Query, READ_ONLY, Subcommand, operands::parse_switch};
use crate::model::symbolic_string::SymbolicString;

pub(super) fn parse_worktree(command: &mut Subcommand) -> Action {
    let options = command.parse_options(&grammars::GIT_WORKTREE);
    match (options.get_operand(0), options.operands.get(1).cloned()) {
        (Some("list"), _) if options.has("-z") => READ_ONLY,
        (Some("list"), _) => {
            Action::Query(Query::Worktrees { porcelain: options.has("--porcelain") })
        }
        (Some("add"), Some(directory)) => Action::AddWorktree {
            directory,
            switch: parse_switch(&options, options.operands.get(2), "-b", "-B"),
        },
        (Some("remove"), Some(directory)) => {
            Action::RemoveWorktree { directory, forced: options.has("-f") }
        }
        (Some("move"), Some(from)) if let Some(to) = options.operands.get(2) => {
            command.move_path(&from, to, false);
            Action::UpdateMetadata
        }
        _ => Action::UpdateMetadata,
    }
}

pub(super) fn parse_sparse_checkout(command: &mut Subcommand) -> Action {
    let options = command.parse_options(&grammars::GIT_SPARSE_CHECKOUT);
    match options.get_operand(0) {
        Some("list" | "check-rules") => READ_ONLY,
        Some("set") if !options.has("--no-cone") => {
            let from_stdin = options.has("--stdin").then(SymbolicString::unknown);
            Action::SetSparseCone(options.operands[1..].iter().cloned().chain(from_stdin).collect())
        }
        Some("clean") if options.has("-n") => READ_ONLY,
        Some("clean") if options.has("-f") => Action::CleanOutsideCone,
        _ => Action::SafeUpdate,
    }
}
