//! Renders `docs/requirements.md`, with examples taken from the scenarios.

use hookspec::{Suite, docs, scenario::Requirement};
use hookspec_specs::{Area, REQUIREMENTS, RULES, RequirementId};

use super::markdown::{LINKS, render_header, render_row, render_section_link, render_title};

const INTRODUCTION: &str = "\
Every case of the built-in suite tests one of these requirements. Those that prevent a loss or a leak apply to every guard
that claims their area. A *policy* is a team's choice, and applies only to a guard that [claims it](conformance.md#policies).
The rules that each section lists are Hookrail's.

";

pub fn render_page(suite: &Suite) -> String {
    let mut page =
        render_title("Requirements", "specs/requirements and the scenarios") + INTRODUCTION;
    let iter_area = |area| REQUIREMENTS.iter().filter(move |requirement| requirement.area == area);
    page += &render_header(&["Area", "Requirements", "Policies"]);
    for &area in Area::ALL {
        let [requirements, policies] = [false, true].map(|is_policy| {
            let selected = iter_area(area).filter(|requirement| requirement.policy == is_policy);
            let links = selected.map(|requirement| render_section_link("", requirement.name));
            links.collect::<Vec<_>>().join(", ")
        });
        page += &render_row([area.name(), &requirements, &policies]);
    }
    for &area in Area::ALL {
        page += &format!("\n## Area: {area}\n");
        page.extend(iter_area(area).map(|requirement| render_section(requirement.id, suite)));
    }
    page
}

fn render_section(id: RequirementId, suite: &Suite) -> String {
    let rules = RULES.iter().filter(|rule| rule.requirement == id);
    let rule_names: Vec<_> = rules.map(|rule| rule.name).collect();
    docs::render_requirement_section(&Requirement::from_builtin(id), &rule_names, suite, &LINKS)
}
