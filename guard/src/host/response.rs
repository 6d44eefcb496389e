//! The hook's response, and its serialization in the format that a host accepts for an event.
//!
//! Decisions use static templates around a message, so that a signal handler can write them without allocating.

use hookspec_specs::Decision;

use super::output::ToolOutput;

/// A host-independent response to one hook event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    /// The decision. On events that cannot block, anything but a pass displays `message`.
    pub decision: Decision,
    /// The reason for a denial or an ask, or the notices for the user.
    pub message: String,
    pub(super) agent_notice: Option<String>,
    pub(super) replacement: Option<ToolOutput<'static>>,
    pub(super) stop_reason: Option<String>,
}

impl Response {
    /// A pass without a message.
    pub const PASS: Self = Self::new(Decision::Pass, String::new());

    /// Creates a response with `decision` and its `message`.
    pub const fn new(decision: Decision, message: String) -> Self {
        Self { decision, message, agent_notice: None, replacement: None, stop_reason: None }
    }

    /// Appends `notice` for the user. A pass becomes a warning.
    pub fn add_notice(&mut self, notice: &str) {
        self.decision = self.decision.max(Decision::Warn);
        append_line(&mut self.message, notice);
    }

    /// Appends `notice` for the user and, after a prompt or a tool call, also for the agent.
    pub fn add_shared_notice(&mut self, notice: &str) {
        self.add_notice(notice);
        append_line(self.agent_notice.get_or_insert_default(), notice);
    }

    /// Makes the model receive `output` instead of the tool's output, on events where the host supports it.
    pub fn replace_output(&mut self, output: ToolOutput<'static>) {
        self.replacement = Some(output);
    }

    /// Ends the turn before the model receives the tool's output, on events where the host supports it.
    pub fn end_turn(&mut self, reason: &str) {
        append_line(self.stop_reason.get_or_insert_default(), reason);
    }

    /// Returns the message for the user, or `None` if it is empty.
    pub(super) fn get_user_message(&self) -> Option<&str> {
        Some(self.message.as_str()).filter(|message| !message.is_empty())
    }

    /// Returns the replacement output followed by the agent's notice, for hosts that have one field for both.
    pub(super) fn format_replacement_text(&self) -> Option<String> {
        let mut text = self.replacement.as_ref()?.to_text().into_owned();
        self.agent_notice.iter().for_each(|notice| append_line(&mut text, notice));
        Some(text)
    }
}

fn append_line(text: &mut String, line: &str) {
    if !text.is_empty() {
        text.push('\n');
    }
    *text += line;
}

/// The serialization of one decision.
#[derive(Debug, PartialEq, Eq)]
pub enum ResponseTemplate {
    /// Exit code 2, with the message on stderr and nothing on stdout.
    Block,
    /// Exit code 0, with these JSON fragments on stdout and the escaped message between adjacent fragments.
    Json(&'static [&'static str]),
}

/// The serializations of every decision for one host and event.
#[derive(Debug)]
pub struct ResponseTemplates {
    /// Never an `allow` decision, which would skip the user's own permission prompt.
    pub(super) pass: ResponseTemplate,
    pub(super) warn: ResponseTemplate,
    /// `None` if the host ignores an ask or hangs on it.
    pub(super) ask: Option<ResponseTemplate>,
    pub(super) deny: ResponseTemplate,
    pub(super) extension: Option<ResponseExtension>,
}

/// The serialization of a response that has an agent notice, a replacement output or a stop reason.
#[derive(Debug)]
pub(super) struct ResponseExtension {
    pub render_json: fn(&Response) -> String,
    pub can_replace_output: bool,
    pub can_end_turn: bool,
}

impl ResponseExtension {
    /// Creates an extension that supports agent notices only.
    pub const fn new(render_json: fn(&Response) -> String) -> Self {
        Self { render_json, can_replace_output: false, can_end_turn: false }
    }
}

pub(super) const SILENT: ResponseTemplate = ResponseTemplate::Json(&[]);
const SYSTEM_MESSAGE: ResponseTemplate =
    ResponseTemplate::Json(&[r#"{"systemMessage":""#, "\"}\n"]);

impl ResponseTemplates {
    /// Templates for a pre-tool event on a host that cannot ask. Every observed host obeys them.
    pub(super) const BLOCKING: Self =
        Self { ask: None, deny: ResponseTemplate::Block, ..Self::NOTICE };

    /// Templates for events that never block: blocking a prompt locks the user out, and blocking a stop loops.
    pub(super) const NOTICE: Self = Self {
        pass: SILENT,
        warn: SYSTEM_MESSAGE,
        ask: Some(SYSTEM_MESSAGE),
        deny: SYSTEM_MESSAGE,
        extension: None,
    };

    /// Returns [`Self::NOTICE`] with `extension`.
    pub(super) const fn with_extension(extension: ResponseExtension) -> Self {
        Self { extension: Some(extension), ..Self::NOTICE }
    }

    /// Returns `true` if an ask reaches the user. Otherwise it is serialized as a denial.
    pub fn can_ask(&self) -> bool {
        self.ask.is_some()
    }

    /// Returns the template for `decision`.
    pub fn select_template(&self, decision: Decision) -> &ResponseTemplate {
        match decision {
            Decision::Pass => &self.pass,
            Decision::Warn => &self.warn,
            Decision::Ask => self.ask.as_ref().unwrap_or(&self.deny),
            Decision::Deny => &self.deny,
        }
    }

    /// Serializes `response`. The template for its decision determines the exit code and the output stream.
    pub fn render_response(&self, response: &Response) -> String {
        let Response { agent_notice, replacement, stop_reason, .. } = response;
        let is_extended = agent_notice.is_some() || replacement.is_some() || stop_reason.is_some();
        match &self.extension {
            Some(extension) if is_extended => (extension.render_json)(response) + "\n",
            _ => self.select_template(response.decision).render_output(&response.message),
        }
    }
}

impl ResponseTemplate {
    /// Returns the exit code of the hook process.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Block => 2,
            Self::Json(_) => 0,
        }
    }

    /// Passes the output to `write` in pieces, without allocating. For JSON, `message` must already be escaped.
    pub fn write_pieces(&self, message: &[&str], mut write: impl FnMut(&str)) {
        let fragments = match self {
            Self::Block => &["", "\n"],
            Self::Json(fragments) => *fragments,
        };
        for (index, fragment) in fragments.iter().enumerate() {
            if index > 0 {
                message.iter().for_each(|piece| write(piece));
            }
            write(fragment);
        }
    }

    /// Returns the complete output for `message`, which is escaped as needed.
    pub fn render_output(&self, message: &str) -> String {
        let mut output = String::new();
        if *self == Self::Block || message.is_empty() {
            self.write_pieces(&[message], |piece| output += piece);
        } else {
            let quoted = serde_json::Value::from(message).to_string();
            self.write_pieces(&[&quoted[1..quoted.len() - 1]], |piece| output += piece);
        }
        output
    }
}

/// A JSON object under construction that omits absent members.
#[derive(Default)]
pub(super) struct JsonObject(Vec<String>);

impl JsonObject {
    /// Adds the string member `key` if `value` is present.
    pub fn with_string(self, key: &str, value: Option<&str>) -> Self {
        self.with_json(
            key,
            value.map(|value| serde_json::Value::from(value).to_string()).as_deref(),
        )
    }

    /// Adds the member `key` with the already serialized value `json`, if it is present.
    pub fn with_json(mut self, key: &str, json: Option<&str>) -> Self {
        self.0.extend(json.map(|json| format!("\"{key}\":{json}")));
        self
    }

    pub fn to_json(&self) -> String {
        format!("{{{}}}", self.0.join(","))
    }
}
