//! A cached index of the custom rules in a large config file, so that a hook parses only the rules that can match.
//!
//! The cache file has a JSON header line, then one line for each rule: a required literal, a tab, and the rule as JSON.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use hookspec_specs::Decision;
use serde::{Deserialize, Serialize};

use super::custom::{CustomRule, Matcher, MatcherSource};
use crate::support::{digest, environment::Environment, state_files};

const DIRECTORY: &str = "rule-index-v1";

/// Size from which a config file is indexed. A smaller file is parsed faster than its index is read.
pub(super) const MIN_INDEXED_BYTES: usize = 4 << 10;

/// The parts of an indexed file other than its custom rules.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Remainder {
    /// A config file in the original format, without the custom rules.
    pub text: String,
    pub upstream_default_count: usize,
}

/// The id, matcher, decision, reason and alternative of a rule.
type StoredRule = (String, MatcherSource, String, Option<String>, Option<String>);

/// The custom rules of one file, unparsed.
#[derive(Debug)]
pub(crate) struct RuleIndex {
    content: String,
    rules_offset: usize,
}

impl RuleIndex {
    /// Loads the index of the file `source` if it was built from `text` by this release.
    pub(super) fn load_cached(
        env: &Environment,
        source: &Path,
        text: &str,
    ) -> Option<(Self, Remainder)> {
        let content = state_files::read_state_file(env, &build_file_name(source))?;
        let header_end = content.find('\n')?;
        let (checksum, remainder): (u64, Remainder) =
            serde_json::from_str(&content[..header_end]).ok()?;
        (checksum == compute_checksum(text))
            .then_some((Self { content, rules_offset: header_end + 1 }, remainder))
    }

    /// Caches `rules` and `remainder`, which were parsed from `text` in the file `source`. Errors are ignored.
    pub(super) fn write_cache(
        env: &Environment,
        source: &Path,
        text: &str,
        rules: &[CustomRule],
        remainder: &Remainder,
    ) {
        let mut content = format!("{}\n", serde_json::json!([compute_checksum(text), remainder]));
        for CustomRule { id, matcher, decision, reason, alternative, .. } in rules {
            let literal = matcher
                .find_required_literal()
                .split(['\t', '\n', '\r'])
                .next()
                .unwrap_or_default();
            let json =
                serde_json::json!([id, matcher.to_source(), decision.name(), reason, alternative]);
            content += &format!("{}\t{json}\n", literal.to_ascii_lowercase());
        }
        state_files::remove_expired_files(env, DIRECTORY);
        let _ = state_files::write_state_file(env, &build_file_name(source), content.as_bytes());
    }

    pub fn is_empty(&self) -> bool {
        self.rules_offset == self.content.len()
    }

    /// Parses the rules whose required literal occurs in `lowercase_text`.
    pub fn select_rules(&self, lowercase_text: &str) -> Vec<CustomRule> {
        let lines =
            self.content[self.rules_offset..].lines().filter_map(|line| line.split_once('\t'));
        let candidates = lines.filter(|(literal, _)| lowercase_text.contains(literal));
        candidates.filter_map(|(_, json)| parse_stored_rule(json)).collect()
    }
}

fn parse_stored_rule(json: &str) -> Option<CustomRule> {
    let (id, source, decision, reason, alternative): StoredRule =
        serde_json::from_str(json).ok()?;
    Some(CustomRule {
        id,
        matcher: Matcher::from_source(source).ok()?,
        decision: Decision::ALL.iter().copied().find(|known| known.name() == decision)?,
        reason,
        alternative,
        examples: Vec::new(),
    })
}

fn build_file_name(source: &Path) -> String {
    format!("{DIRECTORY}/{}", digest::hash_to_file_name([source.as_os_str().as_encoded_bytes()]))
}

fn compute_checksum(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), text).hash(&mut hasher);
    hasher.finish()
}
