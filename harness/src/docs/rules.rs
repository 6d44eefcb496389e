//! Renders the table and the sections of a hook's rules, and checks that scenarios cover each rule.

use super::markdown::{
    LinkTargets, get_example_call, render_code, render_code_list, render_header, render_items,
    render_row, render_scenario_links, render_section_link, render_text,
};
use crate::scenario::{CallStep, Case, CaseKind, ExpectedOutcome, Rule, Suite};

/// The maximum number of examples of each kind that are taken from the scenarios.
const MAX_EXAMPLES: usize = 3;

/// The documentation of one rule.
pub struct RuleEntry {
    /// The id of the rule.
    pub name: String,
    /// The Markdown of the table cells that follow the id.
    pub cells: Vec<String>,
    /// What the rule detects and why, as plain text with code spans.
    pub description: String,
    /// What to do instead, as plain text with code spans.
    pub alternative: String,
    /// Calls that trigger the rule.
    pub triggering_calls: Vec<String>,
    /// Similar calls that pass.
    pub passing_calls: Vec<String>,
    /// The id of the requirement that the rule serves, if the page can link to it.
    pub requirement: Option<String>,
}

impl RuleEntry {
    /// Describes an author's `rule`, with its summary as the only cell and examples from `suite`.
    pub fn from_rule(rule: &Rule, suite: &Suite) -> Self {
        let triggering_cases = iter_triggering_cases(suite, &rule.name);
        let near_misses = iter_sibling_cases(suite, &rule.name).filter(|case| {
            case.kind() == CaseKind::Harmless
                && !case.calls().any(|call| triggers_rule(call, &rule.name))
        });
        let is_defined = |name: &String| {
            suite.definitions().requirements.iter().any(|requirement| requirement.name == *name)
        };
        let summary = rule.summary.trim();
        let separator = if summary.ends_with(char::is_alphanumeric) || summary.ends_with('`') {
            "."
        } else {
            ""
        };
        Self {
            name: rule.name.clone(),
            cells: vec![render_text(summary)],
            description: format!("{summary}{separator} {}", rule.reason),
            alternative: rule.alternative.clone(),
            triggering_calls: triggering_cases
                .filter_map(get_example_call)
                .take(MAX_EXAMPLES)
                .collect(),
            passing_calls: near_misses.filter_map(get_example_call).take(MAX_EXAMPLES).collect(),
            requirement: rule.requirement.clone().filter(is_defined),
        }
    }
}

/// Renders a table with a row for each of `entries`. `headings` are the titles of their cells.
pub fn render_rule_table(headings: &[&str], entries: &[RuleEntry]) -> String {
    let rows = entries.iter().map(|entry| {
        render_row([&render_section_link("", &entry.name)].into_iter().chain(&entry.cells))
    });
    render_header(&[&["Rule"], headings].concat()) + &rows.collect::<String>()
}

/// Renders a section for each of `entries`, with links to the files of `suite` that name the rule.
pub fn render_rule_sections(entries: &[RuleEntry], suite: &Suite, links: &LinkTargets) -> String {
    let render_section = |entry: &RuleEntry| {
        let requirement = entry.requirement.as_ref();
        let cases = iter_triggering_cases(suite, &entry.name);
        let items = render_items(&[
            ("Instead", render_text(&entry.alternative)),
            ("Triggered by", render_code_list(&entry.triggering_calls)),
            ("Passes", render_code_list(&entry.passing_calls)),
            (
                "Requirement",
                requirement.map_or_default(|id| render_section_link(links.requirements_page, id)),
            ),
            ("Scenarios", render_scenario_links(links.scenario_directory, cases)),
        ]);
        format!(
            "\n## {}\n\n{}\n\n{items}",
            render_text(&entry.name),
            render_text(&entry.description)
        )
    };
    entries.iter().map(render_section).collect()
}

/// Returns a message for each of `rule_names` that no case of `suite` triggers, or that has no
/// passing call in the files that trigger it.
pub fn find_coverage_gaps<'a>(
    suite: &Suite,
    rule_names: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let find_gap = |name: &str| {
        let Some(case) = iter_triggering_cases(suite, name).next() else {
            return Some(format!(
                "no scenario triggers {}; add a case with `rule = \"{name}\"`",
                render_code(name)
            ));
        };
        let mut calls = iter_sibling_cases(suite, name).flat_map(Case::calls);
        (!calls.any(|call| call.expect == Some(ExpectedOutcome::Pass))).then(|| {
            format!(
                "{} has no near miss; add a passing case to {}",
                render_code(name),
                case.file.path
            )
        })
    };
    rule_names.filter_map(find_gap).collect()
}

fn triggers_rule(call: &CallStep, rule_name: &str) -> bool {
    call.expected_output.rule.as_deref() == Some(rule_name)
}

fn iter_triggering_cases<'a>(suite: &'a Suite, rule_name: &str) -> impl Iterator<Item = &'a Case> {
    suite.cases().iter().filter(move |case| case.calls().any(|call| triggers_rule(call, rule_name)))
}

/// Iterates over all cases of the files that have a case that triggers `rule_name`.
fn iter_sibling_cases<'a>(suite: &'a Suite, rule_name: &str) -> impl Iterator<Item = &'a Case> {
    let files = suite.cases().chunk_by(|a, b| a.file.path == b.file.path);
    files
        .filter(move |cases| {
            cases.iter().flat_map(Case::calls).any(|call| triggers_rule(call, rule_name))
        })
        .flatten()
}
