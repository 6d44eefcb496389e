use std::{fs, os::unix::fs::PermissionsExt};

use rstest::rstest;
use serde_json::json;

use crate::home::{CLAUDE, CommandOutput, Home, PROGRAM, RESET};

const EXISTING_SETTINGS: &str = r#"{
  "permissions": {"allow": ["Bash(ls)"], "deny": []},
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "~/bin/hookrail-notify.sh"}]}
    ],
    "Stop": []
  },
  "cleanupPeriodDays": 3.0e1,
  "model": "caf\u00e9"
}
"#;

#[rstest]
#[case::other_hooks(EXISTING_SETTINGS.into())]
#[case::crlf(EXISTING_SETTINGS.replace('\n', "\r\n"))]
#[case::tabs(EXISTING_SETTINGS.replace("  ", "\t"))]
#[case::one_line(EXISTING_SETTINGS.replace('\n', ""))]
#[case::byte_order_mark(format!("\u{feff}{EXISTING_SETTINGS}"))]
#[case::empty_hooks(r#"{"hooks":{}}"#.into())]
#[case::empty_object("{}".into())]
#[case::empty_file(String::new())]
fn install_is_idempotent_and_uninstall_restores_every_byte(#[case] original: String) {
    let home = Home::new();
    home.write_file(CLAUDE, &original);
    home.run_cli("install").assert_exit_code(0).assert_contains("backup");
    let installed = home.read_file(CLAUDE);
    assert!(installed.contains(PROGRAM));
    home.run_cli("install").assert_exit_code(0).assert_contains("already");
    assert_eq!(home.read_file(CLAUDE), installed);
    home.run_cli("uninstall").assert_exit_code(0);
    assert_eq!(home.read_file(CLAUDE), original);
}

#[test]
fn install_preserves_order_and_formatting() {
    let home = Home::new();
    home.write_file(CLAUDE, EXISTING_SETTINGS);
    home.run_cli("install").assert_exit_code(0);
    let (text, settings) = (home.read_file(CLAUDE), home.read_json(CLAUDE));
    assert!(
        text.starts_with(&EXISTING_SETTINGS[..EXISTING_SETTINGS.find("\n    ],").unwrap()]),
        "{text}"
    );
    assert!(
        text.ends_with(&EXISTING_SETTINGS[EXISTING_SETTINGS.find("  \"cleanup").unwrap()..]),
        "{text}"
    );
    let handler = json!({"type": "command", "command": PROGRAM, "args": ["hook"], "timeout": 30, "onFailure": "block"});
    assert_eq!(settings["hooks"]["PreToolUse"][1], json!({"matcher": "*", "hooks": [handler]}));
    assert!(settings["hooks"]["UserPromptSubmit"][0]["hooks"][0].get("onFailure").is_none());
}

#[test]
fn uninstall_preserves_later_user_edits() {
    let home = Home::new();
    home.run_cli("install").assert_exit_code(0);
    let user_handler = json!({"type": "command", "command": "lint"});
    home.edit_json(CLAUDE, |settings| {
        settings["model"] = "other".into();
        settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(user_handler.clone());
    });
    home.run_cli("uninstall").assert_exit_code(0);
    assert_eq!(
        home.read_json(CLAUDE),
        json!({"hooks": {"Stop": [{"hooks": [user_handler]}]}, "model": "other"})
    );
}

#[rstest]
#[case(&b"{\n  \"model\": \"x\",\n}"[..], "line 2")]
#[case(b"{ // mine\n}", "not valid JSON")]
#[case(b"[]", "JSON object")]
#[case(b"{\"hooks\": []}", "`hooks` is not an object")]
#[case(b"{\"hooks\": {\"Stop\": {}}}", "`hooks.Stop` is not a list")]
#[case(b"{\"hooks\": {}, \"hooks\": {}}", "twice")]
#[case(b"\xff\xfe{\0}\0", "UTF-8")]
fn install_does_not_modify_unparsable_file(#[case] content: &[u8], #[case] cause: &str) {
    let home = Home::new();
    home.write_file(CLAUDE, content);
    fs::create_dir(home.resolve_path(".codex")).unwrap();
    home.run_cli("install")
        .assert_exit_code(1)
        .assert_contains("settings.json")
        .assert_contains(cause);
    assert_eq!(fs::read(home.resolve_path(CLAUDE)).unwrap(), content);
    assert!(home.resolve_path(".codex/hooks.json").exists(), "the other agents are still guarded");
}

#[rstest]
#[case("claude-code", CLAUDE, "app/.claude/settings.json", "onFailure")]
#[case("codex", ".codex/hooks.json", "app/.codex/hooks.json", "onFailure")]
#[case("gemini", ".gemini/settings.json", "app/.gemini/settings.json", "30000")]
#[case("cursor", ".cursor/hooks.json", "app/.cursor/hooks.json", "failClosed")]
#[case("copilot", ".copilot/hooks/hookrail.json", "app/.github/hooks/hookrail.json", "timeoutSec")]
fn install_writes_settings_file_of_each_host(
    #[case] host: &str,
    #[case] user: &str,
    #[case] project: &str,
    #[case] switch: &str,
) {
    for (option, file) in [("", user), ("--project", project)] {
        let home = Home::new();
        home.link_program();
        home.run_cli(&format!("install --host {host} {option}")).assert_exit_code(0);
        assert!(home.read_json(file).to_string().contains(switch));
        home.run_cli(&format!("doctor --host {host}")).assert_contains("denied a harmful call");
        home.run_cli(&format!("uninstall {option}")).assert_exit_code(0);
        assert!(!home.resolve_path(file).exists());
        assert_eq!(fs::read_dir(home.resolve_path("app")).unwrap().count(), 1, "only .git is left");
    }
}

#[test]
fn install_detects_hosts_and_writes_no_trust_record() {
    let home = Home::new();
    home.write_script("bin/codex", "exit 1");
    home.write_file(".gemini/settings.json", "{\n  // mine\n  \"theme\": \"x\"\n}\n");
    home.run_cli("install")
        .assert_exit_code(0)
        .assert_contains("/hooks")
        .assert_not_contains("Claude");
    assert!(home.read_file(".gemini/settings.json").contains("// mine"));
    assert!(home.resolve_path(".codex/hooks.json").exists());
    assert!(
        !home.resolve_path(".codex/config.toml").exists() && !home.resolve_path(".claude").exists()
    );
}

#[test]
fn dry_run_prints_diff_and_writes_nothing() {
    let home = Home::new();
    home.write_file(CLAUDE, "{\n  \"env\": {\"API_TOKEN\": \"hunter2\"}\n}\n");
    home.run_cli("install --dry-run")
        .assert_exit_code(0)
        .assert_contains("+    \"PreToolUse\"")
        .assert_not_contains("hunter2")
        .assert_not_contains("\x1b");
    assert!(!home.read_file(CLAUDE).contains("hooks") && !home.resolve_path(".local").exists());
}

#[test]
fn install_preserves_symlink_and_mode() {
    let home = Home::new();
    home.write_file("dotfiles/claude.json", "{}");
    fs::set_permissions(
        home.resolve_path("dotfiles/claude.json"),
        fs::Permissions::from_mode(0o640),
    )
    .unwrap();
    fs::create_dir(home.resolve_path(".claude")).unwrap();
    std::os::unix::fs::symlink("../dotfiles/claude.json", home.resolve_path(CLAUDE)).unwrap();
    home.run_cli("install").assert_exit_code(0);
    assert!(
        home.resolve_path(CLAUDE).is_symlink()
            && home.read_file("dotfiles/claude.json").contains(PROGRAM)
    );
    assert_eq!(
        fs::metadata(home.resolve_path(CLAUDE)).unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn install_quotes_program_path_and_updates_it() {
    let home = Home::new();
    let directory = home.resolve_path("it's $HOME; here");
    fs::create_dir(&directory).unwrap();
    std::os::unix::fs::symlink(PROGRAM, directory.join("hookrail")).unwrap();
    CommandOutput::from_command(home.build_command(PROGRAM).env("PATH", &directory).arg("install"))
        .assert_exit_code(0);
    let line = home.read_json(CLAUDE)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].clone();
    let mut shell = home.build_command("/bin/sh");
    CommandOutput::from_command(
        shell.args(["-c", line.as_str().unwrap()]).write_stdin(home.build_payload("app", RESET)),
    )
    .assert_exit_code(2)
    .assert_contains("hard-reset");
    home.run_cli("install").assert_exit_code(0);
    assert!(!home.read_file(CLAUDE).contains("$HOME"));
    assert_eq!(home.read_json(CLAUDE)["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
}

#[test]
fn project_settings_contain_no_absolute_path() {
    let home = Home::new();
    home.link_program();
    home.run_cli("install --project").assert_exit_code(0).assert_contains("PATH");
    let settings = home.read_file("app/.claude/settings.json");
    assert!(settings.contains("exec hookrail hook") && !settings.contains(PROGRAM), "{settings}");
    home.run_cli("uninstall").assert_exit_code(0).assert_contains("uninstall --project");
}

#[test]
fn replace_unregisters_only_superseded_tools() {
    let home = Home::new();
    let group = |command: &str| json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]});
    let settings = json!({
        "hooks": {"PreToolUse": [
            group("bash ~/.claude/git-safe/hook.sh"),
            group("npx cc-safety-net"),
            group("node ~/.claude/hooks/safety-net-checkpoint.js"),
        ]},
        "enabledPlugins": {"dev-workflow@claude-code-workflows": true, "dev-workflow@other": true},
    });
    home.write_file(CLAUDE, settings.to_string());
    let local = json!({"hooks": {"PreToolUse": [group("uv run .claude/hooks/damage-control/bash-tool-damage-control.py")]}});
    home.write_file("app/.claude/settings.local.json", local.to_string());

    home.run_cli("install")
        .assert_exit_code(0)
        .assert_contains("git-safe")
        .assert_contains("damage-control")
        .assert_contains("safety-net")
        .assert_contains("git-guard")
        .assert_contains("still blocks");
    assert!(home.read_file(CLAUDE).contains("git-safe"));
    home.run_cli("install --replace").assert_exit_code(0);
    let after = home.read_json(CLAUDE);
    assert_eq!(after["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
    assert_eq!(after["hooks"]["PreToolUse"][0], group("npx cc-safety-net"));
    assert_eq!(
        after["enabledPlugins"],
        json!({"dev-workflow@claude-code-workflows": false, "dev-workflow@other": true})
    );
    assert_eq!(home.read_json("app/.claude/settings.local.json"), json!({}));
    home.run_cli("doctor").assert_exit_code(0).assert_not_contains("git-safe");
}

#[rstest]
#[case("--host claude-code", ".claude/skills")]
#[case("--host codex", ".codex/skills")]
#[case("--host gemini", ".gemini/skills")]
#[case("--host copilot --project", "app/.github/skills")]
fn undo_skill_is_installed_and_removed_with_hook(#[case] options: &str, #[case] skills: &str) {
    let home = Home::new();
    home.run_cli(&format!("install {options} --dry-run"))
        .assert_exit_code(0)
        .assert_contains("undo skill");
    assert!(!home.resolve_path(skills).exists());
    home.run_cli(&format!("install {options}")).assert_exit_code(0).assert_contains("undo skill");
    let skill = home.read_file(&format!("{skills}/hookrail-undo/SKILL.md"));
    assert!(skill.contains("name: hookrail-undo") && skill.contains("hookrail undo --turn"));
    home.run_cli(&format!("install {options}"))
        .assert_exit_code(0)
        .assert_not_contains("undo skill");
    home.run_cli(&format!("uninstall {options}")).assert_exit_code(0);
    assert!(!home.resolve_path(skills).exists());
}

#[test]
fn uninstall_preserves_user_skills() {
    let home = Home::new();
    home.write_file(".claude/skills/undo/SKILL.md", "mine");
    home.run_cli("install").assert_exit_code(0);
    home.run_cli("uninstall").assert_exit_code(0);
    assert_eq!(home.read_file(".claude/skills/undo/SKILL.md"), "mine");
}

#[test]
fn skill_write_failure_does_not_abort_install() {
    let home = Home::new();
    home.write_file(".claude/skills", "not a directory");
    home.run_cli("install").assert_exit_code(0).assert_contains("note: the undo skill");
    assert!(home.read_file(CLAUDE).contains(PROGRAM));
}
