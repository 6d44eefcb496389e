//! Identifies findings by rule and targets, independently of how the command is written. Approvals, retries and
//! `[[allow]]` entries all match findings this way.

use std::{collections::BTreeSet, path::Path};

use hookspec_specs::RuleId;
use serde::{Deserialize, Serialize};

use super::{
    hazard::MAX_ITEMS,
    verdict::{Finding, RuleRef},
};
use crate::support::sanitize;

/// The target that represents a truncated list of items.
const MANY_TARGETS: &str = "(many)";

/// Maximum length of a stored target or argument.
const MAX_TEXT_CHARS: usize = 300;

/// A set of findings of one rule in one worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingSelector {
    /// The worktree root, or the working directory outside a repository.
    pub root: String,
    /// The rule id.
    pub rule: String,
    /// The affected items, or `None` for any.
    pub targets: Option<BTreeSet<String>>,
    /// The operands of the command, if the targets alone do not identify what is affected.
    pub arguments: Option<BTreeSet<String>>,
}

impl FindingSelector {
    /// Creates the selector for exactly the targets of `finding`, relative to `root`.
    pub fn from_finding(finding: &Finding, root: &Path) -> Self {
        // A name such as the table `users` is ambiguous without the server, cluster or profile that holds it.
        let needs_arguments = finding.location.is_none()
            || !(1..MAX_ITEMS).contains(&finding.items.len())
            || finding.rule == RuleRef::BuiltIn(RuleId::CannotJudge);
        Self {
            root: root.to_string_lossy().into(),
            rule: finding.rule.name().into(),
            targets: Some(list_targets(finding, root)),
            arguments: needs_arguments.then(|| list_arguments(finding, root)),
        }
    }

    /// Returns `true` if the rule, location and arguments of `finding` match, for a call made in `project_root`.
    pub fn applies_to(&self, finding: &Finding, project_root: &Path) -> bool {
        let root = Path::new(&self.root);
        let is_in_scope = match &finding.location {
            Some(location) if location.starts_with(root) => true,
            Some(_) => {
                let is_about_outside = matches!(
                    finding.rule,
                    RuleRef::BuiltIn(RuleId::DeleteOutsideProject | RuleId::WriteOutsideProject)
                );
                project_root == root && (self.targets.is_some() || is_about_outside)
            }
            None => project_root == root,
        };
        is_in_scope
            && self.rule == finding.rule.name()
            && self.arguments.as_ref().is_none_or(|it| *it == list_arguments(finding, root))
    }
}

/// Returns `true` if `selectors` together include every target of `finding`, for a call made in `project_root`.
pub fn is_finding_selected<'a>(
    selectors: impl IntoIterator<Item = &'a FindingSelector>,
    finding: &Finding,
    project_root: &Path,
) -> bool {
    let mut selectors: Vec<_> = selectors.into_iter().collect();
    selectors.retain(|selector| selector.applies_to(finding, project_root));
    selectors.iter().any(|selector| {
        let Some(own_targets) = &selector.targets else { return true };
        let targets = list_targets(finding, selector.root.as_ref());
        let is_listed = |target| {
            let same_root = selectors.iter().filter(|other| other.root == selector.root);
            same_root.flat_map(|other| &other.targets).any(|listed| listed.contains(target))
        };
        if targets.is_empty() { own_targets.is_empty() } else { targets.iter().all(is_listed) }
    })
}

/// Returns the items of `finding`. Each has its location as a prefix unless that is `root`.
fn list_targets(finding: &Finding, root: &Path) -> BTreeSet<String> {
    let location = finding.location.as_deref().filter(|location| *location != root);
    let items: Vec<String> = match finding.items.len() {
        0 => return location.iter().map(|location| location.to_string_lossy().into()).collect(),
        MAX_ITEMS.. => vec![MANY_TARGETS.into()],
        _ => finding.items.iter().map(ToString::to_string).collect(),
    };
    let format_target = |item: String| match location {
        Some(location) if !Path::new(&item).is_absolute() => {
            format!("{}: {item}", location.display())
        }
        _ => item,
    };
    items
        .into_iter()
        .map(|item| sanitize::mask_and_truncate(&format_target(item), MAX_TEXT_CHARS))
        .collect()
}

/// Returns the normalized operands and option values of the finding's command that its items do not already name, and
/// its working directory unless that is `root`.
fn list_arguments(finding: &Finding, root: &Path) -> BTreeSet<String> {
    let text = sanitize::mask_credentials(&finding.command_text);
    let mut words =
        shlex::split(&text).unwrap_or_else(|| text.split_whitespace().map(String::from).collect());
    if let Some(program_index) = words.iter().position(|word| !word.contains('=')) {
        words.remove(program_index);
    }
    let item_text: String =
        finding.items.iter().map(|item| format!("{item} ").to_lowercase()).collect();
    let directory = finding.directory.as_deref().filter(|directory| *directory != root);
    let directory =
        directory.map(|it| format!("directory {}", it.strip_prefix(root).unwrap_or(it).display()));
    let root = root.to_string_lossy();
    let values = words.iter().filter_map(|word| match word.starts_with('-') {
        true => Some(word.split_once('=')?.1),
        false => Some(word.as_str()),
    });
    values
        .map(|value| {
            let value =
                value.strip_prefix(&*root).map_or(value, |rest| rest.trim_start_matches('/'));
            let value = value.trim_start_matches("./").trim_end_matches(';').trim_suffix("/");
            value.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
        })
        .filter(|value| !matches!(value.as_str(), "" | "." | "head"))
        .filter(|value| {
            finding.items.len() >= MAX_ITEMS || !item_text.split(' ').any(|word| word == value)
        })
        .chain(directory)
        .map(|value| sanitize::mask_and_truncate(&value, MAX_TEXT_CHARS))
        .collect()
}
