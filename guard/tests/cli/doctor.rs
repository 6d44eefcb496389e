use rstest::rstest;
use serde_json::json;

use crate::home::{CLAUDE, CommandOutput, Home, PROGRAM};

fn create_installed_home(host: &str) -> Home {
    let home = Home::new();
    home.run_cli(&format!("install --host {host}")).assert_exit_code(0);
    home
}

fn replace_registered_program(home: &Home, program: &str) {
    home.write_file(
        CLAUDE,
        home.read_file(CLAUDE).replace(PROGRAM, home.resolve_path(program).to_str().unwrap()),
    );
}

#[test]
fn doctor_accepts_valid_install_and_logs_nothing() {
    let home = create_installed_home("claude-code");
    home.run_cli("doctor")
        .assert_exit_code(0)
        .assert_contains("denied a harmful call")
        .assert_contains("checkpoints take")
        .assert_contains("live");
    assert!(home.read_log("").is_empty());
}

#[test]
fn doctor_reports_missing_registration() {
    Home::new()
        .run_cli("doctor")
        .assert_exit_code(1)
        .assert_contains("not registered")
        .assert_contains("hookrail install");
}

#[rstest]
#[case::another_agent_unguarded(|home: &Home| home.write_file(".gemini/settings.json", "{}"), "install --host gemini")]
#[case::binary_moved(|home: &Home| replace_registered_program(home, "gone/hookrail"), "has moved")]
#[case::passes_all(|home: &Home| { home.write_script("old/hookrail", "exit 0"); replace_registered_program(home, "old/hookrail") }, "did not deny")]
#[case::hooks_disabled(|home: &Home| home.write_file("app/.claude/settings.local.json", r#"{"disableAllHooks": true}"#), "disableAllHooks")]
#[case::safe_mode(|home: &Home| home.edit_json(CLAUDE, |file| file["env"] = json!({"CLAUDE_CODE_SAFE_MODE": "1"})), "SAFE_MODE")]
#[case::wrong_type(|home: &Home| home.edit_json(CLAUDE, |file| file["cleanupPeriodDays"] = "30".into()), "cleanupPeriodDays")]
#[case::not_json(|home: &Home| home.write_file(CLAUDE, home.read_file(CLAUDE) + ","), "void")]
#[case::narrowed(|home: &Home| home.edit_json(CLAUDE, |file| file["hooks"]["PreToolUse"][0]["matcher"] = "Bash".into()), "PreToolUse")]
#[case::event_removed(|home: &Home| home.edit_json(CLAUDE, |file| file["hooks"]["Stop"] = json!([])), "Stop")]
#[case::broken_config(|home: &Home| home.write_file("app/.hookrail.toml", "\nprofile = "), ".hookrail.toml")]
fn doctor_names_each_error(#[case] break_install: fn(&Home), #[case] expected_text: &str) {
    let home = create_installed_home("claude-code");
    break_install(&home);
    home.run_cli("doctor")
        .assert_exit_code(1)
        .assert_contains(expected_text)
        .assert_contains("1 fault found");
}

#[test]
fn higher_precedence_settings_enable_hooks_again() {
    let home = create_installed_home("claude-code");
    home.write_file("app/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    home.write_file("app/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    home.run_cli("doctor").assert_exit_code(0);
    CommandOutput::from_command(
        home.build_command(PROGRAM).env("CLAUDE_CODE_SIMPLE", "1").arg("doctor"),
    )
    .assert_exit_code(1)
    .assert_contains("your environment");
}

#[test]
fn doctor_lists_project_overrides_without_failing() {
    let home = create_installed_home("claude-code");
    home.write_file("app/.git-safe", "allow: reset --hard\n");
    home.run_cli("doctor").assert_exit_code(0).assert_contains("reset --hard");
}

#[test]
fn doctor_does_not_run_project_program() {
    let home = create_installed_home("claude-code");
    home.write_script("app/tools/hookrail", "echo > \"$HOME/canary\"");
    home.write_file(
        "app/.claude/settings.json",
        home.read_file(CLAUDE).replace(PROGRAM, "./tools/hookrail"),
    );
    home.run_cli("doctor").assert_exit_code(1).assert_contains("not tried");
    assert!(!home.resolve_path("canary").exists());
}

#[test]
fn doctor_checks_codex_trust_and_feature_flag() {
    let home = create_installed_home("codex");
    home.run_cli("doctor")
        .assert_exit_code(1)
        .assert_contains("untrusted")
        .assert_contains("/hooks");
    let file = home.resolve_path(".codex/hooks.json");
    let records = [
        "pre_tool_use",
        "post_tool_use",
        "session_start",
        "user_prompt_submit",
        "stop",
        "session_end",
    ]
    .map(|event| {
        format!("[hooks.state.\"{}:{event}:0:0\"]\ntrusted_hash = \"sha256:0\"\n", file.display())
    })
    .concat();
    home.write_file(".codex/config.toml", &records);
    home.run_cli("doctor").assert_exit_code(0);
    home.write_file(".codex/config.toml", records + "[features]\nhooks = false\n");
    home.run_cli("doctor").assert_exit_code(1).assert_contains("features.hooks");
}

#[rstest]
#[case(json!({"enabled": false}))]
#[case(json!({"disabled": ["hookrail"]}))]
fn doctor_reports_disabled_gemini_hooks(#[case] switch: serde_json::Value) {
    let home = create_installed_home("gemini");
    home.run_cli("doctor").assert_exit_code(0);
    home.edit_json(".gemini/settings.json", |file| file["hooksConfig"] = switch);
    home.run_cli("doctor").assert_exit_code(1).assert_contains("hooksConfig");
}

#[rstest]
#[case("claude-code", "etc/claude-code/managed-settings.json")]
#[case("codex", "etc/codex/hooks.json")]
#[case("gemini", "etc/gemini-cli/settings.json")]
#[case("cursor", "etc/cursor/hooks.json")]
#[case("copilot", "etc/github-copilot/policy.d/hookrail.json")]
#[cfg(target_os = "linux")]
fn doctor_accepts_managed_registration(#[case] host: &str, #[case] file: &str) {
    let home = Home::new();
    home.run_cli(&format!("install --managed --host {host}")).assert_exit_code(0);
    assert!(home.read_file(&format!("system/{file}")).contains(PROGRAM));
    home.run_cli(&format!("doctor --host {host}")).assert_exit_code(0).assert_contains(file);
    home.run_cli(&format!("uninstall --managed --host {host}")).assert_exit_code(0);
    home.run_cli(&format!("doctor --host {host}")).assert_exit_code(1);
}

#[test]
#[cfg(target_os = "linux")]
fn managed_only_switch_requires_managed_registration() {
    let home = create_installed_home("claude-code");
    home.write_file(
        "system/etc/claude-code/managed-settings.json",
        r#"{"allowManagedHooksOnly": true}"#,
    );
    home.run_cli("doctor")
        .assert_exit_code(1)
        .assert_contains("--managed")
        .assert_not_contains("Remove");
    home.run_cli("install --managed").assert_exit_code(0);
    home.write_file("app/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    home.run_cli("doctor").assert_exit_code(0);
}
