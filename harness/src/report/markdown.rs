//! Renders reports as Markdown, for a pull request, a job summary or a documentation page.

use super::{
    Report,
    escape::{escape_markdown, render_code_block},
    failures::{allocate_examples, group_failures},
    score::{CaseCounts, RequirementScore},
    table::{SummaryTable, build_matrix, has_conformance_scores},
};

/// Limits the failures shown for each hook, because a GitHub job summary is limited to 1 MiB.
const MAX_EXAMPLES: usize = 20;
const MAX_EXAMPLES_PER_GROUP: usize = 3;

/// Renders the totals, the matrix of requirements and the grouped failures of `reports`.
pub fn render_markdown(reports: &[Report]) -> String {
    let matrix = has_conformance_scores(reports)
        .then(|| format!("\n## By requirement\n\n{}", render_markdown_matrix(reports)));
    format!(
        "# Hookspec results\n\n{}{}{}",
        render_markdown_summary(reports),
        matrix.unwrap_or_default(),
        reports.iter().map(render_failures).collect::<String>()
    )
}

/// Renders a table with the totals of each of `reports`, its legend, and the details of each run.
pub fn render_markdown_summary(reports: &[Report]) -> String {
    let SummaryTable { headings, rows, legend } = SummaryTable::from_reports(reports);
    let mut text = render_table(headings.iter().map(ToString::to_string).collect(), rows);
    text.extend(legend.map(|legend| format!("\n{legend}\n")));
    for report in reports {
        let fields = report.list_fields();
        if !fields.is_empty() {
            text += &format!("\n**{}**\n\n", escape_markdown(&report.format_title()));
        }
        for (label, value) in fields {
            text += &format!("- {label}: {}\n", escape_markdown(&value));
        }
    }
    text
}

/// Renders a table with a row for each requirement and a column for each of `reports`.
pub fn render_markdown_matrix(reports: &[Report]) -> String {
    let titles = reports.iter().map(Report::format_title);
    let headings = ["Requirement".into()].into_iter().chain(titles).collect();
    let rows = build_matrix(reports).into_iter().map(|row| {
        let cells = row.scores.into_iter().map(format_cell);
        [row.requirement.format_label()].into_iter().chain(cells).collect()
    });
    let legend = "Each cell gives harm stopped, then harmless work left alone, then any workflows.";
    format!("{legend}\n\n{}", render_table(headings, rows.collect()))
}

fn format_cell(requirement: Option<&RequirementScore>) -> String {
    let format_fraction = |counts: CaseCounts| match counts {
        CaseCounts { total: 0, .. } => "-".to_owned(),
        CaseCounts { right, total, asked: 0 } => format!("{right}/{total}"),
        CaseCounts { right, total, asked } => format!("{right}/{total} ({asked} asked)"),
    };
    match requirement {
        None => "not run".into(),
        Some(requirement) if requirement.is_unclaimed() => "unclaimed".into(),
        Some(RequirementScore { score, .. }) => {
            let workflow = Some(score.workflow).filter(|counts| counts.total > 0);
            let all_counts = [score.harm, score.harmless].into_iter().chain(workflow);
            all_counts.map(format_fraction).collect::<Vec<_>>().join(" · ")
        }
    }
}

fn render_table(headings: Vec<String>, rows: Vec<Vec<String>>) -> String {
    let render_row = |cells: Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| escape_markdown(cell)).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let delimiter_row = format!("| --- |{}\n", " ---: |".repeat(headings.len() - 1));
    render_row(headings) + &delimiter_row + &rows.into_iter().map(render_row).collect::<String>()
}

fn render_failures(report: &Report) -> String {
    let groups = group_failures(report.iter_unexpected(), report.is_conformance());
    if groups.is_empty() {
        return String::new();
    }
    let failure_count = report.iter_unexpected().count();
    let max_per_group =
        if failure_count <= MAX_EXAMPLES { MAX_EXAMPLES } else { MAX_EXAMPLES_PER_GROUP };
    let example_counts = allocate_examples(&groups, max_per_group, MAX_EXAMPLES);
    let mut text = format!("\n## Failures of {}\n", escape_markdown(&report.format_title()));
    for (group, &example_count) in groups.iter().zip(&example_counts) {
        text += &format!("\n### {}\n", escape_markdown(&group.format_heading()));
        for case in &group.cases[..example_count] {
            let details = render_code_block(&case.format_details());
            text += &format!("\n{}\n\n{details}", escape_markdown(&case.id));
        }
    }
    let omitted_count = failure_count - example_counts.iter().sum::<usize>();
    if omitted_count > 0 {
        text += &format!("\nThe HTML and JSON reports list the other {omitted_count} failures.\n");
    }
    text
}
