//! Parses `git submodule`.

use hookspec_specs::grammars;

use super::{Action, READ_ONLY, Subcommand, operands::build_root_pathspec};
use crate::model::symbolic_string::SymbolicString;

pub(super) fn parse_submodule(command: &mut Subcommand) -> Action {
    let options = command.parse_options(&grammars::GIT_PLUMBING);
    match options.get_operand(0) {
        None | Some("status" | "summary") => READ_ONLY,
        Some("deinit" | "update") if options.has("-f") => Action::ResetSubmodules {
            deinitializes: options.get_operand(0) == Some("deinit"),
            paths: if options.operands.len() > 1 {
                options.operands[1..].into()
            } else {
                build_root_pathspec()
            },
        },
        Some("foreach") => {
            let words = command
                .args
                .iter()
                .map(SymbolicString::as_symbolic)
                .skip_while(|word| word.starts_with('-') || *word == "foreach");
            Action::ForEachSubmodule(words.collect::<Vec<_>>().join(" "))
        }
        _ => Action::SafeUpdate,
    }
}
