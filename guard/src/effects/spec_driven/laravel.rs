//! Detects a Laravel test run that would rebuild the development database.
//!
//! The trait `RefreshDatabase` drops every table of the configured database. Without a configuration for tests,
//! that is the database of `.env`.

use hookspec_specs::RuleId;

use super::{build_violation, call::Call};
use crate::{effects::Effect, model::symbolic_string::SymbolicString};

/// The settings that select a database.
const DATABASE_SETTINGS: [&str; 4] = ["DB_CONNECTION", "DB_DATABASE", "DB_URL", "DATABASE_URL"];

/// Maximum number of test files that are searched for the trait.
const MAX_TEST_FILES: usize = 64;

pub(super) fn find_test_violation(call: &Call) -> Option<Effect> {
    let read_file = |name: &str| call.read_file(&SymbolicString::new(name));
    let configuration = read_file("phpunit.xml").or_else(|| read_file("phpunit.xml.dist"))?;
    let settings: String =
        configuration.split("<!--").map(|part| part.rsplit("-->").next().unwrap_or(part)).collect();
    let is_configured = DATABASE_SETTINGS
        .iter()
        .any(|name| settings.contains(name) || call.context.get_variable(name).is_some());
    if is_configured
        || call.has_option(&["--configuration", "-c", "--parallel"])
        || read_file(".env.testing").is_some()
    {
        return None;
    }
    let env_file = read_file(".env")?;
    let database = env_file.lines().find_map(|line| line.strip_prefix("DB_DATABASE="))?;
    if database.contains("test") || database.contains(":memory:") {
        return None;
    }
    let cwd = call.invocation.cwd.as_deref()?;
    let files = ["tests/*.php", "tests/*/*.php"]
        .into_iter()
        .flat_map(|glob| call.context.expand_glob(cwd, glob));
    let uses_trait =
        |line: &str| line.contains("RefreshDatabase") && !line.trim_start().starts_with("//");
    let is_refreshed = files
        .take(MAX_TEST_FILES)
        .filter_map(|file| read_file(&file))
        .any(|text| text.lines().any(uses_trait));
    is_refreshed.then(|| {
        build_violation(
            RuleId::DeleteDatabaseRows,
            ["the database of .env, because no test database is configured"],
        )
    })
}
