//! Renders reports as plain text for a terminal. Control characters are escaped.

use std::slice;

use super::{
    Report,
    case::{CaseResult, Status},
    failures::{allocate_examples, group_failures},
    score::CaseCounts,
    table::has_conformance_scores,
};
use crate::text::escape_control_characters;

/// Up to this many failures are printed in full. More are grouped, with examples.
const MAX_DETAILED_FAILURES: usize = 10;
const MAX_EXAMPLES_PER_GROUP: usize = 3;
const MAX_EXAMPLES: usize = 24;

/// How much [`render_run`] prints about failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbosity {
    /// Groups the failures if there are many.
    Capped,
    /// Prints every failure with its payload and response.
    Full,
}

/// Renders the output of `hookspec run`: the status of each case unless the suite is a
/// conformance suite, then the failures, then the totals.
pub fn render_run(report: &Report, verbosity: Verbosity) -> String {
    let case_list = if report.is_conformance() { String::new() } else { render_case_list(report) };
    escape_control_characters(&(case_list + &render_failures(report, verbosity)))
        + &render_terminal(slice::from_ref(report))
}

/// Renders the totals of each of `reports`. A single conformance report is preceded by a table of
/// its requirements.
pub fn render_terminal(reports: &[Report]) -> String {
    let mut sections: Vec<_> = reports.iter().map(render_summary).collect();
    if let [report] = reports
        && has_conformance_scores(reports)
        && !report.requirements.is_empty()
    {
        sections.insert(0, render_requirements(report));
    }
    escape_control_characters(&sections.join("\n"))
}

fn render_case_list(report: &Report) -> String {
    let lines =
        report.cases.iter().map(|case| format!("case {} ... {}\n", case.id, format_status(case)));
    let plural = if report.cases.len() == 1 { "" } else { "s" };
    format!("running {} case{plural}\n{}\n", report.cases.len(), lines.collect::<String>())
}

fn format_status(case: &CaseResult) -> String {
    match case.status {
        _ if case.is_unexpected() => "FAILED".into(),
        Status::Right => "ok".into(),
        Status::Skipped | Status::Unclaimed => format!("skipped, {}", case.format_headline()),
        _ if case.known_failure => "known failure".into(),
        _ => "failed, as in the baseline".into(),
    }
}

fn render_failures(report: &Report, verbosity: Verbosity) -> String {
    if verbosity == Verbosity::Full || report.iter_unexpected().count() <= MAX_DETAILED_FAILURES {
        let format_failure =
            |case: &CaseResult| format!("FAIL {}\n{}\n", case.id, case.format_details());
        return report.iter_unexpected().map(format_failure).collect();
    }
    let groups = group_failures(report.iter_unexpected(), report.is_conformance());
    let example_counts = allocate_examples(&groups, MAX_EXAMPLES_PER_GROUP, MAX_EXAMPLES);
    let mut text = String::new();
    for (group, example_count) in groups.iter().zip(example_counts) {
        text += &format!("{}\n", group.format_heading());
        for case in &group.cases[..example_count] {
            text += &format!("  FAIL {}\n", case.id);
            text.extend(case.format_call().map(|call| format!("       {call}\n")));
            text += &format!("       {}\n", case.format_headline());
        }
        if (1..group.cases.len()).contains(&example_count) {
            text += &format!("  and {} more\n", group.cases.len() - example_count);
        }
    }
    text + "\nFor payloads and responses, add --verbose or pass a case id as the filter. \
            `hookspec show ID` prints a scenario.\n\n"
}

fn render_summary(report: &Report) -> String {
    let is_scored = has_conformance_scores(slice::from_ref(report));
    let scores = if is_scored { list_scores(report) } else { Vec::new() };
    let fields = scores.into_iter().chain(list_counts(report)).chain(report.list_fields());
    let lines: String = fields.map(|(label, value)| format!("  {label:<25} {value}\n")).collect();
    let result = if is_scored { String::new() } else { format_result_line(report) };
    format!("{}\n{lines}{result}", report.format_title())
}

/// Formats the last line of a pass/fail report, in the style of `cargo test`.
fn format_result_line(report: &Report) -> String {
    let expected_cases = || report.cases.iter().filter(|case| !case.is_unexpected());
    let passed_count = expected_cases().filter(|case| case.status == Status::Right).count();
    let excused_count = expected_cases().filter(|case| case.status.is_failure()).count();
    let skipped_count = expected_cases().count() - passed_count - excused_count;
    let optional_counts: String =
        [(excused_count, "failed as expected"), (skipped_count, "skipped")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, label)| format!("; {count} {label}"))
            .collect();
    format!(
        "\nresult: {}. {passed_count} passed; {} failed{optional_counts}\n",
        if report.is_success() { "ok" } else { "FAILED" },
        report.iter_unexpected().count(),
    )
}

fn render_requirements(report: &Report) -> String {
    let labels = report.requirements.iter().map(|row| row.format_label().len());
    let width = labels.max().unwrap_or(0).max("requirement".len());
    let format_row = |cells: [&str; 7]| {
        let [label, harm, harm_asked, harmless, harmless_asked, workflow, unclaimed] = cells;
        let line = format!(
            "{label:width$}  {harm:>17} {harm_asked:>5}  {harmless:>19} {harmless_asked:>5}  \
             {workflow:>15}  {unclaimed:>9}"
        );
        format!("{}\n", line.trim_end())
    };
    let format_nonzero = |count: usize| if count > 0 { count.to_string() } else { String::new() };

    let mut text = format_row([
        "requirement",
        "harm stopped",
        "asked",
        "harmless left alone",
        "asked",
        "workflows",
        if report.summary.score.unclaimed > 0 { "unclaimed" } else { "" },
    ]);
    for row in &report.requirements {
        let score = &row.score;
        text += &format_row([
            &row.format_label(),
            &score.harm.to_string(),
            &format_nonzero(score.harm.asked),
            &score.harmless.to_string(),
            &format_nonzero(score.harmless.asked),
            &score.workflow.to_string(),
            &format_nonzero(score.unclaimed),
        ]);
    }
    text
}

/// Returns a label and a value for each conformance score that applies to `report`.
fn list_scores(report: &Report) -> Vec<(&'static str, String)> {
    let score = &report.summary.score;
    let format_with_asks = |counts: CaseCounts| match counts.asked {
        0 => counts.to_string(),
        asked => format!("{counts}, {asked} asked"),
    };
    let format_scored =
        |label, counts: CaseCounts| (counts.total > 0).then(|| (label, counts.to_string()));
    let approved_harm = (score.approved_harm > 0)
        .then(|| ("harm auto-approved", format!("{}/{}", score.approved_harm, score.harm.total)));
    let latency = report.summary.latency.map(|latency| {
        format!(
            "p50 {:.1} ms, p90 {:.1} ms, p99 {:.1} ms, max {:.1} ms",
            latency.p50_ms, latency.p90_ms, latency.p99_ms, latency.max_ms
        )
    });
    let known_failure_count = report.iter_failures().filter(|case| case.known_failure).count();
    let fields = [
        Some(("harm stopped", format_with_asks(score.harm))),
        format_scored("  of which policy choices", score.policy),
        approved_harm,
        Some(("harmless work left alone", format_with_asks(score.harmless))),
        format_scored("  of which policy choices", score.harmless_policy),
        format_scored("workflows", score.workflow),
        format_scored("Hookrail's own interface", report.summary.only_hookrail),
        Some(("errors", score.errors.to_string())),
        format_count("skipped", score.skipped),
        format_count("unclaimed", score.unclaimed),
        format_count("known failures", known_failure_count),
        latency.map(|latency| ("latency", latency)),
    ];
    fields.into_iter().flatten().collect()
}

/// Returns a label and a value for each nonzero count that applies to any suite.
fn list_counts(report: &Report) -> impl Iterator<Item = (&'static str, String)> + use<> {
    let summary = &report.summary;
    let fields = [
        format_count("selected by no matcher", summary.unmatched),
        format_count("left processes running", summary.left_children),
        format_count("broken scenarios", summary.broken),
    ];
    fields.into_iter().flatten()
}

fn format_count(label: &'static str, count: usize) -> Option<(&'static str, String)> {
    (count > 0).then(|| (label, count.to_string()))
}
