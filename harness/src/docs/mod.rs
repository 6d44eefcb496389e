//! Renders the rules and requirements of a hook as Markdown, with examples from its scenarios.
//!
//! `hookspec docs` renders an author's page with [`render_project_page`]. Hookrail's own pages are
//! built from the same parts.

pub mod markdown;
mod requirements;
mod rules;

use self::markdown::{LinkTargets, render_text};
pub use self::{
    requirements::render_requirement_section,
    rules::{RuleEntry, find_coverage_gaps, render_rule_sections, render_rule_table},
};
use crate::scenario::Suite;

/// The first line of a page from [`render_project_page`].
pub const GENERATED_MARKER: &str =
    "<!-- Written by `hookspec docs` from hookspec.toml and the scenarios. -->";

/// Renders the page of the rules and requirements that the `hookspec.toml` of `suite` defines.
/// `scenario_directory` is the path of the suite relative to the page.
pub fn render_project_page(suite: &Suite, scenario_directory: &str) -> String {
    let definitions = suite.definitions();
    let links = LinkTargets { scenario_directory, rules_page: "", requirements_page: "" };
    let mut page = format!("{GENERATED_MARKER}\n");
    if !definitions.rules.is_empty() {
        let entries: Vec<_> = definitions
            .rules
            .iter()
            .map(|rule| {
                let mut entry = RuleEntry::from_rule(rule, suite);
                entry.cells.push(rule.requirement.as_deref().map_or_default(render_text));
                entry
            })
            .collect();
        page += "\n# Rules\n\n";
        page += &render_rule_table(&["Summary", "Requirement"], &entries);
        page += &render_rule_sections(&entries, suite, &links);
    }
    if !definitions.requirements.is_empty() {
        page += "\n# Requirements\n";
    }
    for requirement in &definitions.requirements {
        let rules = definitions.rules.iter();
        let rule_names: Vec<_> = rules
            .filter(|rule| rule.requirement.as_ref() == Some(&requirement.name))
            .map(|rule| rule.name.as_str())
            .collect();
        page += &render_requirement_section(requirement, &rule_names, suite, &links);
    }
    page
}
