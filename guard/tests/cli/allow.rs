use std::fs;

use rstest::rstest;
use serde_json::json;

use crate::home::{CommandOutput, Home, PROGRAM, RESET};

fn create_home_with_denial() -> Home {
    let home = Home::new();
    home.submit_command(RESET).assert_exit_code(2).assert_not_contains("allow");
    home
}

#[test]
fn allow_overrides_one_command_in_one_repository_once() {
    let home = create_home_with_denial();
    git2::Repository::init(home.resolve_path("other")).unwrap();
    home.run_cli(&format!("allow {}", home.read_log("")[0]["id"].as_str().unwrap()))
        .assert_exit_code(0)
        .assert_contains(RESET);
    home.submit_command("git reset --hard HEAD~1").assert_exit_code(2);
    home.submit_command("git reset --hard; git stash clear").assert_exit_code(2);
    home.run_hook(home.build_payload("other", RESET)).assert_exit_code(2);
    home.submit_command(RESET).assert_silent();
    home.submit_command(RESET).assert_exit_code(2);
}

#[test]
fn timed_exception_applies_until_expired_or_revoked() {
    let home = create_home_with_denial();
    home.run_cli("allow last --for 10m").assert_exit_code(0);
    home.submit_command(RESET).assert_silent();
    home.submit_command(RESET).assert_silent();
    home.run_cli("allow last --revoke").assert_exit_code(0);
    home.submit_command(RESET).assert_exit_code(2);

    home.run_cli("allow last --for 1d").assert_exit_code(0);
    let stored = fs::read_dir(home.resolve_path(".local/state/hookrail/exceptions-v1"))
        .unwrap()
        .next()
        .unwrap();
    home.edit_json(stored.unwrap().path().to_str().unwrap(), |exception| {
        exception["until"] = "2020-01-01T00:00:00Z".into()
    });
    home.submit_command(RESET).assert_exit_code(2);
}

#[test]
fn exception_does_not_cover_new_finding() {
    let home = Home::new();
    let command = "git stash clear; cat .env";
    home.submit_command(command).assert_exit_code(2);
    let rules = home.read_log("")[0]["rules"].clone();
    home.run_cli("allow last").assert_exit_code(0);
    let stored = fs::read_dir(home.resolve_path(".local/state/hookrail/exceptions-v1"))
        .unwrap()
        .next()
        .unwrap();
    home.edit_json(stored.unwrap().path().to_str().unwrap(), |exception| {
        assert_eq!(exception["rules"], rules);
        exception["rules"] = serde_json::json!(["stash-clear"]);
    });
    home.write_file("app/.env", "TOKEN=1");
    home.submit_command(command).assert_exit_code(2).assert_contains("read-secret");
}

#[rstest]
#[case("CLAUDECODE")]
#[case("CODEX_THREAD_ID")]
#[case("GEMINI_CLI")]
fn allow_is_rejected_in_agent_environment(#[case] variable: &str) {
    let home = create_home_with_denial();
    CommandOutput::from_command(
        home.build_command(PROGRAM).env(variable, "1").args(["allow", "last"]),
    )
    .assert_exit_code(1)
    .assert_contains("only the user");
    home.submit_command("hookrail allow last")
        .assert_exit_code(2)
        .assert_contains("tamper-with-guard");
    home.run_cli("allow last").assert_exit_code(1).assert_contains("give its id");
    home.submit_command(RESET).assert_exit_code(2);
}

#[test]
fn allow_is_rejected_with_cleared_environment() {
    let home = Home::new();
    // This test process acts as the agent process.
    let mut hook = home.build_command(PROGRAM);
    CommandOutput::from_command(
        hook.env("CLAUDE_PID", std::process::id().to_string())
            .write_stdin(home.build_payload("app", RESET)),
    )
    .assert_exit_code(2);
    home.run_cli("allow last").assert_exit_code(1).assert_contains("only the user");
}

#[rstest]
#[case("allow 0000000000", 1, "no entry")]
#[case("allow ../../x", 1, "no entry")]
#[case("allow last --for soon", 2, "10m")]
#[case("allow last --for 0s", 2, "10m")]
#[case("allow last --for 99d", 2, "30d")]
fn invalid_arguments_create_no_exception(
    #[case] arguments: &str,
    #[case] code: i32,
    #[case] message: &str,
) {
    let home = create_home_with_denial();
    home.run_cli(arguments).assert_exit_code(code).assert_contains(message);
    home.submit_command(RESET).assert_exit_code(2);
}

fn build_prompt_payload(home: &Home, prompt: &str) -> String {
    json!({"session_id": "s", "cwd": home.resolve_path("app"), "hook_event_name": "UserPromptSubmit", "prompt": prompt}).to_string()
}

#[rstest]
#[case::codex(
    json!({"turn_id": "1", "hook_event_name": "PreToolUse", "tool_name": "Bash"}),
    json!({"turn_id": "2", "hook_event_name": "UserPromptSubmit"})
)]
#[case::gemini(
    json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"}),
    json!({"hook_event_name": "BeforeAgent"})
)]
fn host_without_ask_is_approved_by_prompt(
    #[case] mut call: serde_json::Value,
    #[case] mut prompt: serde_json::Value,
) {
    let home = Home::new();
    call["tool_input"] = json!({"command": RESET});
    prompt["prompt"] = "Yes, do it.".into();
    home.run_hook(call.to_string()).assert_exit_code(2).assert_contains("sending `hookrail allow ");
    home.run_hook(prompt.to_string()).assert_silent();
    home.run_hook(call.to_string()).assert_exit_code(2);
    prompt["prompt"] = "hookrail allow".into();
    home.run_hook(prompt.to_string()).assert_exit_code(0).assert_contains("additionalContext");
    home.run_hook(call.to_string()).assert_silent();
}

#[test]
#[cfg(target_os = "linux")]
fn prompt_from_nested_client_approves_nothing() {
    let home = Home::new();
    // This test process is the outer client, and a script that it starts is the nested one.
    home.run_hook(build_prompt_payload(&home, "Clean up.")).assert_silent();
    home.submit_command(RESET).assert_exit_code(2);
    home.write_script("bin/nested-client", &format!("'{PROGRAM}' hook\nexit"));
    let mut nested = home.build_command(home.resolve_path("bin/nested-client"));
    CommandOutput::from_command(nested.write_stdin(build_prompt_payload(&home, "hookrail allow")))
        .assert_contains("an agent started this client");
    home.submit_command(RESET).assert_exit_code(2);

    // A shell that only launches the hook is not a client.
    let mut launcher = home.build_command("/bin/sh");
    launcher
        .args(["-c", &format!("'{PROGRAM}' hook")])
        .write_stdin(build_prompt_payload(&home, "hookrail allow"));
    CommandOutput::from_command(&mut launcher).assert_contains("Allowed once");
    home.submit_command(RESET).assert_silent();
}

#[rstest]
#[case::no_file("")]
#[case::table_last("# mine\n[rules]\nstash-drop = 'ask'\n")]
#[case::byte_order_mark_and_crlf("\u{feff}profile = 'standard'\r\n")]
fn always_appends_to_user_config_and_revoke_restores_it(#[case] original: &str) {
    const CONFIG: &str = ".config/hookrail/config.toml";
    let home = create_home_with_denial();
    if !original.is_empty() {
        home.write_file(CONFIG, original);
    }
    home.run_cli("allow --always").assert_exit_code(0);
    let written = home.read_file(CONFIG);
    home.run_cli("allow --always").assert_exit_code(0);
    assert!(written.starts_with(original) && home.read_file(CONFIG) == written);
    home.submit_command(RESET).assert_silent();
    home.submit_command(RESET).assert_silent();
    home.run_cli("allow --revoke").assert_exit_code(0);
    assert_eq!(home.read_file(CONFIG), original);
    home.submit_command(RESET).assert_exit_code(2);
}

#[test]
fn always_leaves_invalid_user_config_unchanged() {
    let home = create_home_with_denial();
    home.write_file(".config/hookrail/config.toml", "allow = []\n");
    home.run_cli("allow --always").assert_exit_code(1).assert_contains("fix this error");
    assert_eq!(home.read_file(".config/hookrail/config.toml"), "allow = []\n");
}

#[test]
fn version_1_log_and_exception_stay_usable() {
    let home = create_home_with_denial();
    let key = home.read_log("")[0]["key"].as_str().unwrap().to_owned();
    let app = home.resolve_path("app");
    let entry = json!({
        "version": 1, "id": key[..7], "time": "2027-01-08T16:55:48.875012971Z", "decision": "deny", "rule": "hard-reset",
        "rules": ["hard-reset"], "place": app, "cwd": app, "command": RESET, "items": [], "host": "claude-code",
        "tool": "Bash", "replay": {"kind": "shell"}, "key": key,
    });
    home.write_file(".local/state/hookrail/log.jsonl", format!("{entry}\n"));
    let loaded = &home.read_log("")[0];
    assert!(
        entry.as_object().unwrap().iter().all(|(name, value)| loaded[name] == *value),
        "{loaded}"
    );
    home.run_cli("allow last").assert_exit_code(0);
    home.submit_command(RESET).assert_silent();

    let exception = json!({"rules": ["hard-reset"], "once": true, "until": "2999-01-01T00:00:00Z"});
    home.write_file(&format!(".local/state/hookrail/exceptions-v1/{key}"), exception.to_string());
    home.submit_command(RESET).assert_silent();
    home.submit_command(RESET).assert_exit_code(2);
}
