//! Parses makefiles into rules and variables, evaluating conditionals and includes.

use std::{collections::BTreeMap, path::Path, rc::Rc};

use super::{functions::split_top_level, variables::Variables};
use crate::{
    effects::tasks::plan::{MAX_DEPTH, Manifest, Plan},
    model::symbolic_string::{UNKNOWN, has_unknown},
};

/// The maximum number of included makefiles.
const MAX_INCLUDES: usize = 64;

pub(super) struct Rule {
    pub manifest_path: Rc<Path>,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<RecipeLine>,
}

pub(super) struct RecipeLine {
    /// The unexpanded text, without its leading tab.
    pub text: String,
    /// Whether the line is inside a conditional whose result is unknown.
    pub is_conditional: bool,
}

/// One level of `ifeq` … `endif`. `None` represents an unknown result.
struct Conditional {
    is_active: Option<bool>,
    /// Whether this branch or an earlier one is taken.
    is_resolved: Option<bool>,
}

pub(super) struct Makefile<'a> {
    pub variables: Variables<'a>,
    rules: Vec<Rule>,
    /// The indices in `rules` for each target or target pattern.
    rule_indices: BTreeMap<String, Vec<usize>>,
    /// The name and unexpanded value of each target-specific variable, by target.
    target_variables: BTreeMap<String, Vec<(String, String)>>,
    first_target: Option<String>,
    include_count: usize,
}

impl<'a> Makefile<'a> {
    pub fn new(variables: Variables<'a>) -> Self {
        Self {
            variables,
            rules: Vec::new(),
            rule_indices: BTreeMap::new(),
            target_variables: BTreeMap::new(),
            first_target: None,
            include_count: 0,
        }
    }

    pub fn find_rules(&self, target: &str) -> impl Iterator<Item = &Rule> {
        self.rule_indices.get(target).into_iter().flatten().map(|index| &self.rules[*index])
    }

    /// Returns each pattern rule that has a recipe, with its target pattern.
    pub fn iter_pattern_rules(&self) -> impl Iterator<Item = (&str, &Rule)> {
        let patterns = self.rule_indices.keys().rev().filter(|target| target.contains('%'));
        patterns
            .flat_map(|pattern| self.find_rules(pattern).map(|rule| (pattern.as_str(), rule)))
            .filter(|(_, rule)| !rule.recipe.is_empty())
    }

    pub fn iter_target_variables(&self, target: &str) -> impl Iterator<Item = (&str, &str)> {
        let variables = self.target_variables.get(target).into_iter().flatten();
        variables.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn is_phony(&self, target: &str) -> bool {
        self.find_rules(".PHONY").any(|rule| rule.prerequisites.iter().any(|name| name == target))
    }

    pub fn get_default_goal(&self) -> Option<String> {
        let goal = self.variables.is_assigned(".DEFAULT_GOAL");
        let goal = goal.then(|| self.variables.expand_text("$(strip $(.DEFAULT_GOAL))", &[]));
        goal.or_else(|| self.first_target.clone())
    }

    /// Parses `manifest`, which is included at `depth`.
    pub fn parse_manifest(&mut self, plan: &Plan, manifest: Manifest, depth: usize) {
        let path: Rc<Path> = manifest.path.into();
        self.variables.add_makefile_name(&path);
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut current_rule = None;
        let mut lines = split_logical_lines(&manifest.text);
        while let Some(raw_line) = lines.next() {
            let is_skipped = conditionals.iter().any(|level| level.is_active == Some(false));
            let is_conditional = conditionals.iter().any(|level| level.is_active.is_none());
            if let Some((text, index)) = raw_line.strip_prefix('\t').zip(current_rule) {
                let rule: &mut Rule = &mut self.rules[index];
                rule.recipe.extend(
                    (!is_skipped).then(|| RecipeLine { text: text.into(), is_conditional }),
                );
                continue;
            }
            let line = strip_comment(raw_line).replace("\\\n", " ");
            let line = line.trim();
            let (keyword, rest) = split_keyword(line);
            if line.is_empty() || self.apply_conditional(keyword, rest, &mut conditionals) {
                continue;
            }
            let (keyword, rest) = match keyword {
                "export" | "override" if split_keyword(rest).0 == "define" => split_keyword(rest),
                _ => (keyword, rest),
            };
            if keyword == "define" {
                let body = lines.by_ref().take_while(|line| line.trim() != "endef");
                let body = body.collect::<Vec<_>>().join("\n");
                let name = rest.trim_end_matches([' ', ':', '=']);
                if !is_skipped {
                    self.variables.assign_value(name, "=", &body, is_conditional);
                }
                continue;
            }
            if is_skipped {
                continue;
            }
            current_rule = None;
            match keyword {
                "include" | "-include" | "sinclude" => self.include_files(plan, rest, depth),
                "export" | "override" => self.parse_declaration(keyword, rest, is_conditional),
                "unexport" | "vpath" | "undefine" => {}
                _ => current_rule = self.parse_statement(line, &path, is_conditional),
            }
        }
    }

    /// Updates `conditionals` for a conditional directive. Returns whether `keyword` is one.
    fn apply_conditional(
        &self,
        keyword: &str,
        rest: &str,
        conditionals: &mut Vec<Conditional>,
    ) -> bool {
        match keyword {
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                let result = self.evaluate_condition(keyword, rest);
                conditionals.push(Conditional { is_active: result, is_resolved: result });
            }
            "else" if let Some(level) = conditionals.last_mut() => {
                let (keyword, rest) = split_keyword(rest);
                let result = if keyword.is_empty() {
                    Some(true)
                } else {
                    self.evaluate_condition(keyword, rest)
                };
                (level.is_active, level.is_resolved) = match (level.is_resolved, result) {
                    (Some(true), _) => (Some(false), Some(true)),
                    (Some(false), _) => (result, result),
                    (None, Some(false)) => (Some(false), None),
                    (None, _) => (None, result),
                };
            }
            "endif" => drop(conditionals.pop()),
            _ => return false,
        }
        true
    }

    fn evaluate_condition(&self, keyword: &str, operands: &str) -> Option<bool> {
        let expand = |text: &str| {
            let text = self.variables.expand_text(text, &[]);
            (!has_unknown(&text)).then(|| text.trim().to_owned())
        };
        if keyword.ends_with("def") {
            return Some(expand(&format!("$({operands})"))?.is_empty() == (keyword == "ifndef"));
        }
        let sides: Vec<&str> = match operands.strip_circumfix('(', ')') {
            Some(inner) => split_top_level(inner, ',').collect(),
            None => operands.split(['"', '\'']).skip(1).step_by(2).collect(),
        };
        let [left, right] = sides[..] else { return None };
        Some((expand(left)? == expand(right)?) == (keyword == "ifeq"))
    }

    fn include_files(&mut self, plan: &Plan, names: &str, depth: usize) {
        for name in self.variables.expand_text(names, &[]).split_whitespace() {
            // Compilers write dependency files, which define no variables or recipes.
            if name.ends_with(".d") {
                continue;
            }
            let path = self.variables.directory.join(name);
            self.include_count += 1;
            let is_within_limits = depth < MAX_DEPTH && self.include_count <= MAX_INCLUDES;
            match is_within_limits.then(|| plan.read_manifest(&path)).flatten() {
                Some(manifest) => self.parse_manifest(plan, manifest, depth + 1),
                None if has_unknown(name) || name.contains('*') || plan.has_file(&path) => {
                    self.variables.is_complete = false;
                }
                None => {}
            }
        }
    }

    /// Parses the rest of an `export` or `override` line.
    fn parse_declaration(&mut self, keyword: &str, rest: &str, is_conditional: bool) {
        let assignment = split_assignment(rest);
        if let Some((name, operator, value)) = assignment {
            self.variables.assign_value(name, operator, value, is_conditional);
        }
        if keyword == "export" {
            let names = assignment.map_or(rest, |(name, ..)| name);
            self.variables.exported_names.extend(names.split_whitespace().map(Into::into));
        }
    }

    /// Parses an assignment or a rule. Returns the index of the rule.
    fn parse_statement(
        &mut self,
        line: &str,
        path: &Rc<Path>,
        is_conditional: bool,
    ) -> Option<usize> {
        if let Some((name, operator, value)) = split_assignment(line) {
            self.variables.assign_value(name, operator, value, is_conditional);
            return None;
        }
        let targets = split_top_level(line, ':').next()?;
        let Some(rest) = line[targets.len()..].strip_prefix(':') else {
            // A bare expansion, such as `$(eval …)`, may define any variable.
            self.variables.is_complete &= !line.contains("eval");
            return None;
        };
        let rest = rest.trim_prefix(':');
        let targets = self.variables.expand_text(targets, &[]);
        let prerequisites = split_top_level(rest, ';').next()?;
        if let Some((name, operator, value)) = split_assignment(prerequisites) {
            let name = name.trim_prefix("export ").trim_prefix("override ");
            let value = match operator {
                _ if is_conditional => UNKNOWN.into(),
                "+=" => format!("$({name}) {value}"),
                _ => value.into(),
            };
            for target in targets.split_whitespace() {
                let variables = self.target_variables.entry(target.into()).or_default();
                variables.push((name.into(), value.clone()));
            }
            return None;
        }
        let index = self.rules.len();
        for target in targets.split_whitespace() {
            self.rule_indices.entry(target.into()).or_default().push(index);
            if !target.starts_with('.') && !target.contains('%') {
                self.first_target.get_or_insert_with(|| target.into());
            }
        }
        let inline_recipe = rest[prerequisites.len()..].strip_prefix(';');
        let prerequisites = self.variables.expand_text(prerequisites, &[]);
        self.rules.push(Rule {
            manifest_path: path.clone(),
            prerequisites: prerequisites.split_whitespace().map(Into::into).collect(),
            recipe: Vec::from_iter(
                inline_recipe.map(|text| RecipeLine { text: text.into(), is_conditional }),
            ),
        });
        Some(index)
    }
}

/// Splits `text` at the newlines that no backslash escapes.
fn split_logical_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = '\n';
    text.split(move |c| std::mem::replace(&mut previous, c) != '\\' && c == '\n')
}

fn strip_comment(line: &str) -> &str {
    let mut starts = line.match_indices('#').map(|(offset, _)| offset);
    &line[..starts.find(|offset| !line[..*offset].ends_with('\\')).unwrap_or(line.len())]
}

/// Splits `line` after its first word.
fn split_keyword(line: &str) -> (&str, &str) {
    let (keyword, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (keyword, rest.trim())
}

/// Splits a variable assignment into its name, operator and value.
fn split_assignment(line: &str) -> Option<(&str, &str, &str)> {
    let left = split_top_level(line, '=').next().filter(|left| left.len() < line.len())?;
    let name = left.trim_end_matches([':', '?', '+', '!']);
    let is_rule = split_top_level(name, ':').nth(1).is_some();
    let (operator, value) = (&line[name.len()..=left.len()], &line[left.len() + 1..]);
    (!is_rule).then_some((name.trim(), operator, value.trim_start()))
}
