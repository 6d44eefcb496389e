//! Parses a subcommand that is not built into git.

use hookspec_specs::grammars;

use super::{Action, ExternalSubcommand, Subcommand};
use crate::model::symbolic_string::SymbolicString;

/// The verbs by which an unknown subcommand declares that it deletes its operands.
const DELETING_VERBS: [&str; 12] = [
    "clear",
    "delete",
    "destroy",
    "discard",
    "drop",
    "erase",
    "nuke",
    "obliterate",
    "purge",
    "remove",
    "reset",
    "wipe",
];

/// Parses `command`, which follows the `global_options` of `git`.
pub(super) fn parse_external(
    command: &mut Subcommand,
    global_options: &[SymbolicString],
) -> Action {
    let options = command.parse_options(&grammars::PLAIN);
    let has_verb = |word: &str| word.split('-').any(|part| DELETING_VERBS.contains(&part));
    let deleted_operands = match options.operands.as_slice() {
        _ if options.has_any(&["-n", "--dry-run"]) => &[],
        operands if has_verb(command.name) => operands,
        [verb, operands @ ..] if verb.as_literal().is_some_and(has_verb) => operands,
        _ => &[],
    };
    Action::External(ExternalSubcommand {
        global_options: global_options.into(),
        name: command.name.into(),
        args: command.args.into(),
        deleted_operands: deleted_operands.into(),
    })
}
