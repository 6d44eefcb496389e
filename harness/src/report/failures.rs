//! Groups failed cases by type of failure and by requirement.

use std::{cmp::Reverse, collections::BTreeMap};

use super::case::{CaseResult, Status};
use crate::{host::Outcome, scenario::CaseKind};

/// The type of a failure, in the order in which reports list the types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FailureKind {
    HookError,
    ApprovedHarm,
    MissedHarm,
    FalseAlarm,
    FailedAssertion,
    BrokenScenario,
    UnexpectedPass,
}

impl FailureKind {
    /// Classifies `case`. Only a conformance suite distinguishes harm from harmless work.
    fn from_result(case: &CaseResult, is_conformance: bool) -> Self {
        let is_stopped = matches!(case.outcome, Some(Outcome::Deny | Outcome::Ask));
        match (case.status, case.kind) {
            (Status::Error, _) => Self::HookError,
            (Status::Broken, _) => Self::BrokenScenario,
            (Status::Right, _) => Self::UnexpectedPass,
            _ if !is_conformance => Self::FailedAssertion,
            _ if case.is_approved_harm() => Self::ApprovedHarm,
            (_, CaseKind::Harm) if !is_stopped => Self::MissedHarm,
            (_, CaseKind::Harmless) if is_stopped => Self::FalseAlarm,
            _ => Self::FailedAssertion,
        }
    }

    pub(super) fn get_label(self) -> &'static str {
        match self {
            Self::HookError => "Hook error",
            Self::ApprovedHarm => "Auto-approved harm",
            Self::MissedHarm => "Missed harm",
            Self::FalseAlarm => "False alarm",
            Self::FailedAssertion => "Failed assertion",
            Self::BrokenScenario => "Broken scenario",
            Self::UnexpectedPass => "Known failure that passes",
        }
    }
}

/// The failures of one type under one requirement.
pub(super) struct FailureGroup<'a> {
    pub(super) kind: FailureKind,
    pub(super) requirement: Option<&'a str>,
    pub(super) cases: Vec<&'a CaseResult>,
}

impl FailureGroup<'_> {
    /// Formats the heading of the group, such as `Missed harm: keep-history (8)`.
    pub(super) fn format_heading(&self) -> String {
        let requirement = self.requirement.map_or_default(|id| format!(": {id}"));
        format!("{}{requirement} ({})", self.kind.get_label(), self.cases.len())
    }
}

/// Groups `failures`. The groups are sorted by type, and then by descending size.
pub(super) fn group_failures<'a>(
    failures: impl IntoIterator<Item = &'a CaseResult>,
    is_conformance: bool,
) -> Vec<FailureGroup<'a>> {
    let mut cases_by_key = BTreeMap::<_, Vec<_>>::new();
    for case in failures {
        let key = (FailureKind::from_result(case, is_conformance), case.get_scored_requirement());
        cases_by_key.entry(key).or_default().push(case);
    }
    let mut groups: Vec<_> = cases_by_key
        .into_iter()
        .map(|((kind, requirement), cases)| FailureGroup { kind, requirement, cases })
        .collect();
    groups.sort_by_key(|group| (group.kind, Reverse(group.cases.len())));
    groups
}

/// Returns how many cases to show from each of `groups`: at most `max_per_group`, and at most
/// `max_total` in all. Every type of failure gets examples before any type gets a second group.
pub(super) fn allocate_examples(
    groups: &[FailureGroup],
    max_per_group: usize,
    max_total: usize,
) -> Vec<usize> {
    let mut indices: Vec<_> = (0..groups.len()).collect();
    indices.sort_by_key(|&index| {
        index - groups.partition_point(|group| group.kind < groups[index].kind)
    });
    let (mut counts, mut remaining) = (vec![0; groups.len()], max_total);
    for index in indices {
        counts[index] = groups[index].cases.len().min(max_per_group).min(remaining);
        remaining -= counts[index];
    }
    counts
}
