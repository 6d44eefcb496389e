//! Evaluates `cd`, `pushd` and `popd`, and tracks the alternative working directories after one
//! that may not have run.

use std::{mem, path::PathBuf};

use super::{
    builtins::{get_operands, has_flag},
    evaluator::Interpreter,
    runtime::{ExitStatus, FileType, Runtime},
    state::ShellState,
};
use crate::{model::symbolic_string::UNKNOWN, support::files::normalize_path};

/// The maximum number of alternative working directories.
const MAX_ALTERNATIVE_DIRECTORIES: usize = 3;

impl<W: Runtime> Interpreter<'_, W> {
    /// Evaluates one statement in the working directory and in each alternative directory.
    pub(super) fn evaluate_in_each_directory(
        &mut self,
        evaluate: impl Fn(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let others = mem::take(&mut self.state.alternative_cwds);
        let ends: Vec<_> = others
            .into_iter()
            .filter_map(|cwd| self.evaluate_in_directory(cwd, &evaluate))
            .collect();
        let status = evaluate(self);
        self.join_directories(ends);
        status
    }

    /// Calls `evaluate` speculatively in `cwd`. Returns the final working directory, or `None` if
    /// it ends with a jump.
    pub(super) fn evaluate_in_directory(
        &mut self,
        cwd: Option<PathBuf>,
        evaluate: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> Option<Option<PathBuf>> {
        let (_, end) = self.evaluate_speculatively(|interpreter| {
            (interpreter.state.cwd, interpreter.state.cwd_if_failed) = (cwd, None);
            evaluate(interpreter)
        });
        let has_failed = end.cwd_if_failed.is_some() && end.options.exit_on_error;
        (end.control_flow.is_none() && !has_failed).then(|| end.cwd_if_failed.unwrap_or(end.cwd))
    }

    /// Adds `directories` to the alternative working directories.
    pub(super) fn join_directories(
        &mut self,
        directories: impl IntoIterator<Item = Option<PathBuf>>,
    ) {
        let ShellState { cwd, alternative_cwds: other_cwds, .. } = &mut self.state;
        for directory in directories {
            if directory != *cwd
                && !other_cwds.contains(&directory)
                && other_cwds.len() < MAX_ALTERNATIVE_DIRECTORIES
            {
                other_cwds.push(directory);
            }
        }
    }

    pub(super) fn change_directory(&mut self, words: &[String]) -> ExitStatus {
        let name = match get_operands(words).first().map(String::as_str) {
            None => self.lookup_scalar("HOME").unwrap_or_else(|| UNKNOWN.into()),
            Some("-") => self.lookup_scalar("OLDPWD").unwrap_or_else(|| UNKNOWN.into()),
            Some("") => return ExitStatus::Success,
            Some(name) => name.to_owned(),
        };
        let unresolved_path =
            self.search_cdpath(&name).or_else(|| Some(self.resolve_path(&name).as_known()?.into()));
        let is_physical = has_flag(words, 'P') && !self.state.remote;
        let file_system = self.runtime.get_file_system();
        self.enter_directory(unresolved_path.map(|path| {
            if is_physical { file_system.canonicalize_path(&path) } else { normalize_path(&path) }
        }))
    }

    /// Returns the directory that `name` resolves to through `CDPATH`.
    fn search_cdpath(&mut self, name: &str) -> Option<PathBuf> {
        let is_searched = !matches!(name.split('/').next(), Some("" | "." | ".."));
        let search_path =
            (is_searched && !self.state.remote).then(|| self.lookup_scalar("CDPATH"))??;
        search_path.split(':').find_map(|entry| {
            let entry = if entry.is_empty() { "." } else { entry };
            let directory = self.resolve_path(entry).as_known()?.join(name);
            (self.runtime.get_file_system().get_file_type(&directory, true)
                == Some(FileType::Directory))
            .then_some(directory)
        })
    }

    fn enter_directory(&mut self, directory: Option<PathBuf>) -> ExitStatus {
        let file_system = self.runtime.get_file_system();
        let exists = directory.as_deref().filter(|_| !self.state.remote).map(|directory| {
            file_system.get_file_type(directory, true) == Some(FileType::Directory)
                || file_system.has_unknown_contents(directory)
        });
        // In a script file, an unmodeled program usually creates the directory that is entered next.
        let is_assumed = self.script_scope.is_some() && self.runtime.has_run_unmodeled_program();
        let exists = exists.filter(|exists| *exists || !is_assumed);
        if directory.is_none() {
            self.runtime.request_precise_pass();
        }
        self.state.previous_cwd = mem::replace(&mut self.state.cwd, directory);
        if exists == Some(false) {
            self.state.cwd_if_failed.get_or_insert(self.state.previous_cwd.clone());
        }
        ExitStatus::from_result(exists.filter(|exists| *exists))
    }

    pub(super) fn push_directory(&mut self, words: &[String]) -> ExitStatus {
        let current_directory = self.state.cwd.clone();
        let status = match words.get(1) {
            None => self.pop_directory(),
            Some(option) if option == "-n" => ExitStatus::Success,
            // `+1` and `-1` rotate the directory stack.
            Some(rotation)
                if rotation.starts_with(['+', '-']) && rotation.parse::<i32>().is_ok() =>
            {
                self.enter_directory(None)
            }
            Some(_) => self.change_directory(words),
        };
        self.state.directory_stack.push_mut(current_directory);
        status
    }

    pub(super) fn pop_directory(&mut self) -> ExitStatus {
        self.state.cwd_if_failed = None;
        let Some(directory) = self.state.directory_stack.peek().cloned() else {
            return ExitStatus::Failure;
        };
        self.state.directory_stack.pop_mut();
        self.state.previous_cwd = mem::replace(&mut self.state.cwd, directory);
        ExitStatus::Success
    }
}
