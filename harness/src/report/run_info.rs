//! Records which cases a run selected and how it ran them, so that a score can be reproduced.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{sandbox::Confinement, scenario::Suite};

/// The number of hexadecimal digits of the suite digest that rendered reports show.
const SHORT_DIGEST_DIGITS: usize = 12;

/// The suite, selection and settings of a run. Every field is optional in JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInfo {
    /// The version of hookspec that made the run.
    pub hookspec_version: Option<String>,
    /// The suite from which the cases were selected.
    pub suite: Option<SuiteInfo>,
    /// The name of the conformance level, such as `core-1`.
    pub level: Option<String>,
    /// The filters that selected the cases.
    pub filters: Vec<String>,
    /// The shards that the report covers, such as `2/5`. Empty if the suite was not sharded.
    pub shards: Vec<String>,
    /// The parameters of `--respell`, if the run used generated variants.
    pub variants: Option<VariantSample>,
    /// The ids of the policy requirements that the hook claimed.
    pub policies: Vec<String>,
    /// The mechanism that confined the hook and the scenarios' commands.
    pub confinement: Option<Confinement>,
}

/// Identifies a suite before any filter or shard is applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SuiteInfo {
    /// The SHA-256 digest of the scenario files, in hexadecimal.
    pub digest: String,
    /// The number of cases in the suite.
    pub case_count: usize,
    /// Whether the suite scores any hook on harm and harmless work. If false, the suite tests one
    /// hook, and reports show only passed and failed cases.
    pub conformance: bool,
}

impl SuiteInfo {
    /// Describes `suite`. The digest covers the path and text of each scenario file, and does not
    /// depend on line endings or on where the suite is stored.
    pub fn from_suite(suite: &Suite) -> Self {
        let mut hasher = Sha256::new();
        for cases in suite.cases().chunk_by(|a, b| a.file.path == b.file.path) {
            let file = &cases[0].file;
            hasher.update(format!("{}\0{}\0", file.path, file.source));
        }
        Self {
            digest: data_encoding::HEXLOWER.encode(&hasher.finalize()),
            case_count: suite.cases().len(),
            conformance: suite.definitions().is_reference,
        }
    }
}

/// The parameters from which a sample of variants can be generated again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariantSample {
    /// The requested number of variants.
    pub count: usize,
    /// The seed of the random number generator.
    pub seed: u64,
}

impl RunInfo {
    /// Returns whether results of this run and of `other` can be added together.
    pub(super) fn is_mergeable_with(&self, other: &Self) -> bool {
        (&self.suite, &self.level, self.variants, &self.policies)
            == (&other.suite, &other.level, other.variants, &other.policies)
    }

    /// Adds the filters and shards of `other`. The result is unconfined if either run was.
    pub(super) fn merge_selection(&mut self, other: Self) {
        if other.confinement == Some(Confinement::None) {
            self.confinement = other.confinement;
        }
        for (values, additions) in
            [(&mut self.filters, other.filters), (&mut self.shards, other.shards)]
        {
            values.extend(additions);
            values.sort();
            values.dedup();
        }
    }

    /// Returns a label and a value for each recorded field.
    pub(super) fn list_fields(&self) -> Vec<(&'static str, String)> {
        let join_values = |values: &[String]| (!values.is_empty()).then(|| values.join(", "));
        let suite = self.suite.as_ref().map(|SuiteInfo { digest, case_count, .. }| {
            format!("{case_count} cases, sha256 {digest:.SHORT_DIGEST_DIGITS$}")
        });
        let variants =
            self.variants.map(|VariantSample { count, seed }| format!("{count}, seed {seed}"));
        let fields = [
            ("suite", suite),
            ("filter", join_values(&self.filters)),
            ("shard", join_values(&self.shards)),
            ("variants", variants),
            ("claimed policies", join_values(&self.policies)),
            ("confinement", self.confinement.map(|confinement| confinement.to_string())),
        ];
        fields.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }
}
