//! Simulates a subcommand that is not built into git: an alias, an extension or one from a newer release.

use super::{
    discard::discard_changes,
    operation::{DiscardCause, GitOperationKind, OverwriteCause},
    status::PathSelection,
    transition::emit_operation,
    view::RepositoryView,
    worktrees::{delete_worktree_files, find_linked_worktree},
};
use crate::{
    analysis::simulation::{Simulation, operation::Certainty},
    effects::git::ExternalSubcommand,
    git::FileStatus,
    model::symbolic_string::SymbolicString,
    shell::interpreter::{ChildCommand, ChildProcess, SymbolicPath},
};

/// Returns the process that `subcommand` starts if it is an alias. Otherwise simulates what it may delete.
pub(super) fn run_external_subcommand(
    simulation: &mut Simulation,
    view: &RepositoryView,
    subcommand: &ExternalSubcommand,
) -> Option<ChildProcess> {
    if let Some(definition) = view.get_config(&format!("alias.{}", subcommand.name)) {
        return Some(expand_alias(view, subcommand, &definition));
    }
    simulation.with_certainty(Certainty::Possible, |simulation| {
        for operand in &subcommand.deleted_operands {
            delete_operand(simulation, view, operand);
        }
    });
    simulation.state.has_unmodeled_effects = true;
    None
}

fn expand_alias(
    view: &RepositoryView,
    subcommand: &ExternalSubcommand,
    definition: &str,
) -> ChildProcess {
    let ExternalSubcommand { global_options, name, args, .. } = subcommand;
    if let Some(script) = definition.strip_prefix('!') {
        let process =
            ChildProcess::new(ChildCommand::Script(format!("{script} \"$@\""), args.clone()));
        return ChildProcess { cwd: Some(SymbolicPath::Known(view.root.clone())), ..process };
    }
    let options: String =
        (1..=global_options.len()).map(|index| format!("\"${{{index}}}\" ")).collect();
    let first_arg = global_options.len() + 1;
    // The nested command gets an empty definition of the alias, which terminates a cycle of aliases.
    let script =
        format!("set -f; git {options}-c alias.{name}= {definition} \"${{@:{first_arg}}}\"");
    ChildProcess::new(ChildCommand::Script(script, [&global_options[..], args].concat()))
}

/// Deletes the ref, worktree or files that `operand` names, if any exists.
fn delete_operand(simulation: &mut Simulation, view: &RepositoryView, operand: &SymbolicString) {
    let Some(text) = operand.as_literal() else { return };
    let names = [text.to_owned(), format!("refs/heads/{text}"), format!("refs/tags/{text}")];
    if let Some(name) = names.iter().find(|name| name.starts_with("refs/") && view.has_ref(name)) {
        let cause = OverwriteCause::Other(None);
        emit_operation(
            simulation,
            view,
            GitOperationKind::OverwriteRef { name, target: None, cause },
        );
    } else if let Some(worktree) = find_linked_worktree(simulation, view, operand) {
        delete_worktree_files(simulation, &worktree, true);
    } else if let Some(path) =
        view.to_relative_path(text).filter(|path| view.root.join(path).exists())
    {
        let selection = PathSelection::select_paths(view, [path.as_path()]);
        discard_changes(simulation, view, DiscardCause::Other(None), &selection, |entry| {
            entry.state != FileStatus::Repository
        });
    }
}
