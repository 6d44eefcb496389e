//! Compares a run with an earlier report, so that only new failures fail the run.

use std::{collections::HashMap, fmt};

use super::{
    Report,
    case::{CaseResult, Status},
};

impl Report {
    /// Records in each case its status in `baseline`. A case that the hook also failed in
    /// `baseline` then no longer fails the run. The scores do not change.
    pub fn apply_baseline(&mut self, baseline: &Self) {
        let statuses: HashMap<_, _> =
            baseline.cases.iter().map(|case| (case.id.as_str(), case.status)).collect();
        for case in &mut self.cases {
            case.baseline_status = statuses.get(case.id.as_str()).copied();
        }
    }
}

/// The number of cases in each relation to the baseline.
pub(super) struct BaselineComparison {
    /// Cases that passed in the baseline and fail now.
    regressed: usize,
    /// Cases that fail now and were not scored in the baseline.
    new_failures: usize,
    fixed: usize,
    still_failing: usize,
}

impl BaselineComparison {
    /// Returns `None` if none of `cases` has a baseline status.
    pub(super) fn from_results(cases: &[CaseResult]) -> Option<Self> {
        cases.iter().find_map(|case| case.baseline_status)?;
        let mut counts = Self { regressed: 0, new_failures: 0, fixed: 0, still_failing: 0 };
        for case in cases.iter().filter(|case| case.status.is_scored()) {
            let baseline_status = case.baseline_status.filter(|status| status.is_scored());
            match (baseline_status, case.status) {
                (None | Some(Status::Right), Status::Right) => {}
                (Some(_), Status::Right) => counts.fixed += 1,
                (Some(Status::Right), _) => counts.regressed += 1,
                (Some(_), _) => counts.still_failing += 1,
                (None, _) => counts.new_failures += 1,
            }
        }
        Some(counts)
    }
}

impl fmt::Display for BaselineComparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { regressed, new_failures, fixed, still_failing } = self;
        write!(
            f,
            "{regressed} regressed, {new_failures} new and failing, {fixed} fixed, \
             {still_failing} still failing"
        )
    }
}
