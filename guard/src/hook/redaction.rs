//! Removes secret values from a tool's output before the model receives it.

use std::{cell::LazyCell, collections::BTreeSet};

use hookspec_specs::{RuleId, lists::Protection};

use super::context::HookContext;
use crate::{
    analysis::queries::secret_values::{
        SecretLabel, SecretOrigin, SecretValues, replace_with_markers,
    },
    host::Response,
    model::request::{Action, Call, Event, FileAction},
    policy,
    session::log::{self, EventKind},
    support::{credentials::MIN_VALUE_BYTES, sanitize},
};

/// Maximum number of secrets that a notice names.
const MAX_LABELS_SHOWN: usize = 5;

/// Adds to `response` the strongest protection that the host supports for the secrets in the tool's output: replacing the
/// output, ending the turn, or warning the user.
pub(super) fn redact_output(context: &HookContext, response: &mut Response) {
    let HookContext { env, config, payload, request, .. } = *context;
    let Some(output) = payload.get_output() else { return };
    let secret_values = LazyCell::new(|| SecretValues::load(env, config, &request.cwd));
    let is_protected = |label: &SecretLabel| {
        let is_from_file = matches!(label.origin, SecretOrigin::File(_));
        policy::is_rule_active(
            config,
            if is_from_file { RuleId::ReadSecret } else { RuleId::PrintCredential },
        )
    };
    let mut labels = BTreeSet::new();
    let redacted = output.map_strings(|text| {
        if text.len() < MIN_VALUE_BYTES {
            return None;
        }
        let mut matches = secret_values.find_secrets(text, Protection::Redact);
        matches.retain(|found| is_protected(&found.label));
        labels.extend(matches.iter().map(|found| found.label.clone()));
        (!matches.is_empty()).then(|| replace_with_markers(text, &matches))
    });
    let Some(redacted) = redacted else { return };
    let secrets = format_labels(&labels);
    // The output of an edit tool is mostly for the host's own use, so a notice would be noise.
    let is_edit = matches!(&request.event, Event::ToolResult(Some(call)) if is_edit_call(call));
    let record_redaction = || {
        log::record_event(
            env,
            &request.cwd,
            request.session.as_ref(),
            EventKind::Redaction,
            &secrets,
        );
    };
    if payload.can_replace_output() {
        response.replace_output(redacted);
        if !is_edit {
            record_redaction();
            response.add_shared_notice(&format!(
                "Hookrail replaced secrets in this output with markers: {secrets}. The files are unchanged. \
                 Refer to a secret by its variable, and never write a marker into a file."
            ));
        }
    } else if payload.can_end_turn() {
        record_redaction();
        response.end_turn(&format!(
            "Hookrail ended the turn before the model received a tool's output, which contains secrets: {secrets}. \
             The output is still in the transcript. Rewind to before this call or start a new session; \
             if you continue here instead, rotate these secrets."
        ));
    } else if !is_edit {
        response.add_notice(&format!(
            "Hookrail cannot redact this tool output, which contains secrets: {secrets}. \
             Unless the turn ends now, the model receives them; rotate them in that case."
        ));
    }
}

fn is_edit_call(call: &Call) -> bool {
    let is_edit =
        |action: &FileAction| matches!(action, FileAction::Write { .. } | FileAction::Edit { .. });
    matches!(&call.action, Action::Files(actions) if actions.iter().all(is_edit))
}

fn format_labels(labels: &BTreeSet<SecretLabel>) -> String {
    let shown = labels.iter().take(MAX_LABELS_SHOWN);
    let mut names: Vec<String> =
        shown.map(|label| sanitize::escape_control_characters(&label.to_string())).collect();
    if labels.len() > MAX_LABELS_SHOWN {
        names.push(format!("and {} more", labels.len() - MAX_LABELS_SHOWN));
    }
    names.join(", ")
}
