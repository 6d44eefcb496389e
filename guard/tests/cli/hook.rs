use rstest::rstest;
use serde_json::{Value, json};

use crate::home::{CLAUDE, CommandOutput, Home, PROGRAM, RESET};

const ASK_COMMAND: &str = "kubectl delete deployment web";

fn build_cursor_shell_payload(command: &str) -> Value {
    json!({"hook_event_name": "beforeShellExecution", "cursor_version": "2", "command": command, "cwd": ""})
}

fn build_cursor_tool_payload(name: &str, input: Value) -> Value {
    json!({"hook_event_name": "preToolUse", "cursor_version": "2", "tool_name": name, "tool_input": input})
}

fn build_copilot_payload(name: &str, input: Value) -> Value {
    json!({"sessionId": "s", "timestamp": 1, "toolName": name, "toolArgs": input})
}

#[rstest]
#[case(build_cursor_shell_payload(RESET), "permission", "deny")]
#[case(build_cursor_shell_payload(ASK_COMMAND), "permission", "ask")]
#[case(build_cursor_tool_payload("Shell", json!({"command": ASK_COMMAND})), "permission", "deny")]
#[case(build_cursor_tool_payload("Delete", json!({"file_path": ".env"})), "permission", "deny")]
#[case(json!({"hook_event_name": "beforeReadFile", "file_path": ".env"}), "permission", "deny")]
#[case(build_copilot_payload("bash", json!({"command": RESET})), "permissionDecision", "deny")]
#[case(build_copilot_payload("bash", json!({"command": ASK_COMMAND}).to_string().into()), "permissionDecision", "ask")]
#[case(build_copilot_payload("bash", "{".into()), "permissionDecision", "deny")]
#[case(build_copilot_payload("view", json!({"path": ".env"})), "permissionDecision", "deny")]
#[case(build_copilot_payload("apply_patch", "*** Begin Patch\n*** Delete File: .env\n*** End Patch".into()), "permissionDecision", "deny")]
#[case(json!({"hook_event_name": "PreToolUse", "timestamp": "t", "tool_name": "Edit", "tool_input": {"input": "*** Delete File: .env"}}), "permissionDecision", "deny")]
fn cursor_and_copilot_receive_native_response(
    #[case] payload: Value,
    #[case] field: &str,
    #[case] decision: &str,
) {
    let home = Home::new();
    home.write_file("app/.env", "TOKEN=1");
    let response: Value =
        serde_json::from_str(&home.run_hook(payload.to_string()).assert_exit_code(0).text).unwrap();
    assert_eq!(response[field], decision, "{response}");
}

#[test]
fn pass_emits_no_allow_decision() {
    let home = Home::new();
    assert_eq!(
        home.run_hook(build_cursor_shell_payload("ls").to_string()).assert_exit_code(0).text,
        "{}\n"
    );
    home.run_hook(build_copilot_payload("bash", json!({"command": "ls"})).to_string())
        .assert_silent();
}

#[rstest]
#[case(r#""hook_event_name":"PreToolUse""#, 0, r#""permissionDecision":"ask""#)]
#[case(r#""hook_event_name":"BeforeTool""#, 2, "Ask the user")]
#[case(r#""hook_event_name":"Stop""#, 0, "systemMessage")]
fn oversized_payload_is_reported(
    #[case] event: &str,
    #[case] code: i32,
    #[case] expected_text: &str,
) {
    let payload = format!(r#"{{{event},"tool_input":{{"command":"{}"}}}}"#, "x".repeat(64 << 20));
    Home::new()
        .run_hook(payload)
        .assert_exit_code(code)
        .assert_contains(expected_text)
        .assert_contains("64 MiB");
}

#[test]
fn every_subcommand_has_help_and_completions() {
    let home = Home::new();
    for command in ["", "install", "uninstall", "doctor", "log", "allow", "hook", "completions"] {
        home.run_cli(&format!("{command} --help")).assert_exit_code(0).assert_contains("Example");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        home.run_cli(&format!("completions {shell}"))
            .assert_exit_code(0)
            .assert_contains("dry-run");
    }
}

#[test]
fn cursor_handles_each_call_once_when_claude_hooks_are_imported() {
    let home = Home::new();
    home.write_file("app/.env", "TOKEN=0123456789abcdef");
    let shell = build_cursor_tool_payload("Shell", json!({"command": RESET})).to_string();
    let read = build_cursor_tool_payload("Read", json!({"file_path": ".env"})).to_string();
    let run_native = |payload: &str| {
        let mut command = home.build_command(PROGRAM);
        CommandOutput::from_command(command.args(["hook", "--host", "cursor"]).write_stdin(payload))
    };
    home.run_cli("install --host claude-code").assert_exit_code(0);
    home.run_hook(shell.as_str()).assert_contains("deny");

    home.run_cli("install --host cursor").assert_exit_code(0);
    assert_eq!(home.run_hook(shell.as_str()).text, "{}\n");
    assert_eq!(home.run_hook(read.as_str()).text, "{}\n");
    assert_eq!(run_native(&shell).text, "{}\n");
    run_native(&read).assert_contains("deny");
    run_native(&build_cursor_shell_payload(RESET).to_string()).assert_contains("deny");
}

#[test]
fn registration_without_post_tool_events_is_reported_once() {
    let home = Home::new();
    let payload = json!({"session_id": "s", "cwd": home.resolve_path("app"), "hook_event_name": "SessionStart"}).to_string();
    home.run_cli("install").assert_exit_code(0);
    home.run_hook(payload.as_str()).assert_silent();
    home.edit_json(CLAUDE, |settings| {
        settings["hooks"].as_object_mut().unwrap().retain(|event, _| !event.starts_with("Post"));
    });
    home.run_hook(payload.as_str()).assert_contains("hookrail install --host claude-code");
    home.run_hook(payload.as_str()).assert_silent();
    home.run_cli("doctor").assert_exit_code(0).assert_contains("PostToolUseFailure");
    home.run_cli("install").assert_exit_code(0);
    home.run_cli("doctor").assert_not_contains("PostToolUse");
}
