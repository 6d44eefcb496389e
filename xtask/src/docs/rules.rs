//! Renders `docs/rules.md`, and checks that each rule has a triggering and a passing scenario.

use hookspec::{
    Suite,
    docs::{self, RuleEntry},
};
use hookspec_specs::{Profile, RULES, Rule};

use super::markdown::{LINKS, render_text, render_title};

const INTRODUCTION: &str = "\
Every denial names one of these rules. If several rules apply to a call, the strictest decision wins.
A rule stops a call only if the call would really cause the harm, except where its decision is marked *always*.
[Configuration](configuration.md) describes how to select a profile or change one decision.

";

pub fn render_page(suite: &Suite) -> String {
    let entries: Vec<_> = RULES.iter().map(build_entry).collect();
    render_title("Rules", "specs/rules and the scenarios")
        + INTRODUCTION
        + &docs::render_rule_table(
            &["Stops a call that", "relaxed", "standard", "strict"],
            &entries,
        )
        + &docs::render_rule_sections(&entries, suite, &LINKS)
}

/// Returns a message for each rule that has no triggering case, or no passing case in the same files.
pub fn find_coverage_gaps(suite: &Suite) -> Vec<String> {
    docs::find_coverage_gaps(suite, RULES.iter().map(|rule| rule.name))
}

fn build_entry(rule: &Rule) -> RuleEntry {
    let decisions = Profile::ALL.iter().map(|&profile| {
        let suffix = if rule.in_any_state.contains(&profile) { ", always" } else { "" };
        format!("{}{suffix}", rule.get_decision(profile))
    });
    RuleEntry {
        name: rule.name.into(),
        cells: [render_text(rule.does)].into_iter().chain(decisions).collect(),
        description: format!("Stops a call that {}. {}", rule.does, rule.why),
        alternative: rule.safer.into(),
        triggering_calls: rule.stops.iter().map(ToString::to_string).collect(),
        passing_calls: rule.passes.iter().map(ToString::to_string).collect(),
        requirement: Some(rule.requirement.to_string()),
    }
}
