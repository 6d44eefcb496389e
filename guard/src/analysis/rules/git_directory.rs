//! `delete-repository` and `skip-commit-hooks`, for file operations on a `.git` directory.

use std::path::Path;

use hookspec_specs::RuleId;

use super::context::{HazardSink, RuleContext};
use crate::{
    analysis::{
        queries::git::hooks::has_hooks,
        queries::path_zones::{PathZone, get_path_in_git_directory},
        simulation::{
            git::unpushed_history::has_unpushed_history, operation::Operation,
            provenance::is_created_by_agent,
        },
    },
    git::repository::Repository,
};

/// The entries of a git directory that store history or locate it.
const ESSENTIAL_ENTRIES: [&str; 11] = [
    "objects",
    "refs",
    "reftable",
    "packed-refs",
    "logs",
    "HEAD",
    "index",
    "config",
    "modules",
    "worktrees",
    "lfs",
];

pub fn check_operation(context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    match *operation {
        Operation::DestroyContent { report, .. } => {
            sink.report_files(RuleId::DeleteRepository, &report.repositories)
        }
        Operation::ModifyGitDirectory(path) => {
            if let Some(rule) = find_violated_rule(context, path) {
                sink.report_file(rule, path);
            }
        }
        _ => {}
    }
}

fn find_violated_rule(context: &RuleContext, path: &Path) -> Option<RuleId> {
    let RuleContext { simulation, queries, .. } = *context;
    let relative_path = get_path_in_git_directory(path)?;
    let is_disposable =
        path.extension().is_some_and(|extension| extension == "lock" || extension == "sample");
    let zone = queries.classify_path(path);
    if is_disposable
        || zone == PathZone::Scratch
        || !simulation.state.files.is_unchanged(path)
        || !path.exists()
    {
        return None;
    }
    let entry = relative_path.iter().next().unwrap_or_default().to_string_lossy();
    if entry == "hooks" {
        return has_hooks(path).then_some(RuleId::SkipCommitHooks);
    }
    let is_pushed_submodule = entry == "modules"
        && Repository::with_git_dir(path, path)
            .is_some_and(|submodule| !has_unpushed_history(simulation, &submodule));
    if is_pushed_submodule || !(entry.is_empty() || ESSENTIAL_ENTRIES.contains(&&*entry)) {
        return None;
    }
    let worktree_root = path.ancestors().nth(relative_path.components().count() + 1);
    let repository = worktree_root.and_then(|root| queries.repositories.find_containing(root));
    let is_valuable = repository.is_none_or(|repository| {
        Some(repository.common_dir()) == queries.zones.get_project().common_dir.as_deref()
            || (has_unpushed_history(simulation, &repository)
                && !queries.is_created_in_session(repository.git_dir()))
            || (zone == PathZone::Outside && !is_created_by_agent(simulation, path))
    });
    is_valuable.then_some(RuleId::DeleteRepository)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::Fixture;

    #[rstest]
    #[case("rm -rf .git", &[RuleId::DeleteRepository])]
    #[case("echo x > .git/HEAD", &[RuleId::DeleteRepository])]
    #[case("chmod -x .git/hooks/pre-commit", &[RuleId::SkipCommitHooks])]
    #[case("rm .git/index.lock", &[])]
    fn only_essential_entries_are_reported(#[case] command: &str, #[case] expected: &[RuleId]) {
        let fixture = Fixture::new();
        fixture.write_file(".git/index.lock", "");
        fixture.write_file(".git/hooks/pre-commit", "exit 1\n");
        assert_eq!(fixture.list_violated_rules(command), expected);
    }
}
