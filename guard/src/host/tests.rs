use std::path::Path;

use hookspec_specs::Decision;
use proptest::{prelude::*, test_runner::RngSeed};
use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::{model::request::*, support::environment::Environment};

fn parse_request(json: &str) -> Result<Request, PayloadError> {
    Payload::parse(json).parse_request(&Environment::of([("HOME", "/home/u")]))
}

fn parse_action(payload: &Value) -> Action {
    match parse_request(&payload.to_string()).unwrap().event {
        Event::Tool(call) => call.action,
        other => panic!("not a call: {other:?}"),
    }
}

#[test]
fn each_host_detects_and_parses_its_payload() {
    for host in Host::ALL {
        let json = host.build_shell_payload(Path::new("/p"), "ls");
        assert_eq!(Payload::parse(&json).host(), host);
        let read = parse_action(&serde_json::from_str(&json).unwrap());
        assert!(matches!(read, Action::Shell { command, .. } if command == "ls"));
    }
}

#[test]
fn json_responses_are_valid_and_never_allow() {
    for host in Host::ALL {
        let reply =
            Payload::parse(&host.build_shell_payload(Path::new("/p"), "ls")).select_templates();
        for decision in [Decision::Warn, Decision::Ask, Decision::Deny] {
            let form = reply.select_template(decision);
            let output = form.render_output("a \"b\"\n\\");
            if *form != ResponseTemplate::Block {
                serde_json::from_str::<Value>(&output).unwrap();
                assert!(
                    output.contains(r#""a \"b\"\n\\""#) && !output.contains("allow"),
                    "{output}"
                );
            }
        }
        assert!(matches!(
            reply.select_template(Decision::Pass).render_output("").as_str(),
            "" | "{}\n"
        ));
    }
}

#[rstest]
#[case("a.txt", "/p/app/a.txt")]
#[case("../x/./y", "/p/x/y")]
#[case("~/.ssh/id_rsa", "/home/u/.ssh/id_rsa")]
#[case("~x", "/p/app/~x")]
fn raw_paths_resolve_to_absolute_paths(#[case] raw: &str, #[case] expected: &str) {
    let payload = json!({"cwd": "/p/app", "hook_event_name": "BeforeTool", "tool_name": "read_file", "tool_input": {"file_path": raw}});
    assert_eq!(parse_action(&payload), Action::Files(vec![FileAction::Read(expected.into())]));
}

#[rstest]
#[case(json!({"sessionId": "s", "source": "new", "initialPrompt": "go"}), Event::SessionStart)]
#[case(json!({"sessionId": "s", "prompt": "go"}), Event::Prompt)]
#[case(json!({"sessionId": "s", "stopReason": "end_turn"}), Event::Stop)]
#[case(json!({"sessionId": "s", "reason": "complete"}), Event::SessionEnd)]
#[case(json!({"toolName": "bash", "toolArgs": {}, "toolResult": {}}), Event::ToolResult(None))]
#[case(json!({"timestamp": "t", "hook_event_name": "SessionStart"}), Event::SessionStart)]
#[case(json!({"timestamp": "t", "hook_event_name": "AfterAgent"}), Event::Stop)]
#[case(json!({"conversation_id": "c", "hook_event_name": "beforeSubmitPrompt"}), Event::Prompt)]
#[case(json!({"hook_event_name": "SubagentStop"}), Event::Other)]
fn payload_shape_determines_event(#[case] payload: Value, #[case] expected: Event) {
    assert_eq!(parse_request(&payload.to_string()).unwrap().event, expected);
}

#[rstest]
#[case::claude(
    json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "a KEY", "n": [1, "KEY"]}}),
    "/hookSpecificOutput/updatedToolOutput", json!({"stdout": "a ***", "n": [1, "***"]}), "/hookSpecificOutput/additionalContext"
)]
#[case::codex(
    json!({"hook_event_name": "PostToolUse", "turn_id": "1", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "a KEY"}),
    "/reason", json!("a ***\nnotice"), "/reason"
)]
#[case::gemini(
    json!({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_input": {"command": "ls"}, "tool_response": {"llmContent": "a KEY"}}),
    "/reason", json!("a ***\nnotice"), "/reason"
)]
#[case::copilot(
    json!({"toolName": "bash", "toolArgs": {"command": "ls"}, "toolResult": {"textResultForLlm": "a KEY"}}),
    "/modifiedResult/textResultForLlm", json!("a ***"), "/additionalContext"
)]
fn post_tool_response_replaces_output_and_notifies_agent(
    #[case] payload: Value,
    #[case] output_pointer: &str,
    #[case] expected: Value,
    #[case] notice_pointer: &str,
) {
    let json = payload.to_string();
    assert!(matches!(parse_request(&json).unwrap().event, Event::ToolResult(Some(_))));
    let payload = Payload::parse(&json);
    assert!(payload.can_replace_output());
    let output = payload.get_output().unwrap();
    assert_eq!(output.map_strings(|_| None), None);
    let mut response = Response::PASS;
    response.replace_output(
        output
            .map_strings(|text| text.contains("KEY").then(|| text.replace("KEY", "***")))
            .unwrap(),
    );
    response.add_shared_notice("notice");
    let rendered: Value =
        serde_json::from_str(&payload.select_templates().render_response(&response)).unwrap();
    assert_eq!(rendered.pointer(output_pointer), Some(&expected));
    assert_eq!(rendered["systemMessage"], "notice");
    assert!(rendered.pointer(notice_pointer).unwrap().as_str().unwrap().ends_with("notice"));
}

#[test]
fn claude_batch_response_ends_turn() {
    let payload = Payload::parse(r#"{"hook_event_name":"PostToolBatch","tool_calls":[]}"#);
    assert!(payload.can_end_turn() && !payload.can_replace_output());
    let mut response = Response::PASS;
    response.end_turn("leak");
    assert_eq!(
        payload.select_templates().render_response(&response),
        "{\"decision\":\"block\",\"reason\":\"leak\"}\n"
    );
}

#[test]
fn map_strings_decodes_escapes_and_lone_surrogates() {
    let payload = Payload::parse(r#"{"tool_response":["\u004b\"\\","\ud83d","K"]}"#);
    let output = payload.get_output().unwrap();
    let replaced = output.map_strings(|text| text.strip_prefix('K').map(String::from)).unwrap();
    assert_eq!(replaced.as_json(), r#"["\"\\","\ud83d",""]"#);
}

#[test]
fn metadata_identifies_call_subagent_and_failure() {
    let json = json!({"hook_event_name": "PostToolUseFailure", "tool_use_id": "t", "agent_id": "a", "error": "Exit code 1", "tool_input": {"run_in_background": true}});
    let expected = CallMetadata {
        id: Some(CallId("t".into())),
        subagent: Some(SubagentId("a".into())),
        is_background: true,
        has_failed: true,
    };
    assert_eq!(Payload::parse(&json.to_string()).parse_metadata(), expected);
}

#[test]
fn unused_field_has_no_depth_limit() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let json = format!(r#"{{"tool_name":"Bash","tool_input":{{"x":{deep},"command":"ls"}}}}"#);
    assert!(matches!(parse_request(&json).unwrap().event, Event::Tool(_)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn command_round_trips_and_truncated_payload_is_rejected(command in any::<String>(), cut in any::<prop::sample::Index>()) {
        let json = Host::Claude.build_shell_payload(Path::new("/p"), &command);
        let read = parse_action(&serde_json::from_str(&json).unwrap());
        let unchanged = matches!(read, Action::Shell { command: read, .. } if read == command);
        prop_assert!(unchanged);
        prop_assert!(parse_request(&json[..json.floor_char_boundary(cut.index(json.len()))]).is_err());
    }
}
