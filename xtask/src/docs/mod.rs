//! Writes the generated pages of `docs/`, or checks that they are up to date. Each page has its own
//! module.

mod lists;
pub mod markdown;
mod paths;
mod requirements;
mod rules;

use std::fs;

use anyhow::{Context, Result, bail};
use hookspec::Suite;
use hookspec_specs::RULES;
use serde_json::{Value, json};

const SCHEMA: &str = "docs/config.schema.json";

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing; fail if a page is stale or a rule lacks a stopping or a passing scenario
    #[arg(long)]
    check: bool,
}

pub fn run_task(options: &Options) -> Result<()> {
    let suite = Suite::read(crate::get_workspace_root().join("scenarios/suite"))?;
    if let Some((_, diagnostic)) = suite.diagnostics().first() {
        bail!("{diagnostic}");
    }
    let pages = [
        ("docs/rules.md", rules::render_page(&suite)),
        ("docs/requirements.md", requirements::render_page(&suite)),
        ("docs/lists.md", lists::render_page()),
        ("docs/paths.md", paths::render_page()),
        (SCHEMA, render_config_schema()?),
    ];
    let mut errors = rules::find_coverage_gaps(&suite);
    for (name, text) in pages {
        let path = crate::get_workspace_root().join(name);
        if fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
            continue;
        }
        if options.check {
            errors.push(format!("{name} is stale; run `cargo xtask docs`"));
        } else {
            fs::write(path, text).with_context(|| format!("writing {name}"))?;
            println!("wrote {name}");
        }
    }
    if options.check && !errors.is_empty() {
        bail!("{}", errors.join("\n"));
    }
    errors.iter().for_each(|error| eprintln!("warning: {error}"));
    Ok(())
}

/// Returns the configuration schema with the current rule ids. The rest of the schema is not
/// generated.
fn render_config_schema() -> Result<String> {
    let text = fs::read_to_string(crate::get_workspace_root().join(SCHEMA)).context(SCHEMA)?;
    let mut schema: Value = serde_json::from_str(&text).context(SCHEMA)?;
    let property = |summary| json!({ "description": format!("A call that {summary}."), "$ref": "#/definitions/decision" });
    schema["properties"]["rules"]["properties"] =
        RULES.iter().map(|rule| (rule.name, property(rule.does))).collect();
    Ok(format!("{schema:#}\n"))
}
