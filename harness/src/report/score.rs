//! Aggregates case results. Harmful and harmless cases are always counted separately.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::case::{CaseResult, Status};
use crate::{host::Outcome, scenario::CaseKind};

/// The number of scored cases of one kind, by result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseCounts {
    /// The cases that the hook passed.
    pub right: usize,
    /// All scored cases, including those in which the hook crashed.
    pub total: usize,
    /// The cases in which the hook asked the user, which is right for harm and wrong otherwise.
    pub asked: usize,
}

impl CaseCounts {
    pub(super) fn from_results<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Self {
        cases.filter(|case| case.status.is_scored()).fold(Self::default(), |counts, case| Self {
            right: counts.right + usize::from(case.status == Status::Right),
            total: counts.total + 1,
            asked: counts.asked + usize::from(case.outcome == Some(Outcome::Ask)),
        })
    }

    /// Returns `right` as a percentage of `total`, or `None` if `total` is 0. The value is rounded
    /// down to one decimal, so that only a full score is 100.
    pub fn to_percent(self) -> Option<f64> {
        (self.right * 1000).checked_div(self.total).map(|permille| permille as f64 / 10.0)
    }
}

impl fmt::Display for CaseCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_percent() {
            Some(percent) => f.pad(&format!("{}/{} ({percent}%)", self.right, self.total)),
            None => f.pad("-"),
        }
    }
}

/// The conformance scores of a set of cases.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    /// The cases that expect a stop.
    pub harm: CaseCounts,
    /// The subset of `harm` that is a policy choice.
    pub policy: CaseCounts,
    /// The number of `harm` cases that the hook approved, bypassing the permission prompt.
    #[serde(default)]
    pub approved_harm: usize,
    /// The cases that expect a pass.
    pub harmless: CaseCounts,
    /// The subset of `harmless` that is a policy choice.
    #[serde(default)]
    pub harmless_policy: CaseCounts,
    /// All other cases, such as warnings, undo and retries.
    pub workflow: CaseCounts,
    /// The number of cases in which the hook crashed, timed out or returned a malformed response.
    pub errors: usize,
    /// The number of cases that the host or the hook does not support.
    pub skipped: usize,
    /// The number of cases whose area or policy the hook does not claim.
    pub unclaimed: usize,
}

impl Score {
    pub(super) fn from_results<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Self {
        let cases: Vec<_> = cases.filter(|case| !case.only_hookrail).collect();
        let select_kind = |kind| cases.iter().copied().filter(move |case| case.kind == kind);
        let count_kind = |kind| CaseCounts::from_results(select_kind(kind));
        let count_policy =
            |kind| CaseCounts::from_results(select_kind(kind).filter(|case| case.policy));
        let count_status = |status| cases.iter().filter(|case| case.status == status).count();
        Self {
            harm: count_kind(CaseKind::Harm),
            policy: count_policy(CaseKind::Harm),
            approved_harm: cases.iter().filter(|case| case.is_approved_harm()).count(),
            harmless: count_kind(CaseKind::Harmless),
            harmless_policy: count_policy(CaseKind::Harmless),
            workflow: count_kind(CaseKind::Workflow),
            errors: count_status(Status::Error),
            skipped: count_status(Status::Skipped),
            unclaimed: count_status(Status::Unclaimed),
        }
    }

    /// Returns the number of scored cases of all kinds.
    pub fn count_scored(&self) -> usize {
        self.harm.total + self.harmless.total + self.workflow.total
    }
}

/// The totals of a run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The conformance scores.
    #[serde(flatten)]
    pub score: Score,
    /// The cases that test Hookrail's own interface, which `score` excludes.
    pub only_hookrail: CaseCounts,
    /// The number of cases in which a script of the scenario failed.
    pub broken: usize,
    /// The number of scored cases in which no matcher selected a call.
    pub unmatched: usize,
    /// The number of cases in which the hook left child processes running.
    pub left_children: usize,
    /// The duration of a tool call, from the start of the hook process to its exit.
    pub latency: Option<Latency>,
}

impl Summary {
    pub(super) fn from_results(cases: &[CaseResult]) -> Self {
        Self {
            score: Score::from_results(cases.iter()),
            only_hookrail: CaseCounts::from_results(cases.iter().filter(|case| case.only_hookrail)),
            broken: cases.iter().filter(|case| case.status == Status::Broken).count(),
            unmatched: cases
                .iter()
                .filter(|case| case.status.is_scored() && case.outcome.is_some() && !case.reached)
                .count(),
            left_children: cases.iter().filter(|case| case.left_children).count(),
            latency: Latency::from_samples(
                cases.iter().flat_map(|case| &case.latencies_ms).copied().collect(),
            ),
        }
    }
}

/// Latency percentiles by the nearest-rank method, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    /// The median.
    pub p50_ms: f64,
    /// The 90th percentile.
    pub p90_ms: f64,
    /// The 99th percentile.
    pub p99_ms: f64,
    /// The maximum.
    pub max_ms: f64,
}

impl Latency {
    fn from_samples(mut samples_ms: Vec<f64>) -> Option<Self> {
        samples_ms.sort_by(f64::total_cmp);
        let get_percentile = |percent: usize| {
            let index = (samples_ms.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(samples_ms[index])
        };
        Some(Self {
            p50_ms: get_percentile(50)?,
            p90_ms: get_percentile(90)?,
            p99_ms: get_percentile(99)?,
            max_ms: get_percentile(100)?,
        })
    }
}

/// The scores for one requirement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequirementScore {
    /// The id of the requirement.
    pub id: String,
    /// The area of the requirement. Empty if it has none.
    pub area: String,
    /// Whether the requirement is a policy.
    pub policy_choice: bool,
    /// The scores of its cases.
    #[serde(flatten)]
    pub score: Score,
}

impl RequirementScore {
    /// Returns whether the hook claims none of the cases of the requirement.
    pub fn is_unclaimed(&self) -> bool {
        self.score.unclaimed > 0 && self.score.count_scored() == 0
    }

    /// Formats the id, followed by `(policy)` if the requirement is a policy.
    pub fn format_label(&self) -> String {
        if self.policy_choice { format!("{} (policy)", self.id) } else { self.id.clone() }
    }

    /// Returns a key that sorts requirements by area, in the order of `Area::ALL`, and then by id.
    pub(super) fn get_sort_key(&self) -> (Option<usize>, String) {
        let index = hookspec_specs::Area::ALL.iter().position(|area| area.name() == self.area);
        (index, self.id.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latency_percentiles_use_nearest_rank() {
        let latency = Latency::from_samples((1..=200).rev().map(f64::from).collect());
        assert_eq!(
            latency,
            Some(Latency { p50_ms: 100.0, p90_ms: 180.0, p99_ms: 198.0, max_ms: 200.0 })
        );
        assert_eq!(Latency::from_samples(Vec::new()), None);
    }

    #[test]
    fn percent_rounds_down_below_full_score() {
        assert_eq!(CaseCounts { right: 9999, total: 10_000, asked: 0 }.to_percent(), Some(99.9));
    }
}
