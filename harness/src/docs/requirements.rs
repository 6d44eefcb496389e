//! Renders the section of one requirement, with examples taken from the scenarios.

use super::markdown::{
    LinkTargets, get_example_call, render_code, render_items, render_scenario_links,
    render_section_link, render_text,
};
use crate::scenario::{Case, CaseKind, Requirement, Suite};

/// Renders the statement of `requirement`, an example of each kind from `suite`, and links to
/// `rule_names` and to its scenario files.
pub fn render_requirement_section(
    requirement: &Requirement,
    rule_names: &[&str],
    suite: &Suite,
    links: &LinkTargets,
) -> String {
    let cases: Vec<_> = suite
        .cases()
        .iter()
        .filter(|case| case.get_scored_requirement().is_some_and(|it| it.name == requirement.name))
        .collect();
    let render_example = |kind| {
        let render_case = |case: &&Case| {
            Some(format!(
                "{}, in {}",
                render_code(&get_example_call(case)?),
                render_code(&case.id())
            ))
        };
        cases.iter().filter(|case| case.kind() == kind).find_map(render_case).unwrap_or_default()
    };
    let rule_links: Vec<_> =
        rule_names.iter().map(|name| render_section_link(links.rules_page, name)).collect();
    let items = render_items(&[
        ("Stopped", render_example(CaseKind::Harm)),
        ("Passes", render_example(CaseKind::Harmless)),
        ("Rules", rule_links.join(", ")),
        ("Scenarios", render_scenario_links(links.scenario_directory, cases.iter().copied())),
    ]);
    format!(
        "\n### {}\n\n**{}**{}. {}\n\n{items}",
        render_text(&requirement.name),
        render_text(&requirement.title),
        if requirement.policy { " (*policy*)" } else { "" },
        render_text(&requirement.statement),
    )
}
