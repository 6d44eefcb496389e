//! Finds the settings and environment variables that stop a host from running the guard.

use std::path::PathBuf;

use serde_json::Value;

use super::finding::{DoctorContext, Finding};
use crate::host::{
    Host,
    settings::{
        scope::Scope,
        switches::{self, Switch},
    },
};

/// A parsed settings file.
struct LoadedSettings {
    scope: Scope,
    path: PathBuf,
    value: Value,
}

/// Returns an error for each effective setting that disables the guard. `is_managed` is true if the managed settings register it.
pub(super) fn check_disabled_hooks(
    context: &DoctorContext,
    host: Host,
    is_managed: bool,
) -> Vec<Finding> {
    let layout = host.settings();
    let mut findings = Vec::new();
    let files = load_settings_files(context, host, &mut findings);
    let is_relevant = |switch: &Switch, file: &LoadedSettings| match file.scope {
        Scope::Managed => !(switch.is_managed_only && is_managed),
        _ => !(switch.is_managed_only || switch.spares_managed_hooks && is_managed),
    };
    // In both loops, the file with the highest precedence that has the key decides.
    for switch in layout.switches {
        let mut relevant = files.iter().rev().filter(|file| is_relevant(switch, file));
        let setting = relevant.find_map(|file| Some((switch.is_set_in(&file.value)?, file)));
        if let Some((true, file)) = setting {
            let mut finding =
                report_disabled_hooks(&switch.format_key(), &context.format_path(&file.path));
            if switch.is_managed_only {
                finding.remedy = Some(format!(
                    "Have an administrator run `hookrail install --host {} --managed`.",
                    host.name()
                ));
            }
            findings.push(finding);
        }
    }
    for name in layout.disabling_variables {
        let setting =
            files.iter().rev().find_map(|file| Some((file.value["env"].get(name)?, file)));
        if let Some((value, file)) = setting
            && value.as_str().is_some_and(switches::is_variable_enabled)
        {
            findings.push(report_disabled_hooks(
                &format!("env.{name}"),
                &context.format_path(&file.path),
            ));
        }
        if context.env.var(name).is_some_and(|value| switches::is_variable_enabled(&value)) {
            findings.push(report_disabled_hooks(name, "your environment"));
        }
    }
    findings
}

/// Loads every settings file of `host`, in increasing precedence. Adds an error to `findings` for an invalid TOML file.
fn load_settings_files(
    context: &DoctorContext,
    host: Host,
    findings: &mut Vec<Finding>,
) -> Vec<LoadedSettings> {
    let layout = host.settings();
    let mut files = Vec::new();
    for (scope, hooks_path) in layout.list_hooks_paths(context.env, context.project) {
        let directory = layout.get_directory(context.env, scope, context.project);
        let other_paths =
            directory.iter().flat_map(|it| layout.other_files.iter().map(|name| it.join(name)));
        for path in other_paths.chain([hooks_path]) {
            match layout.read_settings(&path) {
                Ok(value) => files.push(LoadedSettings { scope, path, value }),
                Err(cause) if path.extension().is_some_and(|extension| extension == "toml") => {
                    let text = format!("cannot read {}: {cause}", context.format_path(&path));
                    findings.push(Finding::from_error(text, "Fix the file."));
                }
                // The registration check reports an invalid hooks file.
                Err(_) => {}
            }
        }
    }
    files
}

fn report_disabled_hooks(key: &str, location: &str) -> Finding {
    Finding::from_error(
        format!("hooks are disabled by `{key}` in {location}"),
        format!("Remove `{key}` there."),
    )
}
