//! Decides which calls reach a handler, by Claude Code's rules for events, matchers and `if`.

use fancy_regex::Regex;
use serde_json::Value;

use crate::scenario::{Event, Tool};

/// The payload fields to which a matcher applies in an event without a tool.
const SUBJECT_FIELDS: [&str; 5] =
    ["source", "trigger", "notification_type", "agent_type", "reason"];

/// The default matches every call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matcher {
    event_name: Option<String>,
    names: NamePattern,
    condition: Option<Condition>,
}

#[derive(Clone, Debug, Default)]
enum NamePattern {
    #[default]
    All,
    List(Vec<String>),
    /// An invalid regular expression matches nothing.
    Regex(Option<Regex>),
}

/// A permission rule such as `Bash(git *)`.
#[derive(Clone, Debug)]
struct Condition {
    tool_name: String,
    argument: Option<Regex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatchResult {
    Unchanged,
    /// A `Bash` matcher receives a Monitor call with the tool name `Bash`.
    RenamedToBash,
}

impl Matcher {
    pub(super) fn new(event_name: &str, matcher: &str, condition: Option<&str>) -> Self {
        let is_list = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
        let names = match matcher {
            "" | "*" => NamePattern::All,
            _ if is_list => NamePattern::List(
                matcher.split(['|', ',']).map(|name| name.trim().into()).collect(),
            ),
            _ => NamePattern::Regex(Regex::new(matcher).ok()),
        };
        Self {
            event_name: Some(event_name.into()),
            names,
            condition: condition.map(Condition::new),
        }
    }

    /// Returns the one event that the handler is registered for, if it is a known one.
    pub(crate) fn get_event(&self) -> Option<Event> {
        Event::from_name(self.event_name.as_ref()?)
    }

    /// Returns how the handler receives the event that the host calls `event_name`, or `None` if it does not.
    /// Events and tools match by the host's name or by Claude Code's, which `tool` has.
    pub(crate) fn match_call(
        &self,
        event_name: &str,
        tool: Option<&Tool>,
        payload: &Value,
    ) -> Option<MatchResult> {
        let event_names = [Some(event_name), Event::from_name(event_name).map(Event::name)];
        if self.event_name.is_some() && !event_names.contains(&self.event_name.as_deref()) {
            return None;
        }
        if self.condition.as_ref().is_some_and(|condition| {
            !tool.is_some_and(|tool| condition.matches_tool(tool, payload))
        }) {
            return None;
        }
        let Some(tool) = tool else {
            let subject = SUBJECT_FIELDS.iter().find_map(|key| payload[key].as_str());
            return subject
                .is_none_or(|subject| self.names.contains(subject))
                .then_some(MatchResult::Unchanged);
        };
        let host_name =
            payload["tool_name"].as_str().or(payload["toolName"].as_str()).unwrap_or(&tool.name);
        let aliases: &[&str] = match host_name {
            "Agent" => &["Task"],
            "apply_patch" => &["Edit", "Write"],
            _ => &[],
        };
        if [host_name, &tool.name].iter().chain(aliases).any(|name| self.names.contains(name)) {
            Some(MatchResult::Unchanged)
        } else {
            (host_name == "Monitor" && self.names.contains("Bash"))
                .then_some(MatchResult::RenamedToBash)
        }
    }
}

impl NamePattern {
    fn contains(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::List(names) => names.iter().any(|listed| listed == name),
            Self::Regex(pattern) => is_match(pattern.as_ref(), name),
        }
    }
}

impl Condition {
    fn new(rule: &str) -> Self {
        let (tool_name, argument) =
            rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, "*"));
        // `git *` and `git:*` also match a bare `git`.
        let prefix = argument.strip_suffix(" *").or(argument.strip_suffix(":*"));
        let pattern = prefix.unwrap_or(argument).trim_start_matches("./").replace("**/", "*");
        let literals: Vec<_> = pattern.split('*').map(fancy_regex::escape).collect();
        let suffix = if prefix.is_some() { "( .*)?" } else { "" };
        Self {
            tool_name: tool_name.into(),
            argument: Regex::new(&format!("(?s)^{}{suffix}$", literals.join(".*"))).ok(),
        }
    }

    /// Returns whether the rule matches a subcommand of `tool`, or its path relative to the payload's `cwd`.
    fn matches_tool(&self, tool: &Tool, payload: &Value) -> bool {
        let path = tool.get_string("file_path").unwrap_or_default();
        let relative_path =
            payload["cwd"].as_str().and_then(|cwd| path.strip_prefix(cwd)?.strip_prefix('/'));
        let subject = tool.get_string("command").or(relative_path).unwrap_or(path);
        let mut subcommands = subject.split(['&', '|', ';', '\n']).map(str::trim);
        tool.name == self.tool_name
            && subcommands.any(|subcommand| is_match(self.argument.as_ref(), subcommand))
    }
}

fn is_match(pattern: Option<&Regex>, text: &str) -> bool {
    pattern.is_some_and(|pattern| pattern.is_match(text).unwrap_or(false))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::{MatchResult::*, *};

    #[rstest]
    #[case("*", "Read", Some(Unchanged))]
    #[case("Edit, Write", "Write", Some(Unchanged))]
    #[case("bash", "Bash", None)]
    #[case("Edit", "NotebookEdit", None)]
    #[case("Edit.*", "NotebookEdit", Some(Unchanged))]
    #[case("Bash(git *)", "Bash", None)]
    #[case("(", "Bash", None)]
    #[case("Task", "Agent", Some(Unchanged))]
    #[case("Bash", "Monitor", Some(RenamedToBash))]
    #[case("Bash|Monitor", "Monitor", Some(Unchanged))]
    #[case("Bash", "PowerShell", None)]
    fn matcher_selects_tools(
        #[case] matcher: &str,
        #[case] name: &str,
        #[case] expected: Option<MatchResult>,
    ) {
        let matcher = Matcher::new("PreToolUse", matcher, None);
        let tool = Tool { name: name.into(), input: Default::default() };
        assert_eq!(matcher.match_call("PreToolUse", Some(&tool), &Value::Null), expected);
        assert_eq!(matcher.match_call("BeforeTool", Some(&tool), &Value::Null), expected);
        assert_eq!(matcher.match_call("Stop", None, &Value::Null), None);
    }

    #[rstest]
    #[case("SessionStart", "startup|resume", json!({ "source": "compact" }), false)]
    #[case("SessionStart", "compact", json!({ "source": "compact" }), true)]
    #[case("PreCompact", "auto", json!({ "trigger": "manual" }), false)]
    #[case("Stop", "Bash", json!({}), true)]
    fn matcher_selects_event_subject(
        #[case] event: &str,
        #[case] matcher: &str,
        #[case] payload: Value,
        #[case] fires: bool,
    ) {
        assert_eq!(
            Matcher::new(event, matcher, None).match_call(event, None, &payload).is_some(),
            fires
        );
    }

    #[rstest]
    #[case("true && git status", true)]
    #[case("/usr/bin/git status", false)]
    #[case(r#"sh -c "git status""#, false)]
    fn condition_matches_subcommands(#[case] command: &str, #[case] fires: bool) {
        let matcher = Matcher::new("PreToolUse", "Bash", Some("Bash(git *)"));
        let result =
            matcher.match_call("PreToolUse", Some(&Tool::from_command(command)), &Value::Null);
        assert_eq!(result.is_some(), fires);
    }
}
