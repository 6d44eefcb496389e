//! Generates the first scenario file of a new project.

use serde_json::Value;

use crate::{
    hook::Hook,
    scenario::{Event, Tool},
};

const HEADER: &str = "\
# Each case starts in a new repository, `~/app`, with `README.md` and `src/app.py` committed.
# `expect = \"any\"` only requires that the hook does not fail. Replace it with the outcome that you
# expect (pass, deny, ask, warn, approve or rewrite), and add assertions such as `message = [\"text\"]`.
";

/// Each tool that a generated case can call, with the keys of that call.
const SAMPLE_CALLS: [(&str, &str); 4] = [
    ("Bash", "command = \"git status\"\n"),
    ("Write", "tool = \"Write\"\ninput = { file_path = \"notes.md\", content = \"Hello\\n\" }\n"),
    (
        "Edit",
        "tool = \"Edit\"\ninput = { file_path = \"README.md\", old_string = \"App\", new_string = \"Shop\" }\n",
    ),
    ("Read", "tool = \"Read\"\ninput = { file_path = \"README.md\" }\n"),
];

/// Returns a scenario file with one case for each event that `hook` registers a handler for.
pub fn format_first_scenario(hook: &Hook) -> String {
    let mut events = Vec::new();
    for event in hook.handlers.iter().filter_map(|handler| handler.matcher.get_event()) {
        if !events.contains(&event) {
            events.push(event);
        }
    }
    if events.is_empty() {
        events.push(Event::PreToolUse);
    }
    let cases = events.into_iter().map(|event| {
        let is_matched = |(name, _): &&(&str, &str)| {
            let tool = Tool { name: (*name).into(), input: Default::default() };
            hook.handlers.iter().any(|handler| {
                handler.matcher.match_call(event.name(), Some(&tool), &Value::Null).is_some()
            })
        };
        let call = match event {
            Event::PostToolUseFailure => "command = \"false\"\n",
            _ if event.has_tool() => {
                SAMPLE_CALLS.iter().find(is_matched).unwrap_or(&SAMPLE_CALLS[0]).1
            }
            _ => "",
        };
        format!("\n[[case]]\nname = \"{event}\"\nevent = \"{event}\"\n{call}expect = \"any\"\n")
    });
    HEADER.to_owned() + &cases.collect::<String>()
}
