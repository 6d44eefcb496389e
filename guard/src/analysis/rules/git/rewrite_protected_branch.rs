//! The rule `rewrite-protected-branch`: a protected branch may only catch up with its upstream or drop unpushed commits.

use hookspec_specs::RuleId;

use super::reporting::report_branch;
use crate::{
    analysis::{
        queries::Queries,
        rules::context::{HazardSink, RuleContext},
        simulation::git::{
            operation::{GitOperation, GitOperationKind, RebaseRange, RebasedBranches},
            protection::{get_branch_protection, is_branch_protected},
            state::RefTarget,
            upstream::{find_last_pushed, is_upstream_name},
            view::RepositoryView,
        },
    },
    model::{
        hazard::{AffectedItem, Impact},
        symbolic_string::is_marker,
    },
};

const RULE: RuleId = RuleId::RewriteProtectedBranch;

/// Reports commands that move, replace or rebase a protected branch.
pub(super) fn check_operation(
    context: &RuleContext,
    operation: &GitOperation,
    sink: &mut HazardSink,
) {
    let (queries, view) = (context.queries, operation.view);
    match operation.kind {
        GitOperationKind::ReplaceBranch { branch }
            if is_branch_protected(queries, view, branch) =>
        {
            report_branch(sink, view, RULE, branch);
        }
        _ if view.is_new() => {}
        GitOperationKind::MoveBranch { branch, target, revision }
            if is_branch_protected(queries, view, branch)
                && !revision.is_some_and(|revision| is_upstream_name(view, branch, revision))
                && let Some(old) = find_old_target(queries, view, branch, target, revision)
                && !is_allowed_move(view, branch, old, target) =>
        {
            let is_unknown = target == RefTarget::Unknown
                && revision.is_some_and(|it| it.starts_with(is_marker));
            let impact = if is_unknown { Impact::Possible } else { Impact::Certain };
            sink.report(RULE, impact, [AffectedItem::Ref(branch.into())], view.get_location());
        }
        GitOperationKind::Rebase { branches, range } => {
            check_rebased_branches(queries, view, branches, range, sink)
        }
        _ => {}
    }
}

/// Returns the commit of `branch` before the move. For a missing branch, that is its commit before it was renamed or
/// deleted, unless that commit contains `target`.
fn find_old_target(
    queries: &Queries,
    view: &RepositoryView,
    branch: &str,
    target: RefTarget,
    revision: Option<&str>,
) -> Option<RefTarget> {
    if let Some(old) = view.find_branch(branch) {
        return Some(old);
    }
    // Renaming one protected branch to another, such as `master` to `main`, changes no history.
    let source = revision.filter(|revision| *revision != "HEAD").or(view.get_current_branch());
    if source.is_some_and(|source| is_branch_protected(queries, view, source)) {
        return None;
    }
    let stored = view
        .repository
        .as_ref()
        .and_then(|it| it.resolve_ref(&format!("refs/heads/{branch}")).ok()?);
    let old = stored.map(RefTarget::Stored).or_else(|| view.find_upstream(branch))?;
    (view.is_ancestor(target, old) == Some(false)).then_some(old)
}

/// Returns whether moving `branch` from `old` to `target` only drops unpushed commits or catches up with its upstream.
fn is_allowed_move(view: &RepositoryView, branch: &str, old: RefTarget, target: RefTarget) -> bool {
    let drops_only_unpushed = || {
        view.is_known_ancestor(target, old)
            && find_last_pushed(view, branch)
                .is_none_or(|pushed| view.is_known_ancestor(pushed, target))
    };
    let catches_up = || {
        let upstream = view.find_upstream(branch);
        view.is_known_ancestor(target, upstream)
            && (upstream == Some(target) || view.is_known_ancestor(old, target))
    };
    old == target || drops_only_unpushed() || catches_up()
}

/// Returns whether rebasing `range` of `branch` keeps its pushed commits and adds only commits of its upstream.
pub(super) fn keeps_pushed_history(
    view: &RepositoryView,
    branch: &str,
    range: RebaseRange,
) -> bool {
    let is_no_op = !range.rewrites_commits && range.onto.is_none();
    let is_allowed_base = |revision: &str| {
        let base = view.resolve_revision(revision);
        view.is_known_ancestor(base, view.find_branch(branch))
            && (is_no_op
                || find_last_pushed(view, branch)
                    .is_none_or(|pushed| view.is_known_ancestor(pushed, base)))
    };
    let mut bases = range.upstream.into_iter().chain(range.onto);
    !range.includes_root
        && bases.all(|base| is_upstream_name(view, branch, base) || is_allowed_base(base))
}

/// Checks the protected branches that a rebase moves without checking them out.
fn check_rebased_branches(
    queries: &Queries,
    view: &RepositoryView,
    branches: RebasedBranches,
    range: RebaseRange,
    sink: &mut HazardSink,
) {
    if matches!(branches, RebasedBranches::Current) {
        return;
    }
    let Ok(refs) = view.list_refs("refs/heads/") else {
        return sink.report(RULE, Impact::Possible, [], view.get_location());
    };
    let protection = get_branch_protection(queries, view);
    for (name, tip) in refs {
        let branch = name.trim_prefix("refs/heads/");
        let is_moved = match branches {
            _ if !protection.is_protected(branch) => Some(false),
            RebasedBranches::Current => Some(false),
            RebasedBranches::Named(name) => Some(name == branch),
            RebasedBranches::Containing(commit) => view.is_ancestor(commit, tip),
            RebasedBranches::InRange => Some(is_updated_by_rebase(view, branch, tip, range)),
        };
        if is_moved != Some(false) && !keeps_pushed_history(view, branch, range) {
            let impact = if is_moved.is_some() { Impact::Certain } else { Impact::Possible };
            sink.report(RULE, impact, [AffectedItem::Ref(branch.into())], view.get_location());
        }
    }
}

/// Returns whether `rebase --update-refs` moves `branch`: `tip` is a rebased commit and no worktree has it checked out.
fn is_updated_by_rebase(
    view: &RepositoryView,
    branch: &str,
    tip: RefTarget,
    range: RebaseRange,
) -> bool {
    let is_in_base = || {
        let base = view.resolve_revision(range.upstream.unwrap_or("@{upstream}"));
        base.is_none_or(|base| view.is_ancestor(tip, base) != Some(false))
    };
    view.get_current_branch() != Some(branch)
        && view.is_known_ancestor(tip, view.resolve_revision("HEAD"))
        && (range.includes_root || !is_in_base())
        && !view.is_checked_out_elsewhere(branch)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::rules::git::test_support::{create_history, find_impact};

    #[rstest]
    #[case("git branch -f main topic", Some(Impact::Certain))]
    #[case("git branch -f main main~1", Some(Impact::Certain))]
    #[case("git branch -f main \"$(pick)\"", Some(Impact::Possible))]
    #[case("git branch -f main origin/main", None)]
    #[case("git update-ref -d refs/heads/main", Some(Impact::Certain))]
    #[case("git history reword main", Some(Impact::Certain))]
    #[case("git history reword HEAD", None)]
    #[case("git rebase -i --update-refs main~1", Some(Impact::Certain))]
    #[case("git rebase -i --update-refs main", None)]
    #[case("git rebase -i main~1", None)]
    fn pushed_history_of_protected_branch_is_immutable(
        #[case] command: &str,
        #[case] expected: Option<Impact>,
    ) {
        assert_eq!(find_impact(&create_history(), command, RULE), expected);
    }
}
