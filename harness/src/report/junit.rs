//! Renders reports as JUnit XML, for the test view of a CI service.

use super::{
    Report,
    case::{CaseResult, Status},
    escape::escape_xml,
};

/// Renders one `<testsuite>` for each of `reports`. A known failure is reported as skipped.
pub fn render_junit(reports: &[Report]) -> String {
    let suites: String = reports.iter().map(render_test_suite).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suites}</testsuites>\n")
}

fn render_test_suite(report: &Report) -> String {
    let count =
        |name| report.cases.iter().filter(|case| select_element_name(case) == Some(name)).count();
    format!(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n",
        escape_xml(&report.format_title()),
        report.cases.len(),
        count("failure"),
        count("error"),
        count("skipped"),
        report.cases.iter().map(render_test_case).collect::<String>(),
    )
}

fn select_element_name(case: &CaseResult) -> Option<&'static str> {
    match case.status {
        Status::Right if !case.is_unexpected() => None,
        _ if !case.is_unexpected() => Some("skipped"),
        Status::Error | Status::Broken => Some("error"),
        _ => Some("failure"),
    }
}

fn render_test_case(case: &CaseResult) -> String {
    let inner = select_element_name(case).map(|name| {
        format!(
            "<{name} message=\"{}\">{}</{name}>",
            escape_xml(&case.format_headline()),
            escape_xml(&case.format_details())
        )
    });
    format!(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.4}\">{}</testcase>\n",
        escape_xml(case.get_scored_requirement().unwrap_or(&case.file)),
        escape_xml(&case.id),
        case.latencies_ms.iter().fold(0.0, |sum, time| sum + time) / 1000.0,
        inner.unwrap_or_default(),
    )
}
