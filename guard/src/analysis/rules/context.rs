//! The input and the output of a rule.

use std::path::{Path, PathBuf};

use hookspec_specs::RuleId;

use crate::{
    analysis::{
        queries::{
            Queries,
            error::{QueryError, QueryResult},
        },
        simulation::{Simulation, operation::Certainty},
    },
    model::{
        hazard::{AffectedItem, GitSafeOperation, Hazard, Impact, MAX_ITEMS},
        symbolic_string::to_display,
    },
};

/// Everything that a rule can read besides the operation.
pub struct RuleContext<'a> {
    /// The simulation, with the state before the operation.
    pub simulation: &'a Simulation<'a>,
    pub queries: &'a Queries<'a>,
    /// The command that performs the operation.
    pub command_text: &'a str,
    pub certainty: &'a Certainty,
    /// Returns `false` for a rule that the configuration disables.
    pub rule_filter: &'a dyn Fn(RuleId) -> bool,
}

impl RuleContext<'_> {
    /// Returns `true` if a hazard of `rule` can produce a finding. Use it only to skip work.
    pub fn is_rule_active(&self, rule: RuleId) -> bool {
        (self.rule_filter)(rule)
    }
}

/// Collects the hazards of one operation, and applies the context's [`Certainty`] to each.
pub struct HazardSink<'a> {
    context: &'a RuleContext<'a>,
    hazards: Vec<Hazard>,
}

impl<'a> HazardSink<'a> {
    pub fn new(context: &'a RuleContext<'a>) -> Self {
        Self { context, hazards: Vec::new() }
    }

    pub fn into_hazards(self) -> Vec<Hazard> {
        self.hazards
    }

    /// Appends a hazard of `rule` that affects `items` in `location`.
    pub fn report(
        &mut self,
        rule: RuleId,
        impact: Impact,
        items: impl IntoIterator<Item = AffectedItem>,
        location: Option<&Path>,
    ) {
        self.report_git(rule, impact, items, location, None);
    }

    /// Appends a certain hazard of `rule` that affects `files`. Does nothing if `files` is empty.
    pub fn report_files(&mut self, rule: RuleId, files: &[PathBuf]) {
        let Some(first) = files.first() else { return };
        let location = self.context.queries.find_report_location(first);
        let items = files.iter().map(|file| AffectedItem::from_path(file, &location));
        self.report(rule, Impact::Certain, items, Some(&location));
    }

    /// Appends a certain hazard of `rule` that affects `file`.
    pub fn report_file(&mut self, rule: RuleId, file: &Path) {
        self.report_files(rule, &[file.into()]);
    }

    /// Appends a hazard of `rule` for the `result` of a query for affected items. A failed query has a possible impact.
    pub fn report_query(
        &mut self,
        rule: RuleId,
        result: QueryResult<Vec<AffectedItem>>,
        location: Option<&Path>,
        operation: Option<GitSafeOperation>,
    ) {
        let (impact, items) = match result {
            Ok(items) if items.is_empty() => (Impact::None, items),
            Ok(items) => (Impact::Certain, items),
            Err(QueryError::Unresolved) => (Impact::Possible, Vec::new()),
            Err(error) => (Impact::Possible, vec![AffectedItem::Cause(error.to_string())]),
        };
        self.report_git(rule, impact, items, location, operation);
    }

    /// Appends a hazard of `rule` that a `.git-safe` entry for `operation` can allow.
    pub fn report_git(
        &mut self,
        rule: RuleId,
        impact: Impact,
        items: impl IntoIterator<Item = AffectedItem>,
        location: Option<&Path>,
        operation: Option<GitSafeOperation>,
    ) {
        let items: Vec<AffectedItem> = items.into_iter().take(MAX_ITEMS).collect();
        let (rule, impact, location) = match self.context.certainty {
            Certainty::Certain => (rule, impact, location),
            Certainty::Possible => (rule, impact.min(Impact::Possible), location),
            // Another machine's state is unknown, so only a hazard that does not depend on it applies.
            Certainty::Remote
                if impact == Impact::Certain || !rule.get_rule().in_any_state.is_empty() =>
            {
                (rule, impact, location)
            }
            Certainty::UnknownTarget { directory }
                if impact != Impact::None && !items.is_empty() =>
            {
                (RuleId::UnknownTarget, Impact::Possible, Some(directory.as_path()))
            }
            Certainty::Remote | Certainty::UnknownTarget { .. } => return,
        };
        let command_text = to_display(self.context.command_text);
        let location = location.map(Path::to_owned);
        self.hazards.push(Hazard { rule, impact, command_text, items, location, operation });
    }
}
