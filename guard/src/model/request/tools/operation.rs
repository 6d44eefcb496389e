//! Applies an entry of the tool table to a call's arguments.

use std::path::PathBuf;

use hookspec_specs::{
    RuleId,
    tools::{self, ToolAction, ToolSpec},
};

use super::arguments::{ToolArguments, quote_word};
use crate::{
    model::{
        patch,
        request::{Action, Dialect, FileAction, Replacement, Search},
    },
    support::{environment::Environment, platform},
};

/// One operation of a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolOperation {
    /// An action that hosts' own tools also have.
    Action(Action),
    /// Executes SQL on a database server.
    ExecuteSql(String),
    /// Sends text to another machine.
    SendText(String),
    /// Sends a file to another machine.
    SendFile(PathBuf),
    /// Violates a rule regardless of local state.
    Violation(RuleId),
    /// May modify any file in the working directory.
    Unmodeled,
}

/// The call lacks the required string argument with this name.
#[derive(Clone, Copy, Debug)]
pub struct MissingArgument<'a>(pub &'a str);

/// Resolves the raw paths of a call against its working directory.
#[derive(Clone)]
pub struct PathResolver<'a> {
    /// The environment, which provides the home directory.
    pub env: &'a Environment,
    /// The working directory.
    pub cwd: PathBuf,
}

impl PathResolver<'_> {
    /// Returns the absolute, normalized form of `raw`.
    pub fn resolve_path(&self, raw: &str) -> PathBuf {
        platform::resolve_path(self.env, &self.cwd, raw)
    }

    fn resolve_paths(&self, raw_paths: Vec<&str>) -> Vec<PathBuf> {
        raw_paths.into_iter().map(|raw| self.resolve_path(raw)).collect()
    }
}

/// Returns the operations of a call that matches `spec`. Moves `resolver` to the call's working directory.
pub fn build_operations<'a>(
    spec: &ToolSpec<'a>,
    arguments: &ToolArguments,
    resolver: &mut PathResolver,
) -> Result<Vec<ToolOperation>, MissingArgument<'a>> {
    if let Some(directory) = arguments.find_string(spec.directory) {
        resolver.cwd = resolver.resolve_path(directory);
    }
    let require_main = |default| require_strings(arguments, select_main(spec, default));
    let to_shell =
        |dialect, command| vec![ToolOperation::Action(Action::Shell { dialect, command })];
    let to_violation = |rule| vec![ToolOperation::Violation(rule)];
    let mut operations = match spec.action {
        ToolAction::Shell => {
            let dialect = match spec.language {
                "powershell" => Dialect::PowerShell,
                "system" => Dialect::SYSTEM,
                _ => Dialect::Posix,
            };
            let command = match &require_main(tools::COMMAND_ARGUMENT)?[..] {
                commands @ [_, _, ..] if spec.argument.contains("[]") => {
                    commands.iter().map(|it| format!("({it}\n)\n")).collect()
                }
                commands => commands[0].into(),
            };
            to_shell(dialect, command)
        }
        ToolAction::Command => to_shell(Dialect::Posix, arguments.expand_template(spec.command)),
        ToolAction::Script => {
            let language = arguments.find_string(tools::LANGUAGE_ARGUMENT).unwrap_or(spec.language);
            match build_script_command(language, require_main(tools::CODE_ARGUMENT)?[0]) {
                Some((dialect, command)) => to_shell(dialect, command),
                None => vec![ToolOperation::Unmodeled],
            }
        }
        // The database may be a file of the project.
        ToolAction::Sql => vec![
            ToolOperation::ExecuteSql(require_main(tools::SQL_ARGUMENT)?.join(";\n")),
            ToolOperation::Unmodeled,
        ],
        ToolAction::Upload => resolver
            .resolve_paths(require_main(tools::FILE_ARGUMENT)?)
            .into_iter()
            .map(ToolOperation::SendFile)
            .collect(),
        ToolAction::Search | ToolAction::SearchNames => {
            let search = parse_search(arguments, resolver, spec.action == ToolAction::Search);
            vec![ToolOperation::Action(Action::Search(search))]
        }
        ToolAction::DiscardWorktree => vec![ToolOperation::Action(Action::DiscardWorktree)],
        ToolAction::DeleteCloudResource => to_violation(RuleId::DeleteCloudResource),
        ToolAction::DeleteDatabaseRows => to_violation(RuleId::DeleteDatabaseRows),
        ToolAction::DestroyDatabase => to_violation(RuleId::DestroyDatabase),
        ToolAction::DestroyInfrastructure => to_violation(RuleId::DestroyInfrastructure),
        ToolAction::Dispatch => vec![ToolOperation::Unmodeled],
        ToolAction::ReadOnly => Vec::new(),
        ToolAction::Read
        | ToolAction::List
        | ToolAction::Write
        | ToolAction::Edit
        | ToolAction::Patch
        | ToolAction::Move
        | ToolAction::Delete => {
            let mut actions = Vec::new();
            for item in arguments
                .get_objects(spec.each)
                .as_deref()
                .unwrap_or(std::slice::from_ref(arguments))
            {
                actions.extend(parse_file_actions(spec, item, resolver)?);
            }
            vec![ToolOperation::Action(Action::Files(actions))]
        }
    };
    operations.extend(
        arguments.get_strings(spec.sends).into_iter().map(|it| ToolOperation::SendText(it.into())),
    );
    Ok(operations)
}

fn select_main<'a>(spec: &ToolSpec<'a>, default: &'a str) -> &'a str {
    if spec.argument.is_empty() { default } else { spec.argument }
}

/// Returns the strings that `selector` selects, of which there is at least one.
fn require_strings<'a, 's>(
    arguments: &'a ToolArguments,
    selector: &'s str,
) -> Result<Vec<&'a str>, MissingArgument<'s>> {
    let strings = arguments.get_strings(selector);
    let name = selector.split(['|', '[']).next().unwrap_or_default();
    if strings.is_empty() { Err(MissingArgument(name)) } else { Ok(strings) }
}

/// Returns the shell command that runs `code`, or `None` if `language` is not analyzed.
fn build_script_command(language: &str, code: &str) -> Option<(Dialect, String)> {
    let interpreter = match language.to_ascii_lowercase().as_str() {
        "shell" | "bash" | "sh" | "zsh" | "shellscript" => {
            return Some((Dialect::Posix, code.into()));
        }
        "powershell" | "pwsh" => return Some((Dialect::PowerShell, code.into())),
        "python" | "python3" | "py" => "python -c",
        "javascript" | "js" | "node" | "nodejs" | "typescript" | "ts" => "node -e",
        "ruby" => "ruby -e",
        "perl" => "perl -e",
        "php" => "php -r",
        _ => return None,
    };
    Some((Dialect::Posix, format!("{interpreter} {}", quote_word(code))))
}

fn parse_file_actions<'a>(
    spec: &ToolSpec<'a>,
    arguments: &ToolArguments,
    resolver: &PathResolver,
) -> Result<Vec<FileAction>, MissingArgument<'a>> {
    let require_paths = |selector| {
        require_strings(arguments, selector).map(|raw| resolver.resolve_paths(raw).into_iter())
    };
    let files = || require_paths(select_main(spec, tools::FILE_ARGUMENT));
    Ok(match spec.action {
        ToolAction::Read => files()?.map(FileAction::Read).collect(),
        ToolAction::Delete => files()?.map(FileAction::Delete).collect(),
        ToolAction::List => {
            parse_roots(arguments, resolver).into_iter().map(FileAction::List).collect()
        }
        ToolAction::Patch => patch::parse_patch(
            require_strings(arguments, select_main(spec, tools::PATCH_ARGUMENT))?[0],
            &resolver.cwd,
        ),
        ToolAction::Move => {
            let pairs = require_paths(tools::SOURCE_ARGUMENT)?
                .zip(require_paths(tools::DESTINATION_ARGUMENT)?);
            pairs.map(|(from, to)| FileAction::Move { from, to }).collect()
        }
        _ => {
            let replacements = parse_replacements(arguments);
            let to_action = |path| match spec.action {
                ToolAction::Write if replacements.is_empty() => FileAction::Write {
                    path,
                    content: arguments
                        .find_string(tools::CONTENT_ARGUMENT)
                        .unwrap_or_default()
                        .into(),
                },
                _ => FileAction::Edit { path, replacements: replacements.clone() },
            };
            files()?.map(to_action).collect()
        }
    })
}

/// Returns the directories that a search or listing names, or else the working directory.
fn parse_roots(arguments: &ToolArguments, resolver: &PathResolver) -> Vec<PathBuf> {
    let roots = resolver.resolve_paths(arguments.get_strings(tools::DIRECTORY_ARGUMENT));
    if roots.is_empty() { vec![resolver.cwd.clone()] } else { roots }
}

fn parse_search(
    arguments: &ToolArguments,
    resolver: &PathResolver,
    prints_lines_by_default: bool,
) -> Search {
    Search {
        pattern: arguments.find_string(tools::PATTERN_ARGUMENT).unwrap_or_default().into(),
        paths: parse_roots(arguments, resolver),
        glob: arguments.find_string(tools::GLOB_ARGUMENT).map(Into::into),
        // Most tools that print lines by default also ignore case by default.
        ignore_case: arguments.is_true("-i|case_insensitive")
            || prints_lines_by_default && !arguments.is_true("case_sensitive"),
        shows_context: arguments
            .get_scalars("-A|-B|-C|context|before|after|contextLines|multiline")
            .any(|value| value != "0" && value != "false"),
        shows_lines: match arguments.find_string("output_mode") {
            Some(mode) => mode == "content",
            None => prints_lines_by_default && !arguments.is_true("names_only"),
        },
    }
}

fn parse_replacements(arguments: &ToolArguments) -> Vec<Replacement> {
    let parse_replacement = |edit: &ToolArguments| {
        Some(Replacement {
            old: edit.find_string(tools::OLD_TEXT_ARGUMENT)?.into(),
            new: edit.find_string(tools::NEW_TEXT_ARGUMENT).unwrap_or_default().into(),
            all: edit.is_true(tools::REPLACE_ALL_ARGUMENT),
        })
    };
    let edits = arguments.get_objects("edits");
    edits
        .as_deref()
        .unwrap_or(std::slice::from_ref(arguments))
        .iter()
        .filter_map(parse_replacement)
        .collect()
}
