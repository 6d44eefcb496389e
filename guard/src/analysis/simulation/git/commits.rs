//! Simulates the commands that create commits: commit, cherry-pick, merge, rebase and their variants.

use super::{
    operation::{GitOperationKind, RebaseRange, RebasedBranches},
    protection::find_protected_head,
    state::{Head, RefTarget},
    transition::{emit_operation, record_head, record_ref},
    upstream::is_in_upstream,
    view::RepositoryView,
};
use crate::{
    analysis::simulation::Simulation, effects::git::Rebase, model::symbolic_string::SymbolicString,
};

/// Creates a commit on the checked-out branch whose parent is the revision `parent`.
pub(super) fn create_commit(simulation: &mut Simulation, view: &RepositoryView, parent: &str) {
    emit_operation(simulation, view, GitOperationKind::Commit);
    record_commit(simulation, view, view.resolve_revision(parent).into_iter().collect());
}

/// Returns whether a commit would conclude a merge of the branch's own upstream.
pub(super) fn is_merging_upstream(view: &RepositoryView) -> bool {
    let merge_head =
        view.get_worktree_on_disk().and_then(|repository| repository.read_merge_head());
    merge_head
        .zip(view.get_current_branch())
        .is_some_and(|(revision, branch)| is_in_upstream(view, branch, &revision))
}

/// Simulates `git merge` of the revisions `sources`.
pub(super) fn merge_commits(
    simulation: &mut Simulation,
    view: &RepositoryView,
    sources: &[SymbolicString],
) {
    emit_operation(simulation, view, GitOperationKind::Merge { sources });
    simulation.state.has_unmodeled_effects = true;
    // A protected branch may only merge its upstream, whose commit an earlier fetch may have changed.
    if find_protected_head(simulation.queries, view).is_some() {
        return;
    }
    let Some(head) = view.resolve_revision("HEAD") else { return };
    let unmerged: Vec<RefTarget> = sources
        .iter()
        .map(|source| view.resolve_revision(source.as_symbolic()).unwrap_or(RefTarget::Unknown))
        .filter(|source| !view.is_known_ancestor(*source, head))
        .collect();
    match unmerged[..] {
        [] => {}
        [source] if view.is_known_ancestor(head, source) => advance_head(simulation, view, source),
        _ => record_commit(simulation, view, [vec![head], unmerged].concat()),
    }
}

/// Simulates `git rebase`, or `git replay --onto`. The recreated commits are not modeled.
pub(super) fn rebase_branch(simulation: &mut Simulation, view: &RepositoryView, rebase: &Rebase) {
    let range = RebaseRange {
        upstream: rebase.upstream.as_ref().map(SymbolicString::as_symbolic),
        onto: rebase.onto.as_ref().map(SymbolicString::as_symbolic),
        includes_root: rebase.root,
        rewrites_commits: rebase.rewrites_commits,
    };
    simulation.state.has_unmodeled_effects = true;
    let branch =
        rebase.branch.as_ref().map(SymbolicString::as_symbolic).filter(|name| *name != "HEAD");
    match branch {
        Some(branch) if rebase.keeps_head => {
            let branches = RebasedBranches::Named(branch.trim_prefix("refs/heads/"));
            return emit_operation(simulation, view, GitOperationKind::Rebase { branches, range });
        }
        Some(branch) if view.find_branch(branch).is_some() => {
            record_head(simulation, view, Head::Branch(branch.into()));
        }
        Some(_) => record_head(simulation, view, Head::Detached(RefTarget::Unknown)),
        None => {}
    }
    let view = &view.with_state(&simulation.state.git);
    emit_operation(
        simulation,
        view,
        GitOperationKind::Rebase { branches: RebasedBranches::Current, range },
    );
    if rebase.updates_refs.or_else(|| view.get_config_bool("rebase.updateRefs")) == Some(true) {
        let branches = RebasedBranches::InRange;
        emit_operation(simulation, view, GitOperationKind::Rebase { branches, range });
    }
}

/// Simulates `git history`, which recreates `commit` in the checked-out branch or in every branch that contains it.
pub(super) fn rewrite_commit(
    simulation: &mut Simulation,
    view: &RepositoryView,
    commit: &str,
    is_head_only: bool,
) {
    let parent = format!("{commit}^");
    let range =
        RebaseRange { upstream: Some(&parent), rewrites_commits: true, ..RebaseRange::default() };
    let branches = match view.get_current_branch() {
        Some(branch) if is_head_only => RebasedBranches::Named(branch),
        None if is_head_only => RebasedBranches::Current,
        _ => {
            RebasedBranches::Containing(view.resolve_revision(commit).unwrap_or(RefTarget::Unknown))
        }
    };
    emit_operation(simulation, view, GitOperationKind::Rebase { branches, range });
    simulation.state.has_unmodeled_effects = true;
}

/// Simulates a git-flow `finish`, which merges into the branch with the given `role` and checks it out.
pub(super) fn finish_flow(simulation: &mut Simulation, view: &RepositoryView, role: &str) {
    let branch = view.get_config(&format!("gitflow.branch.{role}")).unwrap_or_else(|| role.into());
    emit_operation(simulation, view, GitOperationKind::AdvanceBranch { branch: &branch });
    record_head(simulation, view, Head::Branch(branch));
}

/// Moves HEAD and its branch to a new simulated commit with `parents`.
fn record_commit(simulation: &mut Simulation, view: &RepositoryView, parents: Vec<RefTarget>) {
    let commits = &mut simulation.state.git_mut().commit_parents;
    commits.push_back_mut(parents);
    let commit = RefTarget::Simulated(commits.len() - 1);
    advance_head(simulation, view, commit);
}

/// Moves HEAD and its branch to `target`. An unborn branch stays unborn.
fn advance_head(simulation: &mut Simulation, view: &RepositoryView, target: RefTarget) {
    match view.get_head() {
        Head::Branch(branch) if view.find_branch(branch).is_some() => {
            record_ref(simulation, view, &format!("refs/heads/{branch}"), Some(target));
        }
        Head::Detached(_) => record_head(simulation, view, Head::Detached(target)),
        Head::Branch(_) | Head::Unknown => {}
    }
}
