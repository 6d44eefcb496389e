//! Notices about the configuration: errors, ignored project settings and an outdated binary.

use super::context::HookContext;
use crate::{config::Config, session::sent_notices::SentNotice, support::sanitize};

/// Returns the notices for this event. An error is reported on every call, and anything else once per session.
pub(super) fn list_config_notices(context: &HookContext) -> Vec<String> {
    let HookContext { env, config, request, .. } = *context;
    let is_new = |notice: &str| {
        SentNotice::new(env, request.session.as_ref(), &["config", notice]).claim_first_delivery()
    };
    let mut notices = Vec::new();
    for diagnostic in config.diagnostics() {
        let notice = format!("Hookrail: {diagnostic}");
        if !diagnostic.is_warning || is_new(&notice) {
            notices.push(notice);
        }
    }
    for (path, settings) in config.list_ignored_overrides() {
        let notice = format!(
            "Hookrail ignores the relaxing settings in {} ({}), because this version is not on the default branch and you did not write it. To apply them, send `hookrail allow --project-config` as a prompt.",
            sanitize::format_path(env, path),
            sanitize::format_excerpt(&settings.join("; "))
        );
        if is_new(&notice) {
            notices.push(notice);
        }
    }
    notices
}

/// Returns the reason to deny every tool call if the managed config requires a newer release.
pub fn format_version_error(config: &Config) -> Option<String> {
    Some(format!(
        "{} requires Hookrail {} or later, and this is {}. The user must upgrade Hookrail.",
        config.find_managed_source()?.display(),
        config.find_unmet_version()?,
        env!("CARGO_PKG_VERSION")
    ))
}
