//! The protocol of hosts that send Claude Code's events, with their own tools and response formats.

use super::protocol::{self as claude, ClaudeProtocol};
use crate::{
    host::{
        fields::{Fields, PayloadError},
        protocol::Protocol,
        response::{ResponseExtension, ResponseTemplates},
        tools::PathResolver,
    },
    model::request::Event,
};

/// The differences between one host's protocol and Claude Code's.
pub(in crate::host) struct ClaudeVariant {
    /// The name of the host in the tool table.
    pub name: &'static str,
    /// The name of the shell tool.
    pub shell_tool: &'static str,
    /// Returns whether a payload comes from this host.
    pub is_sender: fn(&Fields) -> bool,
    /// Fields of a pre-tool payload for which `is_sender` returns `true`.
    pub sample_fields: &'static [(&'static str, &'static str)],
    /// The keys that lead to the tool's output in a post-tool payload.
    pub output_keys: &'static [&'static str],
    pub before_tool: &'static ResponseTemplates,
    pub after_tool: &'static ResponseTemplates,
    pub after_failure: &'static ResponseTemplates,
    /// The templates for events other than tool calls and prompts.
    pub other_events: &'static ResponseTemplates,
}

/// Post-tool templates for a host that accepts a notice for the agent, but no replacement output.
pub(in crate::host) const AFTER_TOOL_WITH_CONTEXT: ResponseTemplates =
    ResponseTemplates::with_extension(ResponseExtension::new(|response| {
        claude::build_context_response("PostToolUse", response, None).to_json()
    }));

impl ClaudeVariant {
    /// Defaults for struct update syntax. A host must set the first four fields.
    pub const DEFAULT: Self = Self {
        name: "",
        shell_tool: "",
        is_sender: |_| false,
        sample_fields: &[],
        output_keys: &["tool_response"],
        before_tool: &ResponseTemplates::BLOCKING,
        after_tool: &claude::AFTER_TOOL,
        after_failure: &claude::AFTER_FAILURE,
        other_events: &ResponseTemplates::NOTICE,
    };
}

impl Protocol for ClaudeVariant {
    fn is_sender_of(&self, payload: &Fields) -> bool {
        (self.is_sender)(payload)
    }

    fn select_templates(&self, payload: &Fields) -> &'static ResponseTemplates {
        match payload.get_string("hook_event_name").as_deref() {
            Some("PreToolUse") | None => self.before_tool,
            Some("PostToolUse") => self.after_tool,
            Some("PostToolUseFailure") => self.after_failure,
            Some("UserPromptSubmit") => &claude::AFTER_PROMPT,
            Some(_) => self.other_events,
        }
    }

    fn parse_event(
        &self,
        payload: &Fields,
        resolver: &mut PathResolver,
    ) -> Result<Event, PayloadError> {
        claude::parse_claude_event(self.name, payload, resolver)
    }

    fn find_output<'a>(&self, payload: &Fields<'a>) -> Option<&'a str> {
        let (first_key, other_keys) = self.output_keys.split_first()?;
        let Some(output) = payload.get_raw(first_key) else { return payload.get_raw("error") };
        other_keys.iter().try_fold(output, |json, key| Fields::parse(json).ok()?.get_raw(key))
    }

    fn build_shell_payload(&self, cwd: &str, command: &str) -> serde_json::Value {
        let mut payload = ClaudeProtocol.build_shell_payload(cwd, command);
        payload["tool_name"] = self.shell_tool.into();
        self.sample_fields.iter().for_each(|&(key, value)| payload[key] = value.into());
        payload
    }
}

/// Returns whether the transcript path in `payload` has a component called `directory_name`.
pub(in crate::host) fn has_transcript_in(payload: &Fields, directory_name: &str) -> bool {
    let path = payload.get_string("transcript_path");
    path.is_some_and(|path| path.split(['/', '\\']).any(|name| name == directory_name))
}

/// Returns whether the `client_type` field of `payload` is `expected`.
pub(in crate::host) fn has_client_type(payload: &Fields, expected: &str) -> bool {
    payload.get_string("client_type").is_some_and(|client_type| client_type == expected)
}
