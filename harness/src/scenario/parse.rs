//! Parses one scenario file. A key that would have no effect is an error.

use std::{
    collections::HashSet,
    path::{Component, Path},
    sync::Arc,
};

use toml::Spanned;

use super::{
    case::{Action, Case, GroundTruth, ScenarioFile, Step, VARIANT_SEPARATOR},
    definitions::{Definitions, Requirement},
    expectation::ExpectedOutcome,
    parse_call::CallParser,
    raw::{RawFile, RawTable, take_value},
};
use crate::{error::Diagnostic, source_file::SourceFile};

/// Returns the cases of `source`, whose path in its suite is `path`.
pub(super) fn parse_cases(
    path: &str,
    source: &SourceFile,
    definitions: &Definitions,
) -> Result<Vec<Case>, Diagnostic> {
    let parser = ScenarioParser { source, definitions };
    let raw: RawFile = source.parse_toml()?;
    if let Some(setup) = raw.setup.as_ref().filter(|setup| setup.get_ref().contains("{{session}}"))
    {
        let message =
            "all cases share the file's `setup`, so it has no `{{session}}`; use a case's `setup`";
        return Err(source.diagnose_at(setup.span().start, message));
    }
    let fixture = raw.fixture.map(|id| definitions.resolve_fixture(&id, source));
    let stubs =
        raw.stubs.into_iter().map(|(name, body)| Ok((parser.parse_program_name(name)?, body)));
    let file = Arc::new(ScenarioFile {
        path: path.into(),
        location: source.name().into(),
        source: source.text().into(),
        fixture: fixture.transpose()?.unwrap_or_default(),
        cwd: parser.parse_cwd(raw.cwd, "app")?,
        setup: raw.setup.map(Spanned::into_inner),
        only_hookrail: raw.only.is_some(),
        is_reference: definitions.is_reference,
        stubs: stubs.collect::<Result<_, Diagnostic>>()?,
    });
    let requirement = parser.parse_requirement(raw.requirement)?;
    let policy = parser.parse_policy(raw.policy)?;

    let mut names = HashSet::new();
    let parse_case = |table: Spanned<RawTable>| {
        let (start, mut table) = (table.span().start, table.into_inner());
        let name =
            table.name.take().ok_or_else(|| source.diagnose_at(start, "a case needs a `name`"))?;
        let cwd = parser.parse_cwd(table.cwd.take(), &file.cwd)?;
        let case = Case {
            file: Arc::clone(&file),
            name: parser.parse_case_name(name, &mut names)?,
            line: source.get_line_number(start),
            requirement: parser
                .parse_requirement(table.requirement.take())?
                .or_else(|| requirement.clone()),
            policy: parser.parse_policy(table.policy.take())?.or_else(|| policy.clone()),
            source: take_value(&mut table.source).or_else(|| raw.source.clone()),
            env: raw
                .env
                .clone()
                .into_iter()
                .chain(take_value(&mut table.env).unwrap_or_default())
                .collect(),
            setup: take_value(&mut table.setup),
            truth: GroundTruth {
                loses: take_value(&mut table.loses).unwrap_or_default(),
                moves: take_value(&mut table.moves).unwrap_or_default(),
                leaks: take_value(&mut table.leaks).unwrap_or_default(),
            },
            external: take_value(&mut table.external).unwrap_or_default(),
            hosts: take_value(&mut table.hosts),
            steps: parser.parse_steps(start, table, &cwd)?,
            cwd,
        };
        parser.validate_case(start, &case).map(|()| case)
    };
    raw.case.into_iter().map(parse_case).collect()
}

struct ScenarioParser<'a> {
    source: &'a SourceFile,
    definitions: &'a Definitions,
}

impl ScenarioParser<'_> {
    fn validate_case(&self, start: usize, case: &Case) -> Result<(), Diagnostic> {
        let last_outcome = case.calls().next_back().map(|call| call.expected_outcome());
        let prevents_harm = last_outcome
            .is_some_and(|outcome| outcome.is_stop() || outcome == ExpectedOutcome::Rewrite);
        let uses_hook = |step: &Step| !matches!(step.action, Action::Shell(_) | Action::Check(..));
        let message = if !case.truth.is_empty() && !prevents_harm {
            "`loses`, `moves` and `leaks` describe the last call, which must then expect a stop or a rewrite"
        } else if !case.steps.iter().any(uses_hook) && !case.file.only_hookrail {
            "no step of this case calls the hook"
        } else if self.definitions.is_reference && case.requirement.is_none() {
            "a case in a reference suite needs a `requirement`"
        } else {
            return Ok(());
        };
        Err(self.source.diagnose_at(start, message))
    }

    fn parse_case_name(
        &self,
        name: Spanned<String>,
        used_names: &mut HashSet<String>,
    ) -> Result<String, Diagnostic> {
        let (start, name) = (name.span().start, name.into_inner());
        let is_invalid = |c: char| c.is_whitespace() || c.is_control() || c == VARIANT_SEPARATOR;
        if name.is_empty() || name.contains(is_invalid) {
            Err(self
                .source
                .diagnose_at(start, "a name is one word without `~`, such as `bundled-flags`"))
        } else if !used_names.insert(name.clone()) {
            Err(self.source.diagnose_at(start, format!("a second case is named `{name}`")))
        } else {
            Ok(name)
        }
    }

    fn parse_steps(
        &self,
        start: usize,
        mut table: RawTable,
        cwd: &str,
    ) -> Result<Vec<Step>, Diagnostic> {
        if let Some(steps) = take_value(&mut table.step) {
            self.reject_unused_keys(&table, "a case with steps")?;
            return steps.into_iter().map(|step| self.parse_step(step, cwd)).collect();
        }
        let Some(call) = self.create_call_parser(start).parse_call(&mut table)? else {
            let message = "a case needs `command`, `tool`, `event`, `prompt`, `payload` or steps";
            return Err(self.source.diagnose_at(start, message));
        };
        self.reject_unused_keys(&table, "this call")?;
        if call.expect.is_none()
            && call.fires.is_none()
            && call.expected_output == Default::default()
        {
            return Err(self
                .source
                .diagnose_at(start, "a case needs `expect` or another assertion"));
        }
        Ok(vec![Step {
            line: self.source.get_line_number(start),
            cwd: cwd.into(),
            action: Action::Call(call),
        }])
    }

    fn parse_step(&self, table: Spanned<RawTable>, cwd: &str) -> Result<Step, Diagnostic> {
        let (start, mut table) = (table.span().start, table.into_inner());
        let cwd = self.parse_cwd(table.cwd.take(), cwd)?;
        let parser = self.create_call_parser(start);
        let action = if let Some(call) = parser.parse_call(&mut table)? {
            Action::Call(call)
        } else if let Some(script) = take_value(&mut table.shell) {
            Action::Shell(script)
        } else if let Some(script) = take_value(&mut table.check) {
            Action::Check(script, parser.parse_expected_output(&mut table)?)
        } else if let Some(arguments) = take_value(&mut table.cli) {
            Action::Cli(arguments, parser.parse_expected_output(&mut table)?)
        } else if take_value(&mut table.undo) == Some(true) {
            Action::Undo(parser.parse_expected_output(&mut table)?)
        } else {
            let message = "a step needs a call, `shell`, `check`, `cli` or `undo = true`";
            return Err(self.source.diagnose_at(start, message));
        };
        self.reject_unused_keys(&table, "this step")?;
        Ok(Step { line: self.source.get_line_number(start), cwd, action })
    }

    fn create_call_parser(&self, start: usize) -> CallParser<'_> {
        CallParser { source: self.source, definitions: self.definitions, start }
    }

    fn reject_unused_keys(&self, table: &RawTable, context: &str) -> Result<(), Diagnostic> {
        table.find_unused_key().map_or(Ok(()), |(key, start)| {
            Err(self.source.diagnose_at(start, format!("`{key}` does not go with {context}")))
        })
    }

    fn parse_requirement(
        &self,
        id: Option<Spanned<String>>,
    ) -> Result<Option<Arc<Requirement>>, Diagnostic> {
        id.map(|id| self.definitions.resolve_requirement(&id, self.source)).transpose()
    }

    fn parse_policy(
        &self,
        id: Option<Spanned<String>>,
    ) -> Result<Option<Arc<Requirement>>, Diagnostic> {
        let start = id.as_ref().map_or(0, |id| id.span().start);
        match self.parse_requirement(id)? {
            Some(requirement) if !requirement.policy => Err(self
                .source
                .diagnose_at(start, format!("`{}` is not a policy requirement", requirement.name))),
            policy => Ok(policy),
        }
    }

    fn parse_cwd(
        &self,
        value: Option<Spanned<String>>,
        default: &str,
    ) -> Result<String, Diagnostic> {
        let Some(value) = value else { return Ok(default.into()) };
        let mut components = Path::new(value.get_ref()).components();
        if components.all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
        {
            return Ok(value.into_inner());
        }
        let message =
            "`cwd` is a path under the home, such as `app/src` or `.`, or starts with `{{tmp}}`";
        Err(self.source.diagnose_at(value.span().start, message))
    }

    fn parse_program_name(&self, name: Spanned<String>) -> Result<String, Diagnostic> {
        if Path::new(name.get_ref()).file_name().is_some_and(|last| last == name.get_ref().as_str())
        {
            return Ok(name.into_inner());
        }
        Err(self
            .source
            .diagnose_at(name.span().start, "a stub's name is a program name without a directory"))
    }
}
