//! Tests of `install` for hooks files that are not Claude Code's JSON, and of the registered command.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use crate::home::{CLAUDE, CommandOutput, Home, PROGRAM, RESET};

const KIMI: &str = ".kimi-code/config.toml";
const KIMI_CONFIG: &str = "# Mine.\ndefault_model = 'k'\n\n[[hooks]]\nevent = 'Stop'  # Mine too.\ncommand = 'lint'\n\n[models.k]\nmodel = 'k'\n";

#[rstest]
#[case::other_hook(KIMI_CONFIG.into())]
#[case::crlf(KIMI_CONFIG.replace('\n', "\r\n"))]
#[case::byte_order_mark(format!("\u{feff}{KIMI_CONFIG}"))]
#[case::inline_array("hooks = [{ event = 'Stop', command = 'lint' }]\n".into())]
#[case::empty_array("hooks = []\n".into())]
#[case::empty_file(String::new())]
fn toml_install_is_idempotent_and_uninstall_restores_every_byte(#[case] original: String) {
    let home = Home::new();
    home.write_file(KIMI, &original);
    home.run_cli("install --host kimi").assert_exit_code(0);
    let installed = home.read_file(KIMI);
    assert_eq!(installed.contains("# Mine too."), original.contains("# Mine too."), "{installed}");
    assert_eq!(installed.contains("lint"), original.contains("lint"), "{installed}");
    home.run_cli("doctor --host kimi").assert_exit_code(0);
    home.run_cli("install --host kimi").assert_contains("already");
    home.run_cli("uninstall").assert_exit_code(0);
    assert_eq!(home.read_file(KIMI), original);
}

#[test]
fn invalid_toml_is_not_modified() {
    let home = Home::new();
    home.write_file(KIMI, "model = ");
    home.run_cli("install --host kimi").assert_exit_code(1).assert_contains("not valid TOML");
    assert_eq!(home.read_file(KIMI), "model = ");
}

#[test]
fn droid_hooks_file_takes_precedence_over_settings() {
    let home = Home::new();
    let original = r#"{"Stop": [{"hooks": [{"type": "command", "command": "lint"}]}]}"#;
    home.write_file(".factory/hooks.json", original);
    home.run_cli("install --host droid").assert_exit_code(0);
    assert!(home.read_json(".factory/hooks.json")["PreToolUse"].is_array());
    assert!(!home.resolve_path(".factory/settings.json").exists());
    home.run_cli("doctor --host droid").assert_exit_code(0);
    home.run_cli("uninstall").assert_exit_code(0);
    assert_eq!(home.read_file(".factory/hooks.json"), original);
}

#[rstest]
#[case("qwen", ".qwen/settings.json")]
#[case("droid", ".factory/settings.json")]
#[case("kimi", KIMI)]
#[case("opencode", ".config/opencode/plugins/hookrail.js")]
#[case("pi", ".pi/agent/extensions/hookrail.js")]
#[case("vscode", ".copilot/hooks/hookrail.json")]
fn registration_is_checked_protected_and_removed(#[case] host: &str, #[case] file: &str) {
    let home = Home::new();
    home.run_cli(&format!("install --host {host}")).assert_contains("undo skill");
    home.run_cli(&format!("doctor --host {host}")).assert_exit_code(0);
    for command in ["rm ~/FILE", "echo > ~/FILE"] {
        home.submit_command(&command.replace("FILE", file)).assert_contains("tamper-with-guard");
    }
    home.submit_command(&format!("cat ~/{file}")).assert_silent();
    home.run_cli("uninstall").assert_exit_code(0);
    assert!(!home.resolve_path(file).exists());
    home.run_cli(&format!("doctor --host {host}")).assert_exit_code(1);
}

#[test]
fn committed_entry_warns_without_binary_and_denies_with_it() {
    let home = Home::new();
    home.run_cli("install --project --host claude-code").assert_exit_code(0);
    let handler =
        &home.read_json("app/.claude/settings.json")["hooks"]["PreToolUse"][0]["hooks"][0];
    let line = handler["command"].as_str().unwrap();
    assert!(!line.contains(home.resolve_path("").to_str().unwrap()), "{line}");
    let run_entry = || {
        let mut shell = home.build_command("/bin/sh");
        shell.env("PATH", "/usr/bin:/bin").args(["-c", line]);
        CommandOutput::from_command(shell.write_stdin(home.build_payload("app", RESET)))
    };
    let response: Value = serde_json::from_str(&run_entry().assert_exit_code(0).text).unwrap();
    assert!(response["systemMessage"].as_str().unwrap().contains("cargo install"));

    fs::create_dir_all(home.resolve_path(".local/bin")).unwrap();
    std::os::unix::fs::symlink(PROGRAM, home.resolve_path(".local/bin/hookrail")).unwrap();
    run_entry().assert_exit_code(2).assert_contains("hard-reset");
}

#[rstest]
#[case::npm("node_modules/hookrail-linux-x64", true)]
#[case::virtual_environment("venv/bin", true)]
#[case::cargo(".cargo/bin", false)]
fn binary_in_package_environment_is_copied(#[case] directory: &str, #[case] is_copied: bool) {
    const COPY: &str = ".local/share/hookrail/bin/hookrail";
    let home = Home::new();
    home.write_file("venv/pyvenv.cfg", "");
    let binary = home.resolve_path(directory).join("hookrail");
    fs::create_dir_all(home.resolve_path(directory)).unwrap();
    // A child process copies the file: a descriptor open for writing in this process could make `exec` fail.
    home.build_command("/bin/cp").arg(PROGRAM).arg(&binary).assert().success();
    let run_binary = |subcommand| {
        let mut command = home.build_command(&binary);
        CommandOutput::from_command(
            command.env("PATH", home.resolve_path(directory)).arg(subcommand),
        )
    };
    run_binary("install").assert_exit_code(0);
    let expected = if is_copied { home.resolve_path(COPY) } else { binary.clone() };
    assert_eq!(home.read_json(CLAUDE)["hooks"]["Stop"][0]["hooks"][0]["command"], json!(expected));
    if is_copied {
        home.write_script(COPY, "exit 0");
        run_binary("doctor").assert_exit_code(1).assert_contains("another version");
        run_binary("install").assert_exit_code(0);
    }
    run_binary("doctor").assert_exit_code(0);
}
