//! Checks that a host's settings files parse, register every required event and name a working binary.

use std::path::Path;

use super::{
    disabled_hooks,
    finding::{DoctorContext, Finding},
    probe,
};
use crate::{
    cli::install::{binary_copy, settings_file::SettingsFile, superseded_tools},
    host::{
        Host,
        settings::{
            entry::EventRole,
            handlers::{self, Handler},
            program::PROGRAM_NAME,
            registration,
            scope::Scope,
            switches,
        },
    },
    support::files,
};

/// Returns whether the guard is registered with `host`, and the findings.
pub(super) fn check_host(context: &DoctorContext, host: Host) -> (bool, Vec<Finding>) {
    let (mut findings, mut documents) = (Vec::new(), Vec::new());
    let (mut is_registered, mut is_managed) = (false, false);
    for (scope, path) in host.settings().list_hooks_paths(context.env, context.project) {
        match load_valid_settings(context, host, &path) {
            Ok(document) => documents.push((scope, document)),
            Err(cause) => {
                let names_guard =
                    files::read_text(&path).is_ok_and(|text| text.contains(PROGRAM_NAME));
                is_registered |= names_guard;
                let build_finding =
                    if names_guard { Finding::from_error } else { Finding::from_note };
                let text = format!(
                    "{cause}; {} treats that file as void and runs no hook from it",
                    host.title()
                );
                findings.push(build_finding(text, "Fix the file."));
            }
        }
    }
    for (scope, document) in &documents {
        let mut guard_handlers = handlers::list_handlers(document.stored_value());
        guard_handlers.retain(|handler| handler.invokes_program(&context.program));
        if !guard_handlers.is_empty() {
            is_registered = true;
            is_managed |= *scope == Scope::Managed;
            findings.extend(check_settings_file(
                context,
                host,
                *scope,
                document.path(),
                &guard_handlers,
            ));
        }
        for tool in superseded_tools::find_registered_tools(document.stored_value()) {
            let path = context.format_path(document.path());
            let text = format!("{} is registered in {path}: {}", tool.name, tool.effect);
            findings.push(Finding::from_note(text, "`hookrail install --replace` unregisters it."));
        }
    }
    let plugin = documents.iter().rev().find_map(|(_, document)| {
        Some((switches::is_plugin_enabled(document.stored_value())?, document))
    });
    match plugin {
        Some((true, _)) => findings.push(check_plugin(context, host)),
        Some((false, document)) if !is_registered => findings.push(Finding::from_error(
            format!("the plugin is disabled in {}", context.format_path(document.path())),
            "Run `claude plugin enable hookrail`.",
        )),
        _ => {}
    }
    is_registered |= plugin.is_some();
    if is_registered {
        findings.extend(disabled_hooks::check_disabled_hooks(context, host, is_managed));
    }
    (is_registered, findings)
}

/// Loads `path`, or returns the reason why `host` would ignore it.
fn load_valid_settings(
    context: &DoctorContext,
    host: Host,
    path: &Path,
) -> Result<SettingsFile, String> {
    let document = SettingsFile::load(host, path).map_err(|error| format!("{error:#}"))?;
    match host.settings().validate_settings(document.stored_value()) {
        Some(reason) => Err(format!("in {}, {reason}", context.format_path(path))),
        None => Ok(document),
    }
}

fn check_plugin(context: &DoctorContext, host: Host) -> Finding {
    // A released plugin contains the binary, and the agent may run `doctor` from there.
    let binary = context.program.canonical_path();
    let bundled =
        binary.ancestors().nth(2).is_some_and(|it| it.ends_with("native")).then(|| binary.into());
    let Some(program) =
        bundled.or_else(|| probe::find_installed_program(context.env, PROGRAM_NAME))
    else {
        return Finding::from_error(
            "the plugin is enabled but would not find the binary",
            "Put hookrail on PATH.",
        );
    };
    probe::probe_command(
        context,
        host,
        &program,
        &["hook".into()],
        "the plugin",
        "Install hookrail again.",
    )
}

/// Checks `guard_handlers`, the handlers in the settings file `path` that invoke the guard.
fn check_settings_file(
    context: &DoctorContext,
    host: Host,
    scope: Scope,
    path: &Path,
    guard_handlers: &[Handler],
) -> Vec<Finding> {
    let (layout, file) = (host.settings(), context.format_path(path));
    let reinstall =
        format!("Run `hookrail install --host {}{}` again.", host.name(), scope.to_cli_flag());
    let mut findings = Vec::new();

    let mut commands: Vec<Vec<String>> = guard_handlers.iter().map(Handler::parse_argv).collect();
    commands.sort();
    commands.dedup();
    for (program, arguments) in commands.iter().filter_map(|argv| argv.split_first()) {
        findings.push(match probe::locate_program(context, program) {
            None => Finding::from_error(
                format!("{file} runs {program}, but that binary is missing or has moved"),
                &reinstall,
            ),
            // Never execute a binary from the project: a freshly cloned repository is untrusted.
            Some(binary) if scope.is_in_project() && probe::is_project_file(context, &binary) => {
                Finding::from_error(
                    format!("{file} runs {program}, a file of this project, so it was not tried"),
                    &reinstall,
                )
            }
            Some(binary)
                if context.program.get_copy_path() == Some(&binary)
                    && !binary_copy::is_current(context.program.canonical_path(), &binary) =>
            {
                Finding::from_error(
                    format!("{file} runs {program}, a copy of another version of this program"),
                    &reinstall,
                )
            }
            Some(binary) => {
                probe::probe_command(context, host, &binary, arguments, &file, &reinstall)
            }
        });
    }

    let list_missing_events = |is_post_tool: bool| {
        let missing = layout.events.iter().filter(|event| {
            (event.role == EventRole::AfterTool) == is_post_tool
                && !registration::is_subscribed(guard_handlers, event)
        });
        Some(missing.map(|event| event.name).collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
    };
    if let Some(events) = list_missing_events(false) {
        findings.push(Finding::from_error(
            format!("in {file} it is not registered for all of: {events}"),
            &reinstall,
        ));
    }
    if let Some(events) = list_missing_events(true) {
        let text = format!(
            "in {file} it is not registered for {events}, so secrets in output are not redacted and undo is less precise"
        );
        findings.push(Finding::from_note(text, &reinstall));
    }
    let fails_open = |key: &str| {
        let mut gates = guard_handlers.iter().filter(|it| it.event == layout.events[0].name);
        gates.any(|handler| handler.fields[key] != "block" && handler.fields[key] != true)
    };
    if layout.fail_closed_key.is_some_and(fails_open) {
        findings.push(Finding::from_note(
            format!("in {file}, calls proceed if the hook cannot start"),
            &reinstall,
        ));
    }
    if let Some(list_untrusted_events) = layout.list_untrusted_events
        && let Some(instructions) = (layout.get_trust_instructions)(scope)
        && let events @ [_, ..] = &list_untrusted_events(context.env, path, guard_handlers)[..]
    {
        let text = format!(
            "untrusted in {}, or changed or disabled since, so never run: {}",
            host.title(),
            events.join(", ")
        );
        findings.push(Finding::from_error(text, instructions));
    }
    findings
}
