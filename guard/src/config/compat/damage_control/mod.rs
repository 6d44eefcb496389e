//! Parses damage-control's `patterns.yaml`.
//!
//! Entries that equal the upstream defaults are skipped: the built-in rules cover the same hazards
//! with fewer false positives.

mod upstream_defaults;

use std::collections::BTreeMap;

use hookspec_specs::Decision;
use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::{DuplicateKeyPolicy, Spanned};

use crate::config::{
    custom::{CustomRule, Matcher, MatcherSource},
    diagnostic::{self, ConfigDiagnostics},
    layer::{Layer, OverrideScope},
    path_entry::PathEntry,
};

const KEYS: [&str; 4] = ["bashToolPatterns", "zeroAccessPaths", "readOnlyPaths", "noDeletePaths"];

type List<T> = Option<Vec<Spanned<T>>>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    bash_tool_patterns: List<Pattern>,
    zero_access_paths: List<String>,
    read_only_paths: List<String>,
    no_delete_paths: List<String>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Pattern {
    pattern: Option<String>,
    reason: Option<String>,
    ask: Option<bool>,
}

impl Pattern {
    fn to_decision(&self) -> Decision {
        if self.ask == Some(true) { Decision::Ask } else { Decision::Deny }
    }
}

/// One entry of any of the four lists.
struct Entry {
    line: usize,
    kind: Kind,
    text: String,
}

enum Kind {
    Pattern(Decision, Option<String>),
    /// A path in the list with this index in [`KEYS`].
    Path(usize),
}

pub(in crate::config) fn parse_patterns(
    text: &str,
    layer: &mut Layer,
    diagnostics: &mut ConfigDiagnostics,
) {
    // damage-control uses the last value of a duplicate key.
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins, with_snippet: false };
    let file = match serde_saphyr::from_str_with_options::<Option<File>>(text, options) {
        Ok(file) => file.unwrap_or_default(),
        Err(error) => {
            let line = error.location().map(|location| location.line() as usize);
            layer.override_scope = OverrideScope::Nowhere;
            return diagnostics.add_error(line, error.to_string());
        }
    };
    // Forks add their own keys, so only a key similar to a known one is an error.
    let is_typo = |key: &&String| KEYS.iter().any(|valid| strsim::jaro_winkler(key, valid) > 0.92);
    for key in file.others.keys().filter(is_typo) {
        let line = text.lines().position(|line| line.starts_with(key.as_str()));
        diagnostics.add_error(
            line.map(|index| index + 1),
            diagnostic::format_unknown_name("key", key, KEYS),
        );
    }

    let (upstream, mut custom): (Vec<_>, Vec<_>) =
        list_entries(file).partition(Entry::is_upstream_default);
    if upstream.len() >= upstream_defaults::MIN_ENTRIES_IN_COPY {
        layer.upstream_default_count = upstream.len();
    } else {
        custom.extend(upstream);
        custom.sort_by_key(|entry| entry.line);
    }
    for entry in custom {
        let line = entry.line;
        if let Err(cause) = entry.add_to_layer(layer) {
            diagnostics.add_error(Some(line), cause);
        }
    }
}

/// Returns a `patterns.yaml` with only the path lists of `layer`.
pub(in crate::config) fn render_path_lists(layer: &Layer) -> String {
    let lists = KEYS[1..].iter().zip(layer.list_path_levels()).map(|(key, (_, entries))| {
        (*key, entries.iter().map(|entry| entry.source_text.as_str()).collect::<Vec<_>>())
    });
    // JSON is valid YAML.
    serde_json::json!(lists.collect::<BTreeMap<_, _>>()).to_string()
}

fn list_entries(file: File) -> impl Iterator<Item = Entry> {
    let patterns = file.bash_tool_patterns.into_iter().flatten().map(|pattern| Entry {
        line: pattern.referenced.line() as usize,
        kind: Kind::Pattern(pattern.value.to_decision(), pattern.value.reason),
        text: pattern.value.pattern.unwrap_or_default(),
    });
    let lists = (1..).zip([file.zero_access_paths, file.read_only_paths, file.no_delete_paths]);
    patterns.chain(lists.flat_map(|(key, paths)| {
        paths.into_iter().flatten().map(move |path| Entry {
            line: path.referenced.line() as usize,
            kind: Kind::Path(key),
            text: path.value,
        })
    }))
}

impl Entry {
    fn is_upstream_default(&self) -> bool {
        let kind = match self.kind {
            Kind::Pattern(decision, _) => decision.name(),
            Kind::Path(key) => KEYS[key],
        };
        upstream_defaults::is_upstream_default(kind, &self.text)
    }

    fn add_to_layer(self, layer: &mut Layer) -> Result<(), String> {
        match self.kind {
            Kind::Pattern(..) if self.text.is_empty() => {
                return Err("this entry has no `pattern`".into());
            }
            Kind::Pattern(decision, reason) => layer.custom.push(CustomRule {
                id: format!("patterns.yaml:{}", self.line),
                matcher: Matcher::from_source(MatcherSource::Text(self.text))?,
                decision,
                reason,
                alternative: None,
                examples: Vec::new(),
            }),
            Kind::Path(key) => {
                let is_glob = self.text.contains(['*', '?', '[']);
                let lists = [&mut layer.zero_access, &mut layer.read_only, &mut layer.no_delete];
                lists[key - 1].push(PathEntry::from_pattern(&self.text, !is_glob)?);
            }
        }
        Ok(())
    }
}
