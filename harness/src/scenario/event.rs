//! The events for which hosts call hooks, and the names that each host gives them.

use std::fmt;

/// A hook event. Events that several hosts share are one value, whatever each host calls them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The session starts.
    SessionStart,
    /// The user submits a prompt.
    Prompt,
    /// A tool is about to run.
    PreToolUse,
    /// A tool has succeeded.
    PostToolUse,
    /// A tool has failed.
    PostToolUseFailure,
    /// The agent ends its turn.
    Stop,
    /// The session ends.
    SessionEnd,
    /// Any other event, by its name in Claude Code or else in the one host that has it.
    Other(&'static str),
}

/// Each shared event with its names: Claude Code's first, then the portable name and those of other hosts.
#[rustfmt::skip]
const SHARED_EVENTS: &[(Event, &[&str])] = &[
    (Event::SessionStart, &["SessionStart", "session-start", "sessionStart", "session.created", "session_start"]),
    (Event::Prompt, &["UserPromptSubmit", "prompt", "BeforeAgent", "beforeSubmitPrompt", "userPromptSubmitted", "chat.message", "input"]),
    (Event::PreToolUse, &["PreToolUse", "BeforeTool", "preToolUse", "beforeShellExecution", "beforeReadFile", "beforeMCPExecution", "tool.execute.before", "tool_call"]),
    (Event::PostToolUse, &["PostToolUse", "AfterTool", "postToolUse", "tool.execute.after", "tool_result"]),
    (Event::PostToolUseFailure, &["PostToolUseFailure", "postToolUseFailure"]),
    (Event::Stop, &["Stop", "stop", "AfterAgent", "agentStop", "session.idle", "agent_end"]),
    (Event::SessionEnd, &["SessionEnd", "session-end", "sessionEnd", "session_shutdown"]),
    (Event::Other("PermissionRequest"), &["PermissionRequest", "permissionRequest"]),
    (Event::Other("PreCompact"), &["PreCompact", "PreCompress", "preCompact"]),
    (Event::Other("SubagentStart"), &["SubagentStart", "subagentStart"]),
    (Event::Other("SubagentStop"), &["SubagentStop", "subagentStop"]),
    (Event::Other("Notification"), &["Notification", "notification"]),
];

/// Events that have only one name.
#[rustfmt::skip]
const OTHER_EVENTS: &[&str] = &[
    // Claude Code
    "ConfigChange", "CwdChanged", "Elicitation", "ElicitationResult", "FileChanged", "InstructionsLoaded",
    "Interrupt", "PermissionDenied", "PostCompact", "PostToolBatch", "PreSkillShellCommand", "Setup",
    "StopFailure", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion", "WorktreeCreate",
    "WorktreeRemove",
    // Gemini CLI
    "AfterModel", "BeforeModel", "BeforeToolSelection",
    // Cursor
    "afterAgentResponse", "afterAgentThought", "afterFileEdit", "afterMCPExecution", "afterShellExecution",
    // Copilot CLI
    "errorOccurred",
];

impl Event {
    /// Returns the event that any host calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let shared = SHARED_EVENTS.iter().find(|(_, names)| names.contains(&name));
        let other = || OTHER_EVENTS.iter().find(|other| **other == name).copied().map(Self::Other);
        shared.map(|(event, _)| *event).or_else(other)
    }

    /// Returns whether `name` is one of the four names that belong to no particular host.
    pub(crate) fn is_portable_name(name: &str) -> bool {
        matches!(name, "session-start" | "prompt" | "stop" | "session-end")
    }

    /// Returns every name that [`Self::from_name`] accepts.
    pub fn list_names() -> impl Iterator<Item = &'static str> {
        SHARED_EVENTS.iter().flat_map(|(_, names)| *names).chain(OTHER_EVENTS).copied()
    }

    /// Returns the event's name in Claude Code, or else in the one host that has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Other(name) => name,
            shared => SHARED_EVENTS
                .iter()
                .find(|(event, _)| *event == shared)
                .map_or("", |(_, names)| names[0]),
        }
    }

    /// Returns whether the event describes a tool call.
    pub fn has_tool(self) -> bool {
        self.is_after_tool()
            || matches!(
                self,
                Self::PreToolUse
                    | Self::Other(
                        "PermissionRequest" | "PermissionDenied" | "PreSkillShellCommand"
                    )
            )
    }

    /// Returns whether the event carries the result of a tool call.
    pub fn is_after_tool(self) -> bool {
        matches!(
            self,
            Self::PostToolUse
                | Self::PostToolUseFailure
                | Self::Other(
                    "PostToolBatch" | "afterFileEdit" | "afterMCPExecution" | "afterShellExecution"
                )
        )
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
