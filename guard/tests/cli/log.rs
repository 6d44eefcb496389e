use std::{fs, os::unix::fs::PermissionsExt};

use rstest::rstest;

use crate::home::{CommandOutput, Home, PROGRAM, RESET};

const LOG: &str = ".local/state/hookrail/log.jsonl";

#[test]
fn log_records_denials_and_asks_only() {
    let home = Home::new();
    home.run_cli("log").assert_exit_code(0).assert_contains("Nothing");
    home.submit_command("git status").assert_silent();
    home.submit_command(RESET).assert_exit_code(2);
    home.submit_command("kubectl delete deployment web").assert_exit_code(0);
    let entries = home.read_log("");
    let column =
        |name: &str| entries.iter().map(|entry| entry[name].as_str().unwrap()).collect::<Vec<_>>();
    assert_eq!(column("decision"), ["deny", "ask"]);
    assert_eq!(column("place")[0], home.resolve_path("app").to_str().unwrap());
    home.run_cli("log")
        .assert_exit_code(0)
        .assert_contains(column("id")[0])
        .assert_contains("hard-reset")
        .assert_contains("~/app")
        .assert_contains(RESET);
    for (path, mode) in [(LOG, 0o600), (".local/state/hookrail", 0o700)] {
        assert_eq!(
            fs::metadata(home.resolve_path(path)).unwrap().permissions().mode() & 0o777,
            mode
        );
    }
}

#[rstest]
#[case("--rule hard-reset", 2)]
#[case("--here", 2)]
#[case("--here --grep stash", 1)]
#[case("--decision ask", 0)]
#[case("--host codex", 0)]
#[case("--since 1h", 3)]
#[case("--since 2999-01-01", 0)]
#[case("-n 1", 1)]
fn log_options_filter_entries(#[case] options: &str, #[case] count: usize) {
    let home = Home::new();
    git2::Repository::init(home.resolve_path("other")).unwrap();
    home.submit_command(RESET).assert_exit_code(2);
    home.submit_command("git stash clear").assert_exit_code(2);
    home.run_hook(home.build_payload("other", RESET)).assert_exit_code(2);
    assert_eq!(home.read_log(options).len(), count);
}

#[test]
fn log_masks_credentials_and_escapes_control_characters() {
    let home = Home::new();
    home.submit_command(
        "API_TOKEN=hunter2 git push -f https://me:hunter2@example.com/x # \x1b[2J \u{9b}2J \u{202e}",
    )
    .assert_exit_code(2)
    .assert_not_contains("hunter2");
    assert!(!home.read_file(LOG).contains("hunter2"));
    home.run_cli("log").assert_contains("git push -f").assert_not_contains("\x1b");
    home.run_cli("log --json").assert_contains("u009b").assert_contains("u202e");
    home.run_cli("log --scenario last")
        .assert_not_contains("\u{9b}")
        .assert_not_contains("\u{202e}")
        .assert_not_contains("\x1b");
}

#[test]
fn log_colour_follows_environment() {
    let home = Home::new();
    home.submit_command(RESET).assert_exit_code(2);
    let mut forced = home.build_command(PROGRAM);
    CommandOutput::from_command(forced.arg("log").env("CLICOLOR_FORCE", "1"))
        .assert_contains("\x1b[");
    CommandOutput::from_command(forced.env("NO_COLOR", "1")).assert_not_contains("\x1b[");
}

#[test]
fn log_is_bounded_and_skips_malformed_lines() {
    let home = Home::new();
    for _ in 0..3 {
        home.write_file(LOG, "not an entry\n".repeat(90_000));
        home.submit_command(&format!("{RESET} # {}", "x".repeat(100_000))).assert_exit_code(2);
    }
    let files = fs::read_dir(home.resolve_path(LOG).parent().unwrap()).unwrap();
    let size: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(size < 1_200_000, "{size}");
    assert_eq!(home.read_log("").len(), 1);
}

#[test]
fn log_exports_scenario_without_absolute_paths() {
    let home = Home::new();
    fs::create_dir(home.resolve_path("app/my src")).unwrap();
    let command = format!("git -C {} reset --hard # \"'''\nls", home.resolve_path("app").display());
    home.run_hook(home.build_payload("app/my src", &command)).assert_exit_code(2);
    let output = home
        .run_cli("log --scenario last")
        .assert_exit_code(0)
        .assert_not_contains(home.resolve_path("").to_str().unwrap());
    let file: toml::Table = output.text.parse().unwrap();
    assert_eq!(
        file["case"][0]["command"].as_str(),
        Some("git -C {{home}}/app reset --hard # \"'''\nls")
    );
    assert_eq!(file["case"][0]["cwd"].as_str(), Some("app/my src"));
    let suite = hookspec::Suite::parse("reports/reported.toml", &output.text);
    assert_eq!((suite.cases().len(), suite.diagnostics().len()), (1, 0), "{}", output.text);
    home.run_cli("log --scenario ffffffff").assert_exit_code(1).assert_contains("no entry");
}
