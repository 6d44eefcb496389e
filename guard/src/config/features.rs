//! Settings that do not affect verdicts: checkpoint retention and the Stop check.

use std::time::Duration;

use super::{
    Config,
    layer::{Features, Layer},
};
use crate::model::checkpoint_settings::CheckpointSettings;

impl Config {
    /// Returns the settings for checkpoints.
    pub fn checkpoint_settings(&self) -> &CheckpointSettings {
        &self.checkpoint_settings
    }

    /// Returns `true` if uncommitted and unpushed work is reported at the end of a turn.
    pub fn is_stop_check_enabled(&self) -> bool {
        resolve_setting(&self.layers, true, |features| features.stop_check)
    }
}

/// Computes the effective checkpoint settings of `layers`.
pub(super) fn resolve_checkpoint_settings(layers: &[Layer]) -> CheckpointSettings {
    let CheckpointSettings { enabled, max_file_bytes, max_total_bytes, max_age, .. } =
        CheckpointSettings::default();
    let bytes = |mib: u64| mib.saturating_mul(1 << 20);
    let age = |days: u64| Duration::from_secs(days.saturating_mul(24 * 60 * 60));
    CheckpointSettings {
        enabled: resolve_setting(layers, enabled, |features| features.checkpoints),
        max_file_bytes: resolve_setting(layers, max_file_bytes, |features| {
            features.max_file_mib.map(bytes)
        }),
        max_total_bytes: resolve_setting(layers, max_total_bytes, |features| {
            features.max_total_mib.map(bytes)
        }),
        max_age: resolve_setting(layers, max_age, |features| features.max_age_days.map(age)),
        include: layers.iter().flat_map(|layer| layer.features.include.clone()).collect(),
        // An exclusion reduces protection, so only a layer that may relax settings can add one.
        exclude: layers
            .iter()
            .filter(|layer| layer.override_scope.is_anywhere())
            .flat_map(|layer| layer.features.exclude.clone())
            .collect(),
    }
}

fn resolve_setting<T: Ord>(
    layers: &[Layer],
    default: T,
    setting: impl Fn(&Features) -> Option<T>,
) -> T {
    layers.iter().fold(default, |current, layer| match setting(&layer.features) {
        Some(value) if value > current || layer.override_scope.is_anywhere() => value,
        _ => current,
    })
}
