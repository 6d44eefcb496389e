//! Reads script files, and distinguishes a project's reviewed scripts from unreviewed ones.

use std::path::Path;

use hookspec_specs::lists::{artifacts, commands};

use super::{Simulation, file_content::read_content, provenance::is_created_by_agent};
use crate::{
    analysis::queries::{
        path_zones::PathZone,
        scripts::{CommitState, is_readable_script},
    },
    shell::interpreter::{ScriptSource, SymbolicPath},
};

/// Returns the encoded text of the script or task manifest `file`.
pub fn read_script(simulation: &Simulation, file: &SymbolicPath) -> Option<String> {
    let path = simulation.state.files.resolve_path(file.as_known()?, true);
    let origin = simulation.state.files.get_origin(&path);
    if origin.is_some_and(|origin| !is_readable_script(simulation.queries, &origin)) {
        return None;
    }
    read_content(simulation, &path).filter(|text| !text.contains('\0'))
}

/// Returns `true` if `source` is a project script: it is committed and unchanged, or it is outside
/// version control and predates this session.
pub fn is_project_script(simulation: &Simulation, source: &ScriptSource) -> bool {
    let (queries, overlay) = (simulation.queries, &simulation.state.files);
    let Some(file) = overlay.get_origin(&overlay.resolve_path(&source.path, true)) else {
        return false;
    };
    let is_preexisting = || {
        queries.classify_path(&file) != PathZone::Temp
            && !queries.is_created_in_session(&file)
            && !is_created_by_agent(simulation, &file)
    };
    let Some(repository) = queries.find_repository(&file) else { return is_preexisting() };
    match &*queries.scripts.get_commit_state(&repository, &file) {
        CommitState::Unchanged => true,
        // Another entry of the manifest changed, such as a dependency in `package.json`.
        CommitState::Modified(committed) => source.task.as_ref().is_some_and(|task| {
            task.definition.lines().all(|line| committed.contains(line.trim()))
        }),
        CommitState::Ignored => source.task.is_some() && is_preexisting(),
        CommitState::Uncommitted => false,
    }
}

/// Returns `true` if the current command comes from a project script.
pub fn is_in_project_script(simulation: &Simulation) -> bool {
    simulation
        .script_scope
        .as_ref()
        .is_some_and(|scope| is_project_script(simulation, &scope.source))
}

/// Returns `true` if the ignored `file`, which the current command destroys, is an output of the
/// project script that names it. Secrets, data and filled-in templates are not outputs.
pub fn is_project_script_output(simulation: &Simulation, root: &Path, file: &Path) -> bool {
    let is_data = || {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let mut names = file.strip_prefix(root).unwrap_or(file).iter();
        artifacts::USER_DATA_NAMES.contains(&extension)
            || names.any(|name| commands::DATA_DIRECTORY_NAMES.contains(&name.to_string_lossy()))
    };
    let copies_template = || {
        ["example", "sample", "template", ".dist"]
            .iter()
            .any(|word| simulation.command_text.contains(word))
    };
    is_in_project_script(simulation)
        && !simulation.queries.is_secret_path(file)
        && !(simulation.command_text.starts_with("cp ") && copies_template())
        && (!is_data() || is_in_test_script(simulation))
}

/// Returns `true` if the name of an active script says that it runs tests.
pub fn is_in_test_script(simulation: &Simulation) -> bool {
    let mut sources = simulation.script_scope.iter().flat_map(|scope| scope.iter_sources());
    sources.any(|source| {
        let file_stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = source.task.as_ref().map_or(&*file_stem, |task| &task.name);
        name.split(|c: char| !c.is_alphanumeric())
            .any(|word| commands::TEST_SCRIPT_WORDS.contains(word))
    })
}
