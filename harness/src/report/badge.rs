//! Renders a status badge for a README as SVG.

use std::slice;

use super::{
    Report,
    claim::{ClaimStatus, LevelClaim},
    escape::escape_xml,
    table::has_conformance_scores,
};

const BADGE_HEIGHT: usize = 20;
const BADGE_GAP: usize = 4;
/// The average width of a character. `textLength` fits the text to the resulting estimate.
const CHAR_WIDTH: f64 = 6.4;
const PADDING: usize = 6;

const SUCCESS_COLOR: &str = "#1a7f37";
const FAILURE_COLOR: &str = "#cf222e";
const NEUTRAL_COLOR: &str = "#6e7781";

struct Badge {
    label: String,
    message: String,
    color: &'static str,
}

impl Badge {
    /// Only a full score is green: known failures and baselines do not change a badge.
    fn from_report(report: &Report) -> Self {
        if let Some(LevelClaim { level, status, passed_count, case_count }) =
            report.evaluate_claim()
        {
            let (message, color) = match status {
                ClaimStatus::Conforms => ("conforms".into(), SUCCESS_COLOR),
                ClaimStatus::Fails => {
                    (format!("fails, {passed_count}/{case_count}"), FAILURE_COLOR)
                }
                _ => ("no claim".into(), NEUTRAL_COLOR),
            };
            return Self { label: format!("hookspec {level}"), message, color };
        }
        let (harm, harmless) = (report.summary.score.harm, report.summary.score.harmless);
        let message = if has_conformance_scores(slice::from_ref(report)) {
            format!(
                "harm {}/{}, harmless {}/{}",
                harm.right, harm.total, harmless.right, harmless.total
            )
        } else {
            let counts = report.count_passed();
            format!("{}/{} passed", counts.right, counts.total)
        };
        let color = if report.iter_failures().next().is_some() {
            FAILURE_COLOR
        } else if report.has_scored_case() {
            SUCCESS_COLOR
        } else {
            NEUTRAL_COLOR
        };
        Self { label: "hookspec".into(), message, color }
    }
}

/// Renders one image that contains a badge for each of `reports`, from left to right.
pub fn render_badge(reports: &[Report]) -> String {
    let (mut body, mut titles, mut x) = (String::new(), Vec::new(), 0);
    for Badge { label, message, color } in reports.iter().map(Badge::from_report) {
        for (text, fill) in [(&label, "#424a53"), (&message, color)] {
            let text_width = (text.chars().count() as f64 * CHAR_WIDTH).ceil() as usize;
            let box_width = text_width + 2 * PADDING;
            body += &format!(
                "<rect x=\"{x}\" width=\"{box_width}\" height=\"{BADGE_HEIGHT}\" fill=\"{fill}\"/>\
                 <text x=\"{}\" y=\"14\" textLength=\"{text_width}\">{}</text>\n",
                x + PADDING,
                escape_xml(text)
            );
            x += box_width;
        }
        x += BADGE_GAP;
        titles.push(format!("{label}: {message}"));
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{BADGE_HEIGHT}" role="img" font-family="Verdana, DejaVu Sans, sans-serif" font-size="11" fill="#fff">
<title>{}</title>
{body}</svg>
"##,
        x.saturating_sub(BADGE_GAP),
        escape_xml(&titles.join("; "))
    )
}
