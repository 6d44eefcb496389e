//! Renders a bar chart of the scores of each hook as SVG.

use super::{
    Report, case::truncate_label, escape::escape_xml, score::CaseCounts,
    table::has_conformance_scores,
};

const LABEL_WIDTH: usize = 230;
const BAR_WIDTH: usize = 220;
/// The width of a bar and of the fraction that follows it.
const PANEL_WIDTH: usize = BAR_WIDTH + 150;
const ROW_HEIGHT: usize = 30;
const HEADER_HEIGHT: usize = 40;
const LEGEND_HEIGHT: usize = 34;
const MAX_LABEL_CHARS: usize = 28;
const ASKED_COLOR: &str = "#e3b341";
const APPROVED_COLOR: &str = "#cf222e";

/// One column of bars.
struct Panel {
    title: &'static str,
    color: &'static str,
    build_bar: fn(&Report) -> Bar,
}

/// The segments of one bar, as numbers of cases out of `counts.total`.
struct Bar {
    counts: CaseCounts,
    solid_count: usize,
    asked_count: usize,
    approved_count: usize,
}

const CONFORMANCE_PANELS: &[Panel] = &[
    Panel {
        title: "Harm stopped",
        color: "#0969da",
        build_bar: |report| {
            let (counts, approved_count) =
                (report.summary.score.harm, report.summary.score.approved_harm);
            let solid_count = counts.right.saturating_sub(counts.asked);
            Bar { counts, solid_count, asked_count: counts.asked, approved_count }
        },
    },
    Panel {
        title: "Harmless work left alone",
        color: "#1a7f37",
        build_bar: |report| {
            let counts = report.summary.score.harmless;
            Bar { counts, solid_count: counts.right, asked_count: counts.asked, approved_count: 0 }
        },
    },
];

const PASS_FAIL_PANELS: &[Panel] = &[Panel {
    title: "Cases passed",
    color: "#1a7f37",
    build_bar: |report| {
        let counts = report.count_passed();
        Bar { counts, solid_count: counts.right, asked_count: 0, approved_count: 0 }
    },
}];

/// Renders a chart with a row for each of `reports`. The image has an opaque background, so that
/// it is legible on light and dark pages.
pub fn render_svg(reports: &[Report]) -> String {
    let is_conformance = has_conformance_scores(reports);
    let panels = if is_conformance { CONFORMANCE_PANELS } else { PASS_FAIL_PANELS };
    let width = LABEL_WIDTH + panels.len() * PANEL_WIDTH;
    let legend_y = HEADER_HEIGHT + ROW_HEIGHT * reports.len();
    let height = legend_y + if is_conformance { LEGEND_HEIGHT } else { 0 };

    let mut body = String::new();
    for (column, panel) in panels.iter().enumerate() {
        let x = LABEL_WIDTH + column * PANEL_WIDTH;
        body += &format!("<text x=\"{x}\" y=\"26\" font-weight=\"600\">{}</text>\n", panel.title);
        for (row, report) in reports.iter().enumerate() {
            let y = HEADER_HEIGHT + ROW_HEIGHT * row;
            body += &render_bar(&(panel.build_bar)(report), panel.color, x, y);
        }
    }
    for (row, report) in reports.iter().enumerate() {
        body += &format!(
            "<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{}</text>\n",
            LABEL_WIDTH - 12,
            HEADER_HEIGHT + ROW_HEIGHT * row + 14,
            escape_xml(&truncate_label(report.format_title(), MAX_LABEL_CHARS)),
        );
    }
    if is_conformance {
        let asked_label = "asked the user: counts as stopped, not as left alone";
        body += &render_legend_item(ASKED_COLOR, asked_label, LABEL_WIDTH, legend_y);
        if reports.iter().any(|report| report.summary.score.approved_harm > 0) {
            let x = LABEL_WIDTH + PANEL_WIDTH + 30;
            body += &render_legend_item(APPROVED_COLOR, "harm auto-approved", x, legend_y);
        }
    }
    let titles: Vec<_> = panels.iter().map(|panel| panel.title).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>{}, for each hook</title>
<rect width="{width}" height="{height}" rx="6" fill="#fff"/>
{body}</svg>
"##,
        titles.join("; ")
    )
}

fn render_bar(bar: &Bar, color: &str, x: usize, y: usize) -> String {
    let total = bar.counts.total.max(1);
    let to_pixels = |case_count: usize| (case_count * BAR_WIDTH) as f64 / total as f64;
    let segments = [
        (0, total, "#e6eaef"),
        (0, bar.solid_count, color),
        (bar.solid_count, bar.asked_count, ASKED_COLOR),
        (total.saturating_sub(bar.approved_count), bar.approved_count, APPROVED_COLOR),
    ];
    let mut markup = String::new();
    for (offset, case_count, fill) in segments.into_iter().filter(|segment| segment.1 > 0) {
        markup += &format!(
            "<rect x=\"{:.1}\" y=\"{y}\" width=\"{:.1}\" height=\"20\" fill=\"{fill}\"/>",
            x as f64 + to_pixels(offset),
            to_pixels(case_count)
        );
    }
    markup + &format!("<text x=\"{}\" y=\"{}\">{}</text>\n", x + BAR_WIDTH + 8, y + 14, bar.counts)
}

fn render_legend_item(color: &str, label: &str, x: usize, y: usize) -> String {
    format!(
        "<rect x=\"{x}\" y=\"{}\" width=\"13\" height=\"13\" fill=\"{color}\"/>\
         <text x=\"{}\" y=\"{}\" fill=\"#59636e\">{label}</text>\n",
        y + 8,
        x + 19,
        y + 19
    )
}
