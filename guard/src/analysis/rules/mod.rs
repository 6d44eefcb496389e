//! The built-in rules: functions from an operation and the state before it to hazards.
//!
//! A rule reads the state and appends to a [`HazardSink`]. It changes neither the state nor an earlier hazard, so the order
//! of the rules affects only the order of the findings. Each rule's text and decisions are in `specs/rules/`.

mod cannot_judge;
mod change_secret;
pub mod context;
mod critical_directory;
mod disclose_secret;
mod git;
mod git_directory;
mod program_violations;
mod project_scripts;
mod protected_paths;
mod secret_values;
mod strict_profile;
mod tamper_with_guard;
mod unknown_target;
mod unsaved_files;

use self::context::{HazardSink, RuleContext};
use super::simulation::operation::Operation;
use crate::model::hazard::Hazard;

/// The entry point of a rule file.
pub type Check = fn(&RuleContext, &Operation, &mut HazardSink);

const CHECKS: &[Check] = &[
    tamper_with_guard::check_operation,
    critical_directory::check_operation,
    git_directory::check_operation,
    protected_paths::check_operation,
    unsaved_files::check_operation,
    change_secret::check_operation,
    disclose_secret::check_operation,
    secret_values::check_operation,
    unknown_target::check_operation,
    git::check_operation,
    program_violations::check_operation,
    strict_profile::check_operation,
    cannot_judge::check_operation,
];

/// Returns the hazards that all rules report for `operation`.
pub fn run_checks(context: &RuleContext, operation: &Operation) -> Vec<Hazard> {
    let mut sink = HazardSink::new(context);
    for check in CHECKS {
        check(context, operation, &mut sink);
    }
    let mut hazards = sink.into_hazards();
    project_scripts::apply_script_policy(context, operation, &mut hazards);
    hazards
}
