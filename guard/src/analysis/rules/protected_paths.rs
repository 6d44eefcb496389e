//! `write-read-only-path` and `delete-protected-file`: changes that the level of a path forbids, regardless of its content.

use std::path::{Path, PathBuf};

use hookspec_specs::RuleId;

use super::context::{HazardSink, RuleContext};
use crate::{
    analysis::{
        queries::{
            path_zones::{PathZone, get_path_in_git_directory},
            repositories::list_tracked_files,
        },
        simulation::{operation::Operation, provenance::is_preexisting},
    },
    config::ReadOnly,
    effects::WriteMode,
    shell::interpreter::FileType,
};

/// Lower-case name prefixes of files that document their directory and may be deleted with it.
const DOCUMENTATION_PREFIXES: [&str; 7] =
    ["readme", "changelog", "licen", "copying", "notice", "contributing", ".git"];

pub fn check_operation(context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    match *operation {
        Operation::Write { path, unresolved_path, mode, .. } => {
            check_write(context, path, unresolved_path, mode, sink)
        }
        Operation::Remove { path, file_type } => check_removal(context, path, file_type, sink),
        Operation::RemoveDirectoryContents(directory) => {
            check_directory_contents(context, directory, sink)
        }
        _ => {}
    }
}

fn check_write(
    context: &RuleContext,
    path: &Path,
    unresolved_path: &Path,
    mode: WriteMode,
    sink: &mut HazardSink,
) {
    let changes_content = !matches!(mode, WriteMode::Attributes | WriteMode::Disable);
    let get_read_only = |path| context.queries.config.get_path_levels(path).read_only;
    let is_forbidden = match get_read_only(path).or_else(|| get_read_only(unresolved_path)) {
        None => false,
        Some(ReadOnly::LockFile) => changes_content && is_preexisting(context.simulation, path),
        Some(ReadOnly::StartUp) => changes_content,
        Some(_) => {
            !matches!(context.queries.classify_path(path), PathZone::Temp | PathZone::Scratch)
        }
    };
    if is_forbidden {
        sink.report_file(RuleId::WriteReadOnlyPath, path);
    }
}

fn check_removal(context: &RuleContext, path: &Path, file_type: FileType, sink: &mut HazardSink) {
    let levels = context.queries.config.get_path_levels(path);
    let is_secret_file = levels.zero_access && file_type == FileType::File;
    let rule = if levels.read_only.is_some() {
        RuleId::WriteReadOnlyPath
    } else if levels.no_delete && !is_secret_file && get_path_in_git_directory(path).is_none() {
        RuleId::DeleteProtectedFile
    } else {
        return;
    };
    if is_preexisting(context.simulation, path) {
        sink.report_file(rule, path);
    }
}

fn check_directory_contents(context: &RuleContext, directory: &Path, sink: &mut HazardSink) {
    let Some(repository) = context.queries.find_repository(directory) else { return };
    let root = repository.root();
    let Some(scope) = directory.strip_prefix(root).ok().filter(|scope| !scope.is_empty()) else {
        return;
    };
    let is_protected = |file: &PathBuf| {
        let levels = context.queries.config.get_path_levels(file);
        (levels.no_delete && !is_documentation(file))
            || levels.read_only == Some(ReadOnly::Configured)
    };
    let protected_files = list_tracked_files(&repository, scope)
        .map(|files| Vec::from_iter(files.iter().map(|file| root.join(file)).filter(is_protected)));
    if protected_files.as_ref().is_ok_and(Vec::is_empty)
        || !is_preexisting(context.simulation, directory)
    {
        return;
    }
    match protected_files {
        Ok(files) => sink.report_files(RuleId::DeleteProtectedFile, &files),
        Err(error) => sink.report_query(RuleId::DeleteProtectedFile, Err(error), Some(root), None),
    }
}

fn is_documentation(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    DOCUMENTATION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::Fixture;

    #[rstest]
    #[case("echo x >> ~/.bashrc", &[RuleId::WriteReadOnlyPath])]
    #[case("rm package-lock.json", &[RuleId::WriteReadOnlyPath])]
    #[case("rm package-lock.json && npm install", &[])]
    #[case("make || rm package-lock.json; npm install", &[])]
    #[case("rm README.md", &[RuleId::DeleteProtectedFile])]
    #[case("rm -r deploy", &[RuleId::DeleteProtectedFile])]
    #[case("rm -r docs", &[])]
    fn path_levels_are_enforced(#[case] command: &str, #[case] expected: &[RuleId]) {
        let fixture = Fixture::new();
        for file in ["package-lock.json", "deploy/Dockerfile", "docs/README.md"] {
            fixture.write_file(file, file);
        }
        fixture.run_git(&["add", "-A"]);
        fixture.run_git(&["commit", "-qm", "second"]);
        assert_eq!(fixture.list_violated_rules(command), expected);
    }
}
