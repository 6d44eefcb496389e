//! Dispatches each git action to its transition.

use super::{
    commits, discovery,
    external_subcommand::run_external_subcommand,
    fetch::fetch_refs,
    operation::GitOperationKind,
    output::simulate_query,
    patches::apply_patch,
    push::push_refs,
    refs,
    reset::reset_head,
    sparse_checkout, staging, stash,
    status::PathSelection,
    switch,
    transition::{emit_operation, record_config},
    view::{RepositoryView, normalize_config_key},
    working_tree, worktrees,
};
use crate::{
    analysis::simulation::{Simulation, operation::Certainty},
    effects::git::{Action, GitCommand, HookUsage},
    model::symbolic_string::{SymbolicString, UNKNOWN},
    shell::interpreter::{ChildProcess, ExecutionResult, SymbolicPath},
};

/// Simulates `command`, on another machine if `is_remote` is true, and adds its output to `result`.
pub fn simulate_git(
    simulation: &mut Simulation,
    command: &GitCommand,
    is_remote: bool,
    result: &mut ExecutionResult,
) {
    if let Action::Query(query) = &command.action {
        return simulate_query(simulation, command, query, is_remote, result);
    }
    result.output.push(UNKNOWN);
    if is_remote {
        let view = discovery::create_unknown_view(simulation, command);
        return simulation.with_certainty(Certainty::Remote, |simulation| {
            simulate_action(simulation, &view, command, result);
        });
    }
    let view = discovery::find_worktree(simulation, command)
        .unwrap_or_else(|| discovery::create_empty_view(simulation, command));
    simulate_action(simulation, &view, command, result);
    if may_modify_files(&command.action) {
        let directory = view.get_location().map_or(&simulation.queries.request.cwd, |_| &view.cwd);
        simulation.write_set.directories.push(directory.clone());
    }
}

fn may_modify_files(action: &Action) -> bool {
    !matches!(
        action,
        Action::UpdateMetadata
            | Action::Untrack(_)
            | Action::SetUpstream { .. }
            | Action::Push(_)
            | Action::Configure { .. }
            | Action::Fetch { merges: false, .. }
    )
}

fn simulate_action(
    simulation: &mut Simulation,
    view: &RepositoryView,
    command: &GitCommand,
    result: &mut ExecutionResult,
) {
    match &command.hooks {
        HookUsage::None => {}
        HookUsage::Run => emit_operation(simulation, view, GitOperationKind::RunHooks),
        HookUsage::Skipped(option) => {
            emit_operation(simulation, view, GitOperationKind::BypassHooks(option))
        }
    }
    match &command.action {
        Action::Query(_) | Action::UpdateMetadata => {}
        Action::SafeUpdate => simulation.state.has_unmodeled_effects = true,
        Action::External(subcommand) => {
            result.child_processes.extend(run_external_subcommand(simulation, view, subcommand));
        }
        Action::Create { directory, branch, source } => {
            worktrees::create_repository(
                simulation,
                view,
                directory,
                branch.as_ref(),
                source.as_ref(),
            );
        }
        Action::Stage(stage) => staging::stage_files(simulation, view, stage),
        Action::Unstage(paths) => {
            staging::unstage_files(simulation, view, &PathSelection::parse(view, paths), false)
        }
        Action::Untrack(paths) => {
            staging::unstage_files(simulation, view, &PathSelection::parse(view, paths), true)
        }
        Action::Commit { paths, amends } => {
            if !commits::is_merging_upstream(view) {
                commits::create_commit(simulation, view, if *amends { "HEAD~1" } else { "HEAD" });
            }
            staging::commit_files(simulation, view, paths);
        }
        Action::ApplyCommits => commits::create_commit(simulation, view, "HEAD"),
        Action::AdvanceBranch(branch) => {
            let branch = branch.as_symbolic().trim_prefix("refs/heads/");
            emit_operation(simulation, view, GitOperationKind::AdvanceBranch { branch });
        }
        Action::FinishFlow(role) => commits::finish_flow(simulation, view, role),
        Action::Merge { sources } => commits::merge_commits(simulation, view, sources),
        Action::Squash { sources } => {
            let branches = sources.iter().map(|source| source.as_symbolic().to_owned());
            simulation.state.git_mut().squashed_branches.extend(branches);
        }
        Action::Rebase(rebase) => commits::rebase_branch(simulation, view, rebase),
        Action::RewriteCommit { commit, is_head_only } => {
            commits::rewrite_commit(simulation, view, commit.as_symbolic(), *is_head_only);
        }
        Action::Fetch { remote, refspecs, merges, prunes } => {
            let remote = remote.as_ref().map_or("origin", SymbolicString::as_symbolic);
            fetch_refs(simulation, view, remote, refspecs, *merges, *prunes);
        }
        Action::Push(push) => push_refs(simulation, view, push),
        Action::Reset { mode, operands, separator } => {
            reset_head(simulation, view, *mode, operands, *separator)
        }
        Action::Checkout { operands, switch, resolves_conflicts } => {
            switch::checkout_operands(simulation, view, operands, switch, *resolves_conflicts);
        }
        Action::Switch(switch) => switch::switch_head(simulation, view, switch),
        Action::Restore(restore) => working_tree::restore_files(simulation, view, restore),
        Action::Clean { paths, forced, untracked, ignored } => {
            if *forced || view.get_config_bool("clean.requireForce") == Some(false) {
                working_tree::clean_files(simulation, view, paths, *untracked, *ignored);
            }
        }
        Action::Remove { paths, forced } => {
            working_tree::remove_tracked_files(simulation, view, paths, *forced)
        }
        Action::SetSparseCone(directories) => {
            sparse_checkout::set_cone(simulation, view, directories)
        }
        Action::CleanOutsideCone => sparse_checkout::clean_outside_cone(simulation, view),
        Action::DeleteBranches { names, forced } => {
            refs::delete_branches(simulation, view, names, *forced)
        }
        Action::RenameBranch { from, to, forced, is_copy } => {
            let from = from.as_ref().map(SymbolicString::as_symbolic);
            refs::rename_branch(simulation, view, from, to.as_symbolic(), *forced, *is_copy);
        }
        Action::SetUpstream { branch, start } => {
            refs::track_start_point(simulation, view, branch.as_symbolic(), start.as_symbolic());
        }
        Action::SetRef { name, to, replaces, operation } => {
            let revision = to.as_ref().map(SymbolicString::as_symbolic);
            refs::set_ref(simulation, view, name.as_symbolic(), revision, *replaces, *operation);
        }
        Action::Stash { paths, untracked, staged_only } => {
            stash::push_stash(simulation, view, paths, *untracked, *staged_only);
        }
        Action::CreateStashCommit => stash::create_stash_commit(simulation, view),
        Action::StoreStashCommit => {
            stash::record_stash_entry(simulation, view.state.stash_commit_files.clone())
        }
        Action::PopStash(entry) => stash::pop_stash(simulation, view, entry),
        Action::DropStash(entry) => {
            let index = entry.as_ref().map(stash::parse_stash_index);
            emit_operation(simulation, view, GitOperationKind::DropStash { index });
        }
        Action::ApplyPatch => apply_patch(simulation),
        Action::ExpireReflog => emit_operation(simulation, view, GitOperationKind::ExpireReflog),
        Action::Prune => emit_operation(simulation, view, GitOperationKind::Prune),
        Action::FilterHistory => emit_operation(simulation, view, GitOperationKind::FilterHistory),
        Action::AddWorktree { directory, switch } => {
            worktrees::add_worktree(simulation, view, directory, switch)
        }
        Action::RemoveWorktree { directory, forced } => {
            worktrees::remove_worktree(simulation, view, directory, *forced)
        }
        Action::ResetSubmodules { paths, deinitializes } => {
            working_tree::reset_submodules(
                simulation,
                view,
                &PathSelection::parse(view, paths),
                *deinitializes,
            );
        }
        Action::ForEachSubmodule(script) => {
            result.child_processes.extend(list_submodule_processes(simulation, view, script));
        }
        Action::Configure { key, value } => {
            set_config(simulation, view, key, value.as_ref().map(SymbolicString::as_symbolic));
        }
    }
}

/// Returns one process that runs `script` for each submodule, or one with no known directory if none is on disk.
fn list_submodule_processes(
    simulation: &Simulation,
    view: &RepositoryView,
    script: &str,
) -> Vec<ChildProcess> {
    let submodules =
        working_tree::list_submodules(simulation, view, &PathSelection::select_all(view));
    let process = ChildProcess::from_script(script);
    if submodules.is_empty() {
        return vec![ChildProcess { remote: true, ..process }];
    }
    let directories =
        submodules.iter().map(|submodule| SymbolicPath::Known(submodule.root().into()));
    directories.map(|directory| ChildProcess { cwd: Some(directory), ..process.clone() }).collect()
}

/// Sets the config `key`, in which `branch.HEAD` denotes the checked-out branch.
fn set_config(simulation: &mut Simulation, view: &RepositoryView, key: &str, value: Option<&str>) {
    let key = match (key.strip_prefix("branch.HEAD."), view.get_current_branch()) {
        (Some(variable), Some(branch)) => format!("branch.{branch}.{variable}"),
        _ => normalize_config_key(key),
    };
    emit_operation(simulation, view, GitOperationKind::SetConfig { key: &key, value });
    record_config(simulation, view, key, value.map(str::to_owned));
}
