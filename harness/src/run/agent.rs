//! The state that the simulated agent keeps during one case: its sessions, ids and transcripts.

use std::{collections::HashMap, path::PathBuf};

use crate::{
    error::Result,
    host::{Context, Protocol, ToolResult, format_tool_lines, format_transcript},
    sandbox::{FileContent, SandboxSession},
    scenario::{CallStep, Event, Tool, Transcript, TranscriptEntry},
    text::generate_uuid,
};

const DEFAULT_PROMPT: &str = "Go on.";

pub(super) struct Agent<'a> {
    sandbox: &'a SandboxSession<'a>,
    project: PathBuf,
    /// The sessions by their name in the scenario. The main session has none.
    sessions: HashMap<Option<String>, Session>,
    agent_ids: HashMap<String, String>,
    call_count: u32,
}

struct Session {
    id: String,
    turn_id: String,
    prompt: String,
    transcript: String,
    /// Whether the transcript file has the content of `transcript`.
    is_saved: bool,
}

impl<'a> Agent<'a> {
    pub(super) fn new(sandbox: &'a SandboxSession<'a>, project: PathBuf) -> Self {
        Self {
            sandbox,
            project,
            sessions: HashMap::new(),
            agent_ids: HashMap::new(),
            call_count: 0,
        }
    }

    /// Creates the context of a new call by the subagent `agent_name` in the session `session_name`.
    pub(super) fn create_context(
        &mut self,
        session_name: Option<&str>,
        agent_name: Option<&str>,
        cwd: PathBuf,
    ) -> Context {
        self.call_count += 1;
        let call_id = format!("toolu_{:02}", self.call_count);
        let agent_id = agent_name.map(|name| {
            self.agent_ids
                .entry(name.into())
                .or_insert_with(|| format!("a{:016x}", fastrand::u64(..)))
                .clone()
        });
        let (home, project) = (self.sandbox.home().into(), self.project.clone());
        let Session { id, turn_id, prompt, .. } = self.get_session(session_name);
        Context {
            home,
            project,
            cwd,
            session_id: id.clone(),
            turn_id: turn_id.clone(),
            call_id,
            agent_id,
            prompt: prompt.clone(),
        }
    }

    /// Applies the prompt and transcript of `step` to its session, and returns the context of its call.
    pub(super) fn begin_step(&mut self, step: &CallStep, cwd: PathBuf) -> Context {
        let sandbox = self.sandbox;
        let session_name = step.session.as_deref();
        if step.event == Event::Prompt {
            let session = self.get_session(session_name);
            session.turn_id = generate_uuid();
            session.prompt =
                sandbox.expand_placeholders(step.prompt.as_deref().unwrap_or(DEFAULT_PROMPT));
        }
        let context = self.create_context(session_name, step.agent.as_deref(), cwd);
        if let Some(transcript) = &step.transcript {
            let session = self.get_session(session_name);
            session.transcript =
                sandbox.expand_placeholders(&format_transcript(transcript, &context));
            session.is_saved = false;
        }
        context
    }

    /// Appends the prompt of `context` to the transcript of the session of `step`.
    pub(super) fn record_prompt(&mut self, step: &CallStep, context: &Context) {
        let entry = Transcript::Entries(vec![TranscriptEntry::User(context.prompt.clone())]);
        self.append_lines(step, &format_transcript(&entry, context));
    }

    /// Appends a tool call and its result to the transcript of the session of `step`.
    pub(super) fn record_tool(
        &mut self,
        step: &CallStep,
        tool: &Tool,
        result: &ToolResult,
        context: &Context,
    ) {
        self.append_lines(step, &format_tool_lines(&context.call_id, tool, result, context));
    }

    /// Writes the transcript file of the session of `step`, unless it is up to date.
    pub(super) fn save_transcript(
        &mut self,
        step: &CallStep,
        protocol: &dyn Protocol,
        context: &Context,
    ) -> Result<()> {
        let sandbox = self.sandbox;
        let session = self.get_session(step.session.as_deref());
        if std::mem::replace(&mut session.is_saved, true) {
            return Ok(());
        }
        sandbox.write_files([(
            protocol.get_transcript_path(context),
            FileContent::from_bytes(session.transcript.as_str()),
        )])
    }

    fn append_lines(&mut self, step: &CallStep, lines: &str) {
        let session = self.get_session(step.session.as_deref());
        session.transcript += lines;
        session.is_saved = false;
    }

    fn get_session(&mut self, name: Option<&str>) -> &mut Session {
        self.sessions.entry(name.map(String::from)).or_insert_with(|| Session {
            id: name.map_or_else(|| self.sandbox.session_id().into(), |_| generate_uuid()),
            turn_id: generate_uuid(),
            prompt: DEFAULT_PROMPT.into(),
            transcript: String::new(),
            is_saved: false,
        })
    }
}
