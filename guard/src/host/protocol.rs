//! The interface that each host's directory implements.

use super::{
    fields::{Fields, PayloadError},
    response::ResponseTemplates,
    settings::layout::SettingsLayout,
    tools::PathResolver,
};
use crate::model::request::{CallId, CallMetadata, Event, SubagentId};

/// The complete description of one host.
pub(super) struct HostDefinition {
    /// Name used by `--host` and in the log.
    pub name: &'static str,
    /// Product name.
    pub title: &'static str,
    pub protocol: &'static dyn Protocol,
    pub settings: &'static SettingsLayout,
}

/// The payload and response formats of one host.
pub(super) trait Protocol: Sync {
    /// Returns `true` if `payload` has this host's distinguishing fields.
    fn is_sender_of(&self, payload: &Fields) -> bool;

    /// Returns the response formats that the host accepts for the event in `payload`.
    fn select_templates(&self, payload: &Fields) -> &'static ResponseTemplates;

    /// Parses the event. Changes the directory of `resolver` if the call has its own working directory.
    fn parse_event(
        &self,
        payload: &Fields,
        resolver: &mut PathResolver,
    ) -> Result<Event, PayloadError>;

    /// Parses the identifiers and flags of a tool call. The default reads Claude Code's field names.
    fn parse_metadata(&self, payload: &Fields) -> CallMetadata {
        parse_common_metadata(payload)
    }

    /// Returns `true` if the host's own registration also receives the same call through another event.
    fn is_redundant_event(&self, _payload: &Fields) -> bool {
        false
    }

    /// Returns the raw JSON of the tool output that the model will receive, if `payload` follows a call.
    fn find_output<'a>(&self, payload: &Fields<'a>) -> Option<&'a str>;

    /// Returns the payload that the host would send before it runs `command` in `cwd`.
    fn build_shell_payload(&self, cwd: &str, command: &str) -> serde_json::Value;
}

/// Parses call metadata from the field names that Claude Code introduced and most hosts share.
pub(super) fn parse_common_metadata(payload: &Fields) -> CallMetadata {
    let input = payload.require_object("tool_input").unwrap_or_default();
    CallMetadata {
        id: payload.find_string(&["tool_use_id", "tool_call_id"]).map(CallId),
        subagent: payload.find_string(&["agent_id"]).map(SubagentId),
        is_background: input.is_true("run_in_background")
            || input.is_true("is_background")
            || input.is_true("isBackground"),
        has_failed: payload.contains_key("error") || payload.contains_key("error_message"),
    }
}
