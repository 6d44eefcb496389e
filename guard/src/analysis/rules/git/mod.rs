//! The rules for git commands.

mod commit_on_protected_branch;
mod discard_changes;
mod disposable_repositories;
mod drop_commits;
mod erase_history;
mod merged_branches;
mod push;
mod reporting;
mod rewrite_protected_branch;
mod skip_commit_hooks;
#[cfg(test)]
mod test_support;

use super::context::{HazardSink, RuleContext};
use crate::analysis::simulation::{git::operation::GitOperation, operation::Operation};

/// The check of each rule file, in the order in which their hazards are listed.
const CHECKS: [fn(&RuleContext, &GitOperation, &mut HazardSink); 7] = [
    skip_commit_hooks::check_operation,
    discard_changes::check_operation,
    commit_on_protected_branch::check_operation,
    rewrite_protected_branch::check_operation,
    drop_commits::check_operation,
    erase_history::check_operation,
    push::check_operation,
];

/// Runs every git rule on `operation`, if it is a git operation.
pub fn check_operation(context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    if let Operation::Git(operation) = operation {
        CHECKS.iter().for_each(|check| check(context, operation, sink));
    }
}
