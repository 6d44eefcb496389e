//! Detects repositories in which direct commits to a protected branch are routine.

use hookspec_specs::RuleId;

use crate::{
    config::Config,
    git::repository::Repository,
    model::{
        hazard::{AffectedItem, Hazard, Impact},
        selector::FindingSelector,
    },
    policy,
    support::sanitize,
};

/// Number of recent commits that are examined.
const SAMPLE_SIZE: usize = 30;

/// Number of commits below which the history shows no routine.
const MIN_COMMIT_COUNT: usize = 5;

/// Returns `true` if the policy stops a commit on the protected `branch` of `repository`.
pub fn is_commit_stopped(config: &Config, repository: &Repository, branch: &str) -> bool {
    let hazard = Hazard {
        rule: RuleId::CommitOnProtectedBranch,
        impact: Impact::Certain,
        command_text: "git commit".into(),
        items: vec![AffectedItem::Ref(branch.into())],
        location: Some(repository.root().into()),
        operation: None,
    };
    policy::decide_verdict(config, vec![hazard]).decision() >= hookspec_specs::Decision::Ask
}

/// Returns the command that permits commits to the protected `branch`, if its recent history consists of direct
/// commits and the user's config can permit them.
pub fn suggest_branch_approval(
    config: &Config,
    repository: &Repository,
    branch: &str,
) -> Option<String> {
    let tip = repository.resolve_ref(&format!("refs/heads/{branch}")).ok()??;
    let commits = repository.list_unique_commits(&[tip], [], SAMPLE_SIZE).ok()?;
    let subjects = commits.iter().filter_map(|commit| repository.read_commit_subject(*commit).ok());
    let reviewed_count = subjects.filter(|subject| is_review_subject(subject, branch)).count();
    let is_routine = commits.len() >= MIN_COMMIT_COUNT && reviewed_count * 10 < commits.len();
    (is_routine && config.find_managed_source().is_none())
        .then(|| format!("hookrail allow --branch {}", sanitize::escape_control_characters(branch)))
}

/// Returns `true` if `subject` is that of a merged or squashed topic branch. A `git pull` merge of `branch` is not.
fn is_review_subject(subject: &str, branch: &str) -> bool {
    subject.starts_with("Merge") && !subject.starts_with(&format!("Merge branch '{branch}' of"))
        || subject.ends_with(')') && (subject.contains("(#") || subject.contains("(!"))
}

/// Returns the selectors for commits to `branch` and for ordinary pushes of it to each remote.
pub(super) fn list_branch_selectors(repository: &Repository, branch: &str) -> Vec<FindingSelector> {
    let remote_branches = repository
        .list_remotes()
        .unwrap_or_default()
        .into_iter()
        .map(|remote| format!("{remote}/{branch}"));
    let targets: std::collections::BTreeSet<String> =
        remote_branches.chain([branch.into()]).collect();
    let build_selector = |rule: RuleId| FindingSelector {
        root: repository.root().to_string_lossy().into(),
        rule: rule.get_rule().name.into(),
        targets: Some(targets.clone()),
        arguments: None,
    };
    [RuleId::CommitOnProtectedBranch, RuleId::PushToProtectedBranch].map(build_selector).into()
}
