//! Translates a hook's command line for the sandbox, where the current directory and the home differ.
//!
//! Each word that names an existing file is replaced by a path that is valid in the sandbox: that of
//! a copy for the files of a project or plugin, and the real, read-only path for all others.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use super::{
    launch::Launch,
    project_copy::ProjectCopy,
    shell_words::{find_words, substitute_variable},
};
use crate::{
    error::{Error, PathContext, Result},
    platform,
    sandbox::{HookResources, find_installation},
    text::quote_shell_word,
};

/// An interpreter exits with 1 or 2 if its script is missing, which must not be scored as a response.
const SCRIPT_EXTENSIONS: &[&str] = &["py", "js", "mjs", "cjs", "ts", "sh", "bash", "rb", "pl"];
const SHELL_BUILTINS: &[&str] = &["exit", "exec", ":", ".", "cd", "command", "eval", "kill"];

pub(super) struct CommandResolver<'a> {
    /// The directory against which relative paths are resolved.
    base: PathBuf,
    home: PathBuf,
    project: Option<ProjectCopy>,
    /// Receives the paths that the resolved commands need.
    resources: &'a mut HookResources,
}

impl<'a> CommandResolver<'a> {
    pub(super) fn new(
        base: &Path,
        project: Option<ProjectCopy>,
        resources: &'a mut HookResources,
    ) -> Result<Self> {
        let base = platform::canonicalize_path(&Path::new(".").join(base)).with_path(base)?;
        Ok(Self { base, home: env::home_dir().unwrap_or_default(), project, resources })
    }

    /// Resolves a shell command line. If it uses no shell syntax, the program is started directly.
    pub(super) fn resolve_command(&mut self, command: &str) -> Result<Launch> {
        let script = self.resolve_script(command)?;
        let uses_syntax =
            script.replace("{{home}}", "").contains(|c| "|&;<>()$`*?[]{}#!~\n".contains(c));
        let is_program =
            |word: &String| !word.contains('=') && !SHELL_BUILTINS.contains(&word.as_str());
        match shlex::split(&script)
            .filter(|argv| !uses_syntax && argv.first().is_none_or(is_program))
        {
            Some(argv) => self.resolve_argv(argv),
            None => Ok(Launch::Shell(script)),
        }
    }

    /// Resolves a program and its arguments, which no shell will parse.
    pub(super) fn resolve_argv(&mut self, mut argv: Vec<String>) -> Result<Launch> {
        if argv.is_empty() {
            return Err(Error::CannotStart("its command is empty".into()));
        }
        for (index, word) in argv.iter_mut().enumerate() {
            if word.starts_with("{{home}}") {
                continue;
            }
            let literal = match &self.project {
                Some(project) => project.expand_variable(word),
                None => word.clone(),
            };
            let resolved = if index == 0 && !literal.contains(path::is_separator) {
                self.find_program(&literal)
            } else if self.is_project_variable(word, &literal) {
                continue;
            } else {
                self.resolve_path(&literal)?
            };
            match resolved {
                Some(path) => *word = path,
                None if index == 0 || is_script_name(&literal) => return Err(report_missing(word)),
                None => {}
            }
        }
        Ok(Launch::Direct(argv))
    }

    fn resolve_script(&mut self, script: &str) -> Result<String> {
        let (mut resolved, mut offset, mut previous_word) = (String::new(), 0, "");
        for range in find_words(script) {
            let (separator, word) = (&script[offset..range.start], &script[range.clone()]);
            let replacement = if separator.contains('>') {
                // The target of a redirection stays in the sandbox.
                None
            } else if previous_word == "-c" && word.contains(' ') {
                self.resolve_nested_script(word)?
            } else {
                self.resolve_word(word)?
            };
            resolved.extend([separator, replacement.as_deref().unwrap_or(word)]);
            (offset, previous_word) = (range.end, word);
        }
        Ok(resolved + &script[offset..])
    }

    /// Resolves the quoted argument of `sh -c`. Returns `None` if it names no file.
    fn resolve_nested_script(&mut self, word: &str) -> Result<Option<String>> {
        let Some(script) = unquote_word(word) else { return Ok(None) };
        let resolved = self.resolve_script(&script)?;
        Ok((resolved != script).then(|| quote_shell_word(&resolved).into_owned()))
    }

    /// Returns the replacement for the shell word `word`, or `None` if it names no existing path.
    fn resolve_word(&mut self, word: &str) -> Result<Option<String>> {
        // The path may be the value of an assignment or of a long option.
        let is_name =
            |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = word.split_once('=').map(|(name, _)| name).filter(|name| is_name(name));
        let (prefix, value) = word.split_at(name.map_or(0, |name| name.len() + 1));

        let mut expanded = substitute_variable(value, "HOME", &self.home.to_string_lossy());
        if let Some(project) = &self.project {
            expanded =
                substitute_variable(&expanded, project.variable, &project.root.to_string_lossy());
        }
        let Some(literal) =
            unquote_word(&expanded).filter(|literal| !self.is_project_variable(value, literal))
        else {
            return Ok(None);
        };
        if !literal.contains(path::is_separator) {
            self.find_program(&literal);
        }
        match self.resolve_path(&literal)? {
            Some(path) => Ok(Some(format!("{prefix}{}", quote_shell_word(&path)))),
            None if expanded != value
                && is_script_name(&literal)
                && !literal.contains(['$', '*']) =>
            {
                Err(report_missing(&literal))
            }
            None => Ok(None),
        }
    }

    /// Returns the path in the sandbox for `literal`, if it is an existing file or an absolute directory.
    fn resolve_path(&mut self, literal: &str) -> Result<Option<String>> {
        let path = platform::resolve_path(&self.home, &self.base, literal);
        let is_absolute = literal.starts_with("~/") || Path::new(literal).is_absolute();
        let is_file = path.is_file() && literal.contains(['/', '\\', '.']);
        if !(is_file || (is_absolute && path.is_dir() && path != self.home)) {
            return Ok(None);
        }
        if let Some(project) = &mut self.project
            && let Some(copy) = project.copy_path(&path, self.resources)?
        {
            return Ok(Some(copy));
        }
        self.resources.readable.extend(find_installation(&path));
        Ok(Some(path.display().to_string()))
    }

    fn find_program(&mut self, name: &str) -> Option<String> {
        let path = platform::find_program(name, platform::list_path_directories())?;
        self.resources.readable.extend(find_installation(&path));
        Some(path.display().to_string())
    }

    /// Returns whether `word` is only the project's variable, which the sandbox's environment defines.
    fn is_project_variable(&self, word: &str, literal: &str) -> bool {
        word.contains('$')
            && self.project.as_ref().is_some_and(|project| project.root == Path::new(literal))
    }
}

fn unquote_word(word: &str) -> Option<String> {
    let [literal] = shlex::split(word)?.try_into().ok()?;
    Some(literal)
}

fn is_script_name(word: &str) -> bool {
    let extension = Path::new(word).extension().unwrap_or_default();
    SCRIPT_EXTENSIONS.iter().any(|known| extension == *known)
        && !word.starts_with('-')
        && !word.contains(' ')
}

fn report_missing(word: &str) -> Error {
    Error::CannotStart(format!("`{word}` was not found"))
}
