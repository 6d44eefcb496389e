//! Lists the settings that project files relax, so that a user can see what a cloned repository
//! disables.

use std::path::Path;

use super::{Config, features, layer::Layer};
use crate::support::sanitize;

impl Config {
    /// Returns one line for each effective project setting that gives less protection than the
    /// user's settings.
    pub fn list_project_overrides(&self) -> Vec<String> {
        let layers = self
            .layers
            .iter()
            .enumerate()
            .filter(|(_, layer)| layer.project.is_some() && layer.override_scope.is_anywhere());
        let lines = layers.flat_map(|(index, layer)| {
            list_relaxed_settings(&self.layers[..index], layer)
                .into_iter()
                .map(|setting| format!("{}: {setting}", layer.source.display()))
        });
        lines.map(|line| sanitize::escape_control_characters(&line)).collect()
    }

    /// Returns each untrusted project file with its relaxing settings that are not in effect.
    pub fn list_ignored_overrides(&self) -> Vec<(&Path, Vec<String>)> {
        let untrusted = self.layers.iter().enumerate().filter(|(_, layer)| layer.is_untrusted);
        let files = untrusted.map(|(index, layer)| {
            let before = &self.layers[..index];
            let mut settings = list_relaxed_settings(before, layer);
            if let Some((default, earlier)) =
                before.split_last().filter(|(it, _)| it.is_from_default_branch)
            {
                let effective = list_relaxed_settings(earlier, default);
                settings.retain(|setting| !effective.contains(setting));
            }
            (layer.source.as_path(), settings)
        });
        files.filter(|(_, settings)| !settings.is_empty()).collect()
    }
}

/// Describes each setting of `layer` that gives less protection than the layers `before` it.
fn list_relaxed_settings(before: &[Layer], layer: &Layer) -> Vec<String> {
    let mut settings = Vec::new();
    let profile = before.iter().rev().find_map(|layer| layer.profile).unwrap_or_default();
    settings.extend(layer.profile.filter(|&new| new < profile).map(|new| format!("profile {new}")));
    for &(rule, decision) in &layer.decisions {
        let named = before.iter().rev().find_map(|layer| layer.get_decision(rule));
        if decision < named.unwrap_or(rule.get_rule().get_decision(profile))
            && super::layer::can_project_relax(rule)
        {
            settings.push(format!("{decision} for {rule}"));
        }
    }
    let branches = layer.branches.iter().filter(|entry| entry.is_exception);
    settings.extend(branches.map(|entry| format!("protected_branches {}", entry.source_text)));
    for (key, entries) in layer.list_path_levels() {
        let exceptions = entries.iter().filter(|entry| entry.is_exception);
        settings.extend(exceptions.map(|entry| format!("{key} {}", entry.source_text)));
    }
    settings
        .extend(layer.allowed_operations.iter().map(|allowed| format!("allow: {}", allowed.name)));
    settings.extend(
        layer.allow_entries.iter().map(|entry| format!("allow {}", entry.format_conditions())),
    );
    settings.extend(layer.shadowed_file.iter().map(|file| format!("hides {}", file.display())));
    let (limits, features) = (features::resolve_checkpoint_settings(before), &layer.features);
    if limits.enabled && features.checkpoints == Some(false) {
        settings.push("checkpoints off".into());
    } else if features.max_file_mib.is_some_and(|mib| mib < limits.max_file_bytes >> 20)
        || features.max_total_mib.is_some_and(|mib| mib < limits.max_total_bytes >> 20)
        || features
            .max_age_days
            .is_some_and(|days| days < limits.max_age.as_secs() / (24 * 60 * 60))
    {
        settings.push("smaller settings for checkpoints".into());
    }
    settings
        .extend(features.exclude.iter().map(|pattern| format!("checkpoints exclude {pattern}")));
    if layer.features.stop_check == Some(false) {
        settings.push("stop_check off".into());
    }
    settings
}
