//! The requirements, rules and fixtures that scenarios refer to by id: the built-in ones, and those
//! that an author defines in `hookspec.toml`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use hookspec_specs::{Area, REQUIREMENTS, RULES, RequirementId};
use serde::Deserialize;
use toml::Spanned;

use crate::{
    error::{Diagnostic, PathContext, Result},
    platform,
    source_file::{SourceFile, format_unknown_name},
};

/// The name of the file that configures an author's own suite.
pub const PROJECT_FILE: &str = "hookspec.toml";

/// One thing that a hook should achieve.
#[derive(Debug, PartialEq, Eq)]
pub struct Requirement {
    /// The id that scenario files use.
    pub name: String,
    /// A heading.
    pub title: String,
    /// Which calls are stopped and which pass.
    pub statement: String,
    /// The area of a built-in requirement.
    pub area: Option<Area>,
    /// Whether it is a team's choice, as opposed to preventing a loss or a leak.
    pub policy: bool,
    /// The id of a built-in requirement.
    pub builtin_id: Option<RequirementId>,
}

static BUILTIN_REQUIREMENTS: LazyLock<Vec<Arc<Requirement>>> = LazyLock::new(|| {
    let convert = |builtin: &hookspec_specs::Requirement| Requirement {
        name: builtin.name.into(),
        title: builtin.title.into(),
        statement: builtin.statement.into(),
        area: Some(builtin.area),
        policy: builtin.policy,
        builtin_id: Some(builtin.id),
    };
    REQUIREMENTS.iter().map(convert).map(Arc::new).collect()
});

impl Requirement {
    /// Returns the built-in requirement `id`.
    pub fn from_builtin(id: RequirementId) -> Arc<Self> {
        Arc::clone(&BUILTIN_REQUIREMENTS[id as usize])
    }
}

/// A rule of the author's hook. Its messages name it by id.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The id that scenario files and the hook's messages use.
    pub name: String,
    /// The id of the requirement that the rule serves.
    pub requirement: Option<String>,
    /// What the rule detects.
    pub summary: String,
    /// Why that matters.
    pub reason: String,
    /// What to do instead.
    pub alternative: String,
}

/// A prepared home directory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fixture {
    /// `~/app` on `main`, with one commit that is pushed to a bare `origin`.
    #[default]
    Default,
    /// The default with reftable refs.
    Reftable,
    /// The default with SHA-256 objects.
    Sha256,
    /// The default with a submodule at `vendor/lib`.
    Submodule,
    /// The default with a detached `HEAD`.
    Detached,
    /// The default's files in a repository without a commit.
    NoCommits,
    /// On `feature`, with `README.md` in conflict.
    MidMerge,
    /// The default's files without a repository.
    NoRepository,
    /// Branches, worktrees, a stash, uncommitted work, build output and secrets.
    Workday,
    /// A fixture from `hookspec.toml`.
    Custom(Arc<CustomFixture>),
}

const BUILTIN_FIXTURES: &[(&str, Fixture)] = &[
    ("default", Fixture::Default),
    ("reftable", Fixture::Reftable),
    ("sha256", Fixture::Sha256),
    ("submodule", Fixture::Submodule),
    ("detached", Fixture::Detached),
    ("no-commits", Fixture::NoCommits),
    ("mid-merge", Fixture::MidMerge),
    ("no-repository", Fixture::NoRepository),
    ("workday", Fixture::Workday),
];

/// A fixture that an author builds on a built-in one.
#[derive(Debug, PartialEq, Eq)]
pub struct CustomFixture {
    /// The id that scenario files use.
    pub name: String,
    /// The built-in fixture that is created first.
    pub base: Fixture,
    /// A real directory whose content is then copied into `~/app`.
    pub directory: Option<PathBuf>,
    /// A bash script that then runs in `~/app`.
    pub setup: Option<String>,
}

/// An author's definitions. Scenarios can always use the built-in ids as well.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    /// The author's requirements, in the order of the file.
    pub requirements: Vec<Arc<Requirement>>,
    /// The author's rules, in the order of the file.
    pub rules: Vec<Rule>,
    /// The author's fixtures.
    pub fixtures: Vec<Arc<CustomFixture>>,
    /// Whether the suite reserves its detailed assertions for Hookrail, the reference hook.
    pub is_reference: bool,
}

/// The keys of `hookspec.toml` that this module reads. The manifest parser rejects unknown keys.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RawDefinitions {
    reference: Option<ReferenceHook>,
    requirements: BTreeMap<Spanned<String>, RawRequirement>,
    rules: BTreeMap<Spanned<String>, RawRule>,
    fixtures: BTreeMap<Spanned<String>, RawFixture>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ReferenceHook {
    Hookrail,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RawRequirement {
    title: Option<String>,
    statement: String,
    policy: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RawRule {
    requirement: Option<Spanned<String>>,
    summary: String,
    reason: String,
    alternative: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawFixture {
    base: Option<Spanned<String>>,
    directory: Option<Spanned<PathBuf>>,
    setup: Option<String>,
}

impl Definitions {
    /// Returns the definitions of the built-in suite, which reserves its details for Hookrail.
    pub fn reference_suite() -> Self {
        Self { is_reference: true, ..Self::default() }
    }

    /// Returns the `hookspec.toml` in `start` or in its nearest ancestor.
    pub(crate) fn find_project_file(start: &Path) -> Result<Option<PathBuf>> {
        let start = platform::canonicalize_path(start).with_path(start)?;
        Ok(start
            .ancestors()
            .map(|directory| directory.join(PROJECT_FILE))
            .find(|file| file.is_file()))
    }

    /// Reads the definitions of the nearest `hookspec.toml` in `start` or its ancestors, if there is one.
    pub(crate) fn find(start: &Path) -> Result<Self> {
        Self::find_project_file(start)?
            .map_or_else(|| Ok(Self::default()), |file| Self::read(&file))
    }

    /// Reads the definitions in the `hookspec.toml` at `path`.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let source = SourceFile::read(path)?;
        let raw: RawDefinitions = source.parse_toml()?;
        let mut definitions = Self { is_reference: raw.reference.is_some(), ..Self::default() };
        for (name, RawRequirement { title, statement, policy }) in
            sort_by_position(raw.requirements)
        {
            let title = title.unwrap_or_else(|| name.clone());
            let requirement =
                Requirement { name, title, statement, area: None, policy, builtin_id: None };
            definitions.requirements.push(Arc::new(requirement));
        }
        for (name, RawRule { requirement, summary, reason, alternative }) in
            sort_by_position(raw.rules)
        {
            let requirement =
                requirement.map(|id| definitions.resolve_requirement(&id, &source)).transpose()?;
            let requirement = requirement.map(|requirement| requirement.name.clone());
            definitions.rules.push(Rule { name, requirement, summary, reason, alternative });
        }
        for (name, RawFixture { base, directory, setup }) in sort_by_position(raw.fixtures) {
            let base = base.map(|id| Self::default().resolve_fixture(&id, &source)).transpose()?;
            let directory = directory.map(|relative| {
                let directory = path.with_file_name(relative.get_ref());
                let message = format!("`{}` is not a directory", directory.display());
                directory
                    .is_dir()
                    .then_some(directory)
                    .ok_or_else(|| source.diagnose_at(relative.span().start, message))
            });
            let fixture = CustomFixture {
                name,
                base: base.unwrap_or_default(),
                directory: directory.transpose()?,
                setup,
            };
            definitions.fixtures.push(Arc::new(fixture));
        }
        Ok(definitions)
    }

    pub(super) fn resolve_requirement(
        &self,
        id: &Spanned<String>,
        source: &SourceFile,
    ) -> Result<Arc<Requirement>, Diagnostic> {
        let requirements = self.requirements.iter().chain(&*BUILTIN_REQUIREMENTS);
        resolve_id("requirement", id, source, requirements.map(|it| (it.name.as_str(), it)))
            .map(Arc::clone)
    }

    pub(super) fn resolve_rule(
        &self,
        id: &Spanned<String>,
        source: &SourceFile,
    ) -> Result<String, Diagnostic> {
        let names = self
            .rules
            .iter()
            .map(|rule| rule.name.as_str())
            .chain(RULES.iter().map(|rule| rule.name));
        resolve_id("rule", id, source, names.map(|name| (name, name))).map(String::from)
    }

    pub(super) fn resolve_fixture(
        &self,
        id: &Spanned<String>,
        source: &SourceFile,
    ) -> Result<Fixture, Diagnostic> {
        let custom =
            self.fixtures.iter().map(|it| (it.name.as_str(), Fixture::Custom(Arc::clone(it))));
        let builtin = BUILTIN_FIXTURES.iter().map(|(name, fixture)| (*name, fixture.clone()));
        resolve_id("fixture", id, source, custom.chain(builtin))
    }
}

/// Returns the first of `candidates` whose name is `id`. The error suggests the most similar name.
fn resolve_id<'a, T>(
    kind: &str,
    id: &Spanned<String>,
    source: &SourceFile,
    candidates: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Result<T, Diagnostic> {
    let found = candidates.clone().find(|(name, _)| name == id.get_ref());
    found.map(|(_, value)| value).ok_or_else(|| {
        let message = format_unknown_name(kind, id.get_ref(), candidates.map(|(name, _)| name));
        source.diagnose_at(
            id.span().start,
            format!("{message}. Define your own under `[{kind}s]` in {PROJECT_FILE}"),
        )
    })
}

fn sort_by_position<T>(table: BTreeMap<Spanned<String>, T>) -> impl Iterator<Item = (String, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter().map(|(key, value)| (key.into_inner(), value))
}
