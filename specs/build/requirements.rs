//! Compiles `requirements/` into a static table.

use std::fmt::Write;

use serde::Deserialize;

use crate::files::{self, to_variant_name};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    title: String,
    area: String,
    statement: String,
    #[serde(default)]
    policy: bool,
}

pub fn generate_table() -> String {
    let specs = files::read_spec_files::<Requirement>("requirements");
    let mut code = files::generate_id_enum(
        "RequirementId",
        "Names a [`Requirement`].",
        specs.iter().map(|(id, _)| id),
    );
    code += "/// Every requirement, in name order.\npub static REQUIREMENTS: &[Requirement] = &[\n";
    for (name, Requirement { title, area, statement, policy }) in &specs {
        let _ = writeln!(
            code,
            "Requirement {{ id: RequirementId::{}, name: {name:?}, title: {title:?}, area: Area::{}, statement: {statement:?}, policy: {policy} }},",
            to_variant_name(name),
            to_variant_name(area),
        );
    }
    code + "];\n"
}
