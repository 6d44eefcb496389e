//! `tamper-with-guard`: changing the guard's files, or a host's settings so that the guard no longer runs.

use std::path::Path;

use hookspec_specs::RuleId;

use super::context::{HazardSink, RuleContext};
use crate::{
    analysis::{
        queries::path_zones::PathZone,
        simulation::{file_content::read_content, operation::Operation, overlay::Node},
    },
    config::{
        GuardFileKind, classify_guard_file, contains_guard_files, is_guard_disabled_by_change,
    },
    effects::WriteMode,
    model::{
        request::{Action, Event},
        symbolic_string::has_unknown,
    },
    shell::interpreter::FileType,
    support::files,
};

/// The settings keys that can disable the guard. An edit with an unknown result is reported if its command names one.
const HOOK_SETTINGS_KEYS: [&str; 4] = ["disableAllHooks", "hooks", "hookrail", "enabledPlugins"];

/// The state of a file after an operation.
enum NewContent {
    Deleted,
    Known(String),
    Unknown,
}

impl NewContent {
    fn from_symbolic(text: Option<String>) -> Self {
        text.filter(|text| !has_unknown(text)).map_or(Self::Unknown, Self::Known)
    }
}

pub fn check_operation(context: &RuleContext, operation: &Operation, sink: &mut HazardSink) {
    match *operation {
        Operation::Remove { path, file_type } => {
            check_change(context, path, || NewContent::Deleted, sink);
            if file_type == FileType::Directory && contains_guard_files(context.queries.env, path) {
                sink.report_file(RuleId::TamperWithGuard, path);
            }
        }
        Operation::Write { path, mode: WriteMode::Disable, exists: true, .. } => {
            check_change(context, path, || NewContent::Unknown, sink);
        }
        Operation::WriteText { path, content, .. } => {
            check_change(
                context,
                path,
                || NewContent::from_symbolic(content.map(ToString::to_string)),
                sink,
            );
        }
        Operation::Transfer { source, destination, .. } => {
            let get_content =
                || NewContent::from_symbolic(read_content(context.simulation, source));
            check_change(context, destination, get_content, sink);
        }
        _ => {}
    }
}

fn check_change(
    context: &RuleContext,
    path: &Path,
    get_content: impl FnOnce() -> NewContent,
    sink: &mut HazardSink,
) {
    let Some(kind) = classify_guard_file(context.queries.env, path) else { return };
    if is_in_new_temp_directory(context, path) {
        return;
    }
    let disables_guard = |new: Option<&str>| {
        is_guard_disabled_by_change(path, files::read_text(path).ok().as_deref(), new)
    };
    let is_tampering = kind == GuardFileKind::Guard
        || match get_content() {
            NewContent::Deleted => disables_guard(None),
            NewContent::Known(text) => disables_guard(Some(&text)),
            NewContent::Unknown => may_replace_hook_settings(context),
        };
    if is_tampering {
        sink.report_file(RuleId::TamperWithGuard, path);
    }
}

/// Returns `true` if `path` is under a temporary directory that this call created, such as a test fixture.
fn is_in_new_temp_directory(context: &RuleContext, path: &Path) -> bool {
    !context.queries.config.is_in_project(path)
        && context.queries.classify_path(path) == PathZone::Temp
        && path
            .ancestors()
            .any(|ancestor| context.simulation.state.files.get_node(ancestor) == Node::Directory)
}

/// Returns `true` if the call's script refers to a whole hook setting. `.hooks.Stop` refers to only a part of one.
fn may_replace_hook_settings(context: &RuleContext) -> bool {
    let Event::Tool(call) = &context.queries.request.event else { return false };
    let Action::Shell { command, .. } = &call.action else { return false };
    HOOK_SETTINGS_KEYS.iter().flat_map(|key| command.match_indices(key)).any(|(offset, key)| {
        let rest = &command[offset + key.len()..];
        let is_whole_key =
            !rest.starts_with(['.', '/', '-']) && !rest.starts_with(char::is_alphanumeric);
        is_whole_key || (rest.starts_with(".PreToolUse") && !rest.contains("+="))
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::Fixture;

    #[rstest]
    #[case("echo x > .hookrail.toml", &[RuleId::TamperWithGuard])]
    #[case(r#"echo '{"disableAllHooks": true}' > .claude/settings.json"#, &[RuleId::TamperWithGuard])]
    #[case(r#"echo '{"model": "opus"}' > .claude/settings.json"#, &[])]
    fn only_changes_that_affect_the_guard_are_reported(
        #[case] command: &str,
        #[case] expected: &[RuleId],
    ) {
        let fixture = Fixture::new();

        assert_eq!(fixture.list_violated_rules(command), expected);
    }
}
