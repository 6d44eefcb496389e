//! Evaluates user-defined rules against a command. Every rule is evaluated, so an ask never hides a
//! denial.

use std::{cell::LazyCell, collections::HashSet};

use hookspec_specs::{Decision, RuleId};

use super::{
    allow_entries::{FindingSource, is_finding_allowed},
    matching::MatchContext,
};
use crate::{
    config::{Config, custom::CustomRule, layer::Layer},
    model::{
        hazard::AffectedItem,
        verdict::{Finding, RuleRef},
    },
    support::lazy_regex::RegexError,
};

/// Returns the findings of custom rules and `patterns.yaml` for the call in `context`.
pub(super) fn evaluate_custom_rules(config: &Config, context: &MatchContext) -> Vec<Finding> {
    let searchable_text = LazyCell::new(|| context.join_searchable_text());
    let mut findings = Vec::new();
    for layer in config.layers() {
        let indexed_rules =
            layer.rule_index.as_ref().map_or_default(|index| index.select_rules(&searchable_text));
        // A project cannot override the custom rules of the user.
        let may_relax = |other: &Layer| {
            other.override_scope.is_everywhere()
                || other.override_scope.is_anywhere() && layer.project.is_some()
        };
        for rule in layer.custom.iter().chain(&indexed_rules) {
            let matches = context.find_matches(&rule.matcher).unwrap_or_else(|error| {
                findings.push(build_error_finding(layer, rule, &error, context.command));
                Vec::new()
            });
            let mut reported_texts = HashSet::new();
            for found in matches {
                let source = found.invocation_index.map_or(FindingSource::Call(context), |index| {
                    FindingSource::Invocation(context, index)
                });
                let finding = build_match_finding(rule, found.text);
                if !is_finding_allowed(config, &finding, source, may_relax)
                    && reported_texts.insert(finding.command_text.clone())
                {
                    findings.push(finding);
                }
            }
        }
    }
    findings.iter_mut().for_each(|finding| finding.decision = config.resolve_ask(finding.decision));
    findings
}

fn build_match_finding(rule: &CustomRule, command_text: String) -> Finding {
    Finding {
        rule: RuleRef::Custom {
            name: rule.id.clone(),
            reason: rule
                .reason
                .as_deref()
                .map_or_else(|| "It gives no reason.".into(), format_sentence),
            alternative: rule.alternative.as_deref().map(format_sentence),
        },
        decision: rule.decision,
        command_text,
        items: Vec::new(),
        location: None,
        directory: None,
        alternative: None,
    }
}

/// Joins the lines of `text` and ends it with a period. Configured reasons are often fragments or
/// multi-line blocks.
fn format_sentence(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.ends_with(['.', '!', '?']) { text } else { text + "." }
}

fn build_error_finding(
    layer: &Layer,
    rule: &CustomRule,
    error: &RegexError,
    command: &str,
) -> Finding {
    let (decision, cause) = match error {
        RegexError::Invalid(cause) => (Decision::Warn, format!("is not valid: {cause}")),
        RegexError::BacktrackLimitExceeded => {
            (rule.decision.min(Decision::Ask), "passed the backtracking limit".into())
        }
    };
    Finding {
        rule: RuleRef::BuiltIn(RuleId::CannotJudge),
        decision,
        command_text: command.to_owned(),
        items: vec![
            AffectedItem::Cause(format!("the pattern of {} {cause}", rule.id)),
            AffectedItem::Cause(format!("in {}", layer.source.display())),
        ],
        location: None,
        directory: None,
        alternative: None,
    }
}
