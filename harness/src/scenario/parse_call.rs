//! Parses the keys of a case or step that describe a call and its assertions.

use super::{
    call::{Call, CallStep},
    definitions::Definitions,
    event::Event,
    expectation::{ExpectedOutcome, ExpectedOutput},
    raw::{RawTable, take_value},
    tool::Tool,
};
use crate::{
    error::Diagnostic,
    source_file::{SourceFile, format_unknown_name},
};

pub(super) struct CallParser<'a> {
    pub(super) source: &'a SourceFile,
    pub(super) definitions: &'a Definitions,
    /// The offset at which the table starts.
    pub(super) start: usize,
}

impl CallParser<'_> {
    /// Takes the keys of a call from `table`. Returns `None` if it describes no call.
    pub(super) fn parse_call(&self, table: &mut RawTable) -> Result<Option<CallStep>, Diagnostic> {
        let Some(mut step) = self.parse_input(table)? else { return Ok(None) };
        if !matches!(step.call, Call::Payload(_)) {
            step.fields.extend(take_value(&mut table.fields).unwrap_or_default());
            step.agent = take_value(&mut table.agent);
        }
        step.session = take_value(&mut table.session);
        step.transcript = take_value(&mut table.transcript);
        step.run = take_value(&mut table.run).unwrap_or_default();
        if step.run || step.event.is_after_tool() {
            step.response = take_value(&mut table.response);
            self.validate_execution(&step)?;
        }
        step.expect = take_value(&mut table.expect);
        step.fires = take_value(&mut table.fires);
        step.expected_output = self.parse_expected_output(table)?;
        step.safer = take_value(&mut table.safer);
        // In a reference suite, the other assertions bind only the reference hook, so they cannot replace `expect`.
        let has_assertions =
            step.fires.is_some() || step.expected_output != ExpectedOutput::default();
        if step.expect.is_none() && has_assertions && !step.run && !self.definitions.is_reference {
            step.expect = Some(ExpectedOutcome::Any);
        }
        Ok(Some(step))
    }

    pub(super) fn parse_expected_output(
        &self,
        table: &mut RawTable,
    ) -> Result<ExpectedOutput, Diagnostic> {
        let is_pointer = |key: &&String| key.is_empty() || key.starts_with('/');
        if let Some(json) = &table.json
            && let Some(key) = json.get_ref().keys().find(|key| !is_pointer(key))
        {
            let message = format!("a key of `json` is a JSON pointer, such as \"/{key}\"");
            return Err(self.source.diagnose_at(json.span().start, message));
        }
        Ok(ExpectedOutput {
            exit: take_value(&mut table.exit),
            rule: table
                .rule
                .take()
                .map(|id| self.definitions.resolve_rule(&id, self.source))
                .transpose()?,
            message: take_value(&mut table.message).unwrap_or_default(),
            absent: take_value(&mut table.absent).unwrap_or_default(),
            stdout: take_value(&mut table.stdout),
            stderr: take_value(&mut table.stderr),
            json: take_value(&mut table.json).unwrap_or_default(),
        })
    }

    /// Takes the keys that determine the payload: a tool, a raw payload or an event.
    fn parse_input(&self, table: &mut RawTable) -> Result<Option<CallStep>, Diagnostic> {
        let tool = match take_value(&mut table.command) {
            Some(command) => Some(Tool::from_command(&command)),
            None => take_value(&mut table.tool)
                .map(|name| Tool { name, input: take_value(&mut table.input).unwrap_or_default() }),
        };
        if tool.is_none()
            && let Some(bytes) = self.parse_raw_payload(table)?
        {
            return Ok(Some(CallStep::new(Call::Payload(bytes))));
        }
        let event = self.parse_event(table)?;
        let mut step =
            match (tool, event) {
                (Some(tool), None) => CallStep::new(Call::Tool(tool)),
                (Some(tool), Some(event)) if event.has_tool() => {
                    CallStep { event, ..CallStep::new(Call::Tool(tool)) }
                }
                (Some(_), Some(event)) => {
                    return Err(self
                        .diagnose_table(format!("the event {event} has no `command` or `tool`")));
                }
                (None, Some(event)) if event.has_tool() => {
                    return Err(self
                        .diagnose_table(format!("the event {event} needs a `command` or `tool`")));
                }
                (None, Some(event)) => CallStep::new(Call::Event(event)),
                (None, None) if table.prompt.is_some() => CallStep::new(Call::Event(Event::Prompt)),
                (None, None) => return Ok(None),
            };
        if step.event == Event::Prompt {
            step.prompt = take_value(&mut table.prompt);
        }
        Ok(Some(step))
    }

    fn parse_raw_payload(&self, table: &mut RawTable) -> Result<Option<Vec<u8>>, Diagnostic> {
        if let Some(text) = take_value(&mut table.payload) {
            return Ok(Some(text.into_bytes()));
        }
        let Some(hex) = table.payload_hex.take() else { return Ok(None) };
        let digits: String = hex.get_ref().split_whitespace().collect();
        let bytes = data_encoding::HEXLOWER_PERMISSIVE.decode(digits.as_bytes());
        bytes.map(Some).map_err(|cause| {
            self.source.diagnose_at(hex.span().start, format!("`payload_hex`: {cause}"))
        })
    }

    fn parse_event(&self, table: &mut RawTable) -> Result<Option<Event>, Diagnostic> {
        let Some(name) = table.event.take() else { return Ok(None) };
        Event::from_name(name.get_ref()).map(Some).ok_or_else(|| {
            let message = format_unknown_name("event", name.get_ref(), Event::list_names());
            self.source.diagnose_at(name.span().start, message)
        })
    }

    /// Checks that the harness can obtain the result of the step's tool.
    fn validate_execution(&self, step: &CallStep) -> Result<(), Diagnostic> {
        let key = if step.run { "`run`".into() } else { format!("the event {}", step.event) };
        match &step.call {
            Call::Tool(_) if step.event != Event::PreToolUse && !step.event.is_after_tool() => {
                Err(self.diagnose_table(format!("`run` does not go with the event {}", step.event)))
            }
            Call::Tool(tool) if tool.is_executable() || step.response.is_some() => Ok(()),
            _ => Err(self.diagnose_table(format!(
                "{key} needs a command, a Read, Write or Edit with all of its input, or a tool with a `response`"
            ))),
        }
    }

    fn diagnose_table(&self, message: String) -> Diagnostic {
        self.source.diagnose_at(self.start, message)
    }
}
