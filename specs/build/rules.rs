//! Compiles `rules/` into a static table.

use std::fmt::Write;

use serde::Deserialize;

use crate::files::{self, to_variant_name};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    requirement: String,
    does: String,
    why: String,
    safer: String,
    decision: Decisions,
    #[serde(default)]
    in_any_state: Vec<String>,
    stops: Vec<String>,
    passes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Decisions {
    relaxed: String,
    standard: String,
    strict: String,
}

pub fn generate_table() -> String {
    let specs = files::read_spec_files::<Rule>("rules");
    let mut code =
        files::generate_id_enum("RuleId", "Names a [`Rule`].", specs.iter().map(|(id, _)| id));
    code += "/// Every built-in rule, in name order.\npub static RULES: &[Rule] = &[\n";
    for (name, Rule { requirement, does, why, safer, decision, in_any_state, stops, passes }) in
        &specs
    {
        let decisions = [&decision.relaxed, &decision.standard, &decision.strict]
            .map(|name| format!("Decision::{}", to_variant_name(name)));
        let in_any_state: Vec<_> =
            in_any_state.iter().map(|name| format!("Profile::{}", to_variant_name(name))).collect();
        let _ = writeln!(
            code,
            "Rule {{ id: RuleId::{}, name: {name:?}, requirement: RequirementId::{}, does: {does:?}, why: {why:?}, safer: {safer:?}, \
             decisions: [{}], in_any_state: &[{}], stops: &{stops:?}, passes: &{passes:?} }},",
            to_variant_name(name),
            to_variant_name(requirement),
            decisions.join(", "),
            in_any_state.join(", "),
        );
    }
    code + "];\n"
}
