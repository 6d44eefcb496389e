//! Checks the `match` and `not_match` examples of custom rules and `[[allow]]` entries.

use std::path::Path;

use super::dry_run::build_shell_call;
use crate::{
    analysis,
    config::{
        Config,
        custom::{Example, Matcher},
    },
    model::request::{Event, Request},
    policy::MatchContext,
    support::{environment::Environment, sanitize},
};

/// Returns one message for each example in `config` whose result is wrong. Examples are analyzed in `cwd`, not run.
pub(super) fn list_failed_examples(env: &Environment, config: &Config, cwd: &Path) -> Vec<String> {
    let mut failures = Vec::new();
    for layer in config.layers().iter().filter(|layer| !layer.is_from_default_branch) {
        let rules = layer.custom.iter().map(|rule| (&rule.matcher, &rule.examples));
        let entries = layer
            .allow_entries
            .iter()
            .filter_map(|entry| Some((entry.matcher.as_ref()?, &entry.examples)));
        for (matcher, examples) in rules.chain(entries) {
            for example in examples.iter().filter(|example| {
                is_match(env, config, cwd, matcher, example) != example.must_match
            }) {
                let result = if example.must_match {
                    "does not match its `match`"
                } else {
                    "matches its `not_match`"
                };
                let message = format!(
                    "{}: `{}` {result} example `{}`",
                    layer.source.display(),
                    matcher.source_text(),
                    example.text
                );
                failures.push(sanitize::escape_control_characters(&message));
            }
        }
    }
    failures
}

fn is_match(
    env: &Environment,
    config: &Config,
    cwd: &Path,
    matcher: &Matcher,
    example: &Example,
) -> bool {
    let mut call = build_shell_call(std::slice::from_ref(&example.text));
    if let Matcher::Tool(_) = matcher {
        call.tool.clone_from(&example.text);
    }
    let request = Request { session: None, cwd: cwd.into(), event: Event::Tool(call.clone()) };
    let (_, trace) = analysis::trace_request(env, config, &request, true);
    MatchContext::new(&call, &trace).find_matches(matcher).is_ok_and(|matches| !matches.is_empty())
}
