//! Converts commits and branches into the items of hazards.

use hookspec_specs::RuleId;

use super::disposable_repositories::is_disposable_repository;
use crate::{
    analysis::{
        queries::error::QueryResult,
        rules::context::{HazardSink, RuleContext},
        simulation::git::{state::RefTarget, view::RepositoryView},
    },
    model::hazard::{AffectedItem, GitSafeOperation, Impact, MAX_ITEMS},
};

/// Returns the first commits that are reachable from `tips` but not from `kept`.
pub(super) fn list_lost_commits(
    view: &RepositoryView,
    tips: impl IntoIterator<Item = RefTarget>,
    kept: impl IntoIterator<Item = RefTarget>,
) -> QueryResult<Vec<AffectedItem>> {
    let commits = view.list_unique_commits(tips, kept, MAX_ITEMS)?;
    Ok(commits.into_iter().map(|commit| describe_commit(view, commit)).collect())
}

/// Returns the abbreviated id and the subject of `commit`.
pub(super) fn describe_commit(view: &RepositoryView, commit: RefTarget) -> AffectedItem {
    AffectedItem::Commit(match (commit, &view.repository) {
        (RefTarget::Stored(id), Some(repository)) => {
            let subject = repository.read_commit_subject(id).unwrap_or_default();
            format!("commit {} ({subject})", id.to_hex_with_len(7))
        }
        _ => "a commit made by this command".into(),
    })
}

/// Reports that the commits or stash entries in `lost` become unreachable. A new repository has none to lose.
pub(super) fn report_lost_history(
    context: &RuleContext,
    sink: &mut HazardSink,
    view: &RepositoryView,
    rule: RuleId,
    lost: QueryResult<Vec<AffectedItem>>,
    operation: Option<GitSafeOperation>,
) {
    if !is_disposable_repository(&context.simulation.state.files, view) {
        let lost = if view.is_new() { Ok(Vec::new()) } else { lost };
        sink.report_query(rule, lost, view.get_location(), operation);
    }
}

/// Reports a certain violation of `rule` that affects `branch`.
pub(super) fn report_branch(
    sink: &mut HazardSink,
    view: &RepositoryView,
    rule: RuleId,
    branch: &str,
) {
    sink.report(rule, Impact::Certain, [AffectedItem::Ref(branch.into())], view.get_location());
}
