//! Parses the `[[custom]]` and `[[allow]]` tables.

use hookspec_specs::{Decision, RULES, RuleId};
use toml::de::{DeTable, DeValue};

use super::{ConfigParser, Value};
use crate::config::{
    custom::{AllowEntry, CustomRule, Example, Matcher, MatcherSource},
    diagnostic,
};

pub(in crate::config) const CUSTOM_KEYS: &[&str] = &[
    "id",
    "command",
    "unless",
    "pattern",
    "tool",
    "decision",
    "why",
    "safer",
    "match",
    "not_match",
];
pub(in crate::config) const ALLOW_KEYS: &[&str] = &[
    "command",
    "unless",
    "pattern",
    "tool",
    "rule",
    "targets",
    "arguments",
    "repository",
    "why",
    "match",
    "not_match",
];

impl ConfigParser<'_, '_> {
    /// Parses each table in the array `value` with `parse_table`, after reporting keys other than `keys`.
    pub(super) fn parse_tables<T>(
        &mut self,
        value: &Value,
        keys: &[&str],
        parse_table: fn(&mut Self, &DeTable) -> Result<T, String>,
    ) -> Vec<T> {
        let items =
            self.expect_type(value, "tables with a header in double brackets", DeValue::as_array);
        let parse_item = |item: &Value| {
            let table = self.expect_table(item)?;
            for key in table.keys().filter(|key| !keys.contains(&key.get_ref().as_ref())) {
                self.report_unknown_key(key.get_ref(), key.span(), keys);
            }
            parse_table(self, table).map_err(|cause| self.report_error(item.span(), cause)).ok()
        };
        items.into_iter().flatten().filter_map(parse_item).collect()
    }

    pub(super) fn parse_custom_rule(&mut self, table: &DeTable) -> Result<CustomRule, String> {
        let decision = table.get("decision").and_then(|value| self.parse_decision(value));
        if decision == Some(Decision::Pass) {
            return Err("a custom rule can warn, ask or deny; permit a command with [[allow]], or relax a rule under [rules]".into());
        }
        Ok(CustomRule {
            id: self.get_string(table, "id").unwrap_or_else(|| "custom".into()),
            matcher: self
                .parse_matcher(table)?
                .ok_or("a custom rule needs one of `command`, `pattern` and `tool`")?,
            decision: decision.unwrap_or(Decision::Deny),
            reason: self.get_string(table, "why"),
            alternative: self.get_string(table, "safer"),
            examples: self.parse_examples(table),
        })
    }

    pub(super) fn parse_allow_entry(&mut self, table: &DeTable) -> Result<AllowEntry, String> {
        let entry = AllowEntry {
            matcher: self.parse_matcher(table)?,
            rule: self.get_string(table, "rule"),
            targets: self.get_strings(table, "targets").map(FromIterator::from_iter),
            arguments: self.get_strings(table, "arguments").map(FromIterator::from_iter),
            repository: self.get_string(table, "repository").map(Into::into),
            examples: self.parse_examples(table),
        };
        match &entry {
            AllowEntry { matcher: None, rule: None, .. } => {
                Err("an allow entry needs one of `command`, `pattern`, `tool` and `rule`".into())
            }
            AllowEntry { matcher: None, examples, .. } if !examples.is_empty() => {
                Err("`match` and `not_match` need `command`, `pattern` or `tool`".into())
            }
            AllowEntry { repository: Some(path), .. }
                if !path.is_absolute() && !path.starts_with("~") =>
            {
                Err("`repository` must be an absolute path or start with `~/`".into())
            }
            _ => Ok(entry),
        }
    }

    /// Parses `locked_rules`. An id that is neither built in nor in `custom_rules` gets a warning.
    pub(super) fn parse_locked_rules(
        &mut self,
        value: &Value,
        custom_rules: &[CustomRule],
    ) -> Vec<String> {
        let ids = self.parse_array(value, |id| Ok(id.to_owned()));
        for id in &ids {
            if id != "*"
                && RuleId::from_name(id).is_none()
                && !custom_rules.iter().any(|rule| rule.id == *id)
            {
                self.report_warning(
                    value.span(),
                    diagnostic::format_unknown_name("rule", id, RULES.iter().map(|rule| rule.name)),
                );
            }
        }
        ids
    }

    fn parse_matcher(&mut self, table: &DeTable) -> Result<Option<Matcher>, String> {
        let keys = ["command", "pattern", "tool"].map(|key| self.get_string(table, key));
        let source = match (keys, self.get_strings(table, "unless")) {
            ([Some(command), None, None], unless) => {
                MatcherSource::Arguments { command, unless: unless.unwrap_or_default() }
            }
            ([None, ..], Some(_)) => return Err("`unless` requires `command`".into()),
            ([None, Some(pattern), None], _) => MatcherSource::Invocation(pattern),
            ([None, None, Some(tool)], _) => MatcherSource::Tool(tool),
            ([None, None, None], _) => return Ok(None),
            _ => return Err("use only one of `command`, `pattern` and `tool`".into()),
        };
        Matcher::from_source(source).map(Some)
    }

    fn parse_examples(&mut self, table: &DeTable) -> Vec<Example> {
        let mut examples = Vec::new();
        for (key, must_match) in [("match", true), ("not_match", false)] {
            examples.extend(
                self.get_strings(table, key)
                    .into_iter()
                    .flatten()
                    .map(|text| Example { text, must_match }),
            );
        }
        examples
    }

    pub(super) fn get_string(&mut self, table: &DeTable, key: &str) -> Option<String> {
        Some(self.expect_string(table.get(key)?)?.to_owned())
    }

    fn get_strings(&mut self, table: &DeTable, key: &str) -> Option<Vec<String>> {
        Some(self.parse_array(table.get(key)?, |text| Ok(text.to_owned())))
    }
}
