//! Renders reports as one self-contained HTML page.
//!
//! The content security policy allows only the failure filter, by its hash, and no network access.

use std::collections::{BTreeSet, HashSet};

use sha2::{Digest, Sha256};

use super::{
    Report,
    case::CaseResult,
    escape::escape_xml,
    failures::{FailureGroup, group_failures},
    score::{CaseCounts, RequirementScore},
    svg::render_svg,
    table::{SummaryTable, build_matrix, has_conformance_scores},
};

const FILTER_SCRIPT: &str = include_str!("filter.js");

/// Renders the chart, the totals, the matrix of requirements and every failure of `reports`.
pub fn render_html(reports: &[Report]) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'">
<title>Hookspec results</title>
<style>
{style}</style>
<h1>Hookspec results</h1>
{chart}{totals}{runs}{matrix}{failures}</html>
"#,
        script_hash = data_encoding::BASE64.encode(&Sha256::digest(FILTER_SCRIPT)),
        style = include_str!("page.css"),
        chart = render_svg(reports),
        totals = render_totals(reports),
        runs = reports.iter().map(render_run_fields).collect::<String>(),
        matrix =
            if has_conformance_scores(reports) { render_matrix(reports) } else { String::new() },
        failures = render_failures(reports),
    )
}

fn render_totals(reports: &[Report]) -> String {
    let SummaryTable { headings, rows, legend } = SummaryTable::from_reports(reports);
    let headings: String = headings.iter().map(|heading| format!("<th>{heading}</th>")).collect();
    let rows = rows.iter().map(|row| {
        let cells: String = row[1..].iter().map(|cell| format!("<td>{cell}</td>")).collect();
        format!("<tr><th scope=\"row\">{}</th>{cells}</tr>\n", escape_xml(&row[0]))
    });
    format!(
        "<h2>Totals</h2>\n<div class=\"wide\"><table><thead><tr>{headings}</tr></thead>\n\
         <tbody>{}</tbody></table></div>\n{}",
        rows.collect::<String>(),
        legend.map_or_default(|legend| format!("<p>{legend}</p>\n"))
    )
}

fn render_run_fields(report: &Report) -> String {
    let items: String = report
        .list_fields()
        .iter()
        .map(|(label, value)| format!("<dt>{label}</dt><dd>{}</dd>", escape_xml(value)))
        .collect();
    if items.is_empty() {
        return items;
    }
    format!("<h3>{}</h3>\n<dl>{items}</dl>\n", escape_xml(&report.format_title()))
}

fn render_matrix(reports: &[Report]) -> String {
    let hook_headings: String = reports
        .iter()
        .map(|report| format!("<th colspan=\"3\">{}</th>", escape_xml(&report.format_title())))
        .collect();
    let kind_headings = "<th>harm</th><th>harmless</th><th>workflow</th>".repeat(reports.len());
    let rows = build_matrix(reports).into_iter().map(|row| {
        let scores = row.scores.iter().enumerate();
        let cells: String =
            scores.map(|(index, score)| render_score_cells(index, *score)).collect();
        let label = escape_xml(&row.requirement.format_label());
        format!("<tr><th scope=\"row\">{label}</th>{cells}</tr>\n")
    });
    format!(
        "<h2>By requirement</h2>\n<p>A score with failures links to them.</p>\n\
         <div class=\"wide\"><table><thead><tr><th rowspan=\"2\">Requirement</th>{hook_headings}</tr>\
         <tr>{kind_headings}</tr></thead>\n<tbody>{}</tbody></table></div>\n",
        rows.collect::<String>()
    )
}

fn render_score_cells(report_index: usize, requirement: Option<&RequirementScore>) -> String {
    let render_placeholder = |text| format!("<td colspan=\"3\" class=\"none\">{text}</td>");
    match requirement {
        None => render_placeholder("not run"),
        Some(requirement) if requirement.is_unclaimed() => render_placeholder("unclaimed"),
        Some(RequirementScore { id, score, .. }) => [score.harm, score.harmless, score.workflow]
            .map(|counts| render_count_cell(counts, &format_anchor(report_index, id)))
            .concat(),
    }
}

fn render_count_cell(CaseCounts { right, total, asked }: CaseCounts, anchor: &str) -> String {
    let asked = if asked > 0 { format!("<small>{asked} asked</small>") } else { String::new() };
    match total {
        0 => "<td></td>".into(),
        _ if right == total => format!("<td class=\"all\">{right}/{total}{asked}</td>"),
        _ => {
            let class = if right * 4 >= total * 3 { "most" } else { "few" };
            format!("<td class=\"{class}\"><a href=\"#{anchor}\">{right}/{total}</a>{asked}</td>")
        }
    }
}

fn format_anchor(report_index: usize, requirement: &str) -> String {
    format!("hook-{report_index}-{}", escape_xml(requirement))
}

/// Renders the filter form and the failures of all `reports`, or nothing if there is no failure.
fn render_failures(reports: &[Report]) -> String {
    let (mut sections, mut kinds) = (String::new(), BTreeSet::new());
    for (index, report) in reports.iter().enumerate() {
        let failures =
            report.cases.iter().filter(|case| case.status.is_failure() || case.is_unexpected());
        let mut groups = group_failures(failures, report.is_conformance());
        // The groups of a requirement are adjacent, so that one link from the matrix reaches all.
        groups.sort_by_key(|group| group.requirement);
        kinds.extend(groups.iter().map(|group| group.kind));
        if !groups.is_empty() {
            sections += &render_report_section(index, report, &groups);
        }
    }
    if sections.is_empty() {
        return sections;
    }
    let options: String =
        kinds.iter().map(|kind| format!("<option>{}</option>", kind.get_label())).collect();
    format!(
        r#"<h2>Failures</h2>
<form id="filter" hidden><input name="query" type="search" aria-label="Filter failures" placeholder="Filter by id, requirement, command or path">
<select name="kind" aria-label="Type of failure"><option value="">All types</option>{options}</select><output name="count"></output></form>
{sections}<script>{FILTER_SCRIPT}</script>
"#
    )
}

fn render_report_section(report_index: usize, report: &Report, groups: &[FailureGroup]) -> String {
    let mut markup = format!("<section><h3>{}</h3>\n", escape_xml(&report.format_title()));
    let mut anchored = HashSet::new();
    for group in groups {
        let requirement = group.requirement.filter(|id| anchored.insert(*id));
        markup += &format!(
            "<section data-kind=\"{}\" data-requirement=\"{}\"><h4{}>{}</h4>\n{}</section>\n",
            group.kind.get_label(),
            escape_xml(group.requirement.unwrap_or_default()),
            requirement.map_or_default(|id| format!(" id=\"{}\"", format_anchor(report_index, id))),
            escape_xml(&group.format_heading()),
            group.cases.iter().copied().map(render_failure).collect::<String>()
        );
    }
    markup + "</section>\n"
}

fn render_failure(case: &CaseResult) -> String {
    format!(
        "<details><summary>{} <span>{}{}</span> <code>{}</code></summary><pre>{}</pre></details>\n",
        escape_xml(&case.id),
        escape_xml(&case.format_headline()),
        if case.is_unexpected() { "" } else { " (known)" },
        escape_xml(&case.format_call().unwrap_or_default()),
        escape_xml(&case.format_details())
    )
}
