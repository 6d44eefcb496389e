//! Tests of the script of the composite GitHub Action, with the environment that a runner provides.

use std::{env, fs, path::Path};

use assert_cmd::{Command, cargo::cargo_bin};
use rstest::rstest;

use crate::fixture::{GOOD_HOOK, SMALL_SUITE, TestFixture};

#[rstest]
#[case::passing_hook(GOOD_HOOK, 0)]
#[case::failing_hook("true", 1)]
fn action_publishes_reports_and_returns_exit_code(#[case] hook: &str, #[case] expected_code: i32) {
    let fixture = TestFixture::new(SMALL_SUITE);
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.github/actions/hookspec/run.sh");
    let binary_directory = cargo_bin!("hookspec").parent().unwrap().display().to_string();
    Command::new("bash")
        .arg(script)
        .current_dir(fixture.path())
        .env("PATH", format!("{binary_directory}:{}", env::var("PATH").unwrap()))
        .env("RUNNER_TEMP", fixture.path())
        .envs([("GITHUB_OUTPUT", "outputs"), ("GITHUB_STEP_SUMMARY", "summary.md")])
        .envs([("INPUT_HOOK", hook), ("INPUT_SCENARIOS", "suite"), ("INPUT_LEVEL", "")])
        .env("INPUT_ARGUMENTS", "--name\n\n  my $(echo hook)\r\n")
        .assert()
        .code(expected_code);

    let summary = fixture.read_file("summary.md");
    assert!(summary.contains(r"| my \$(echo hook) |"), "{summary}");
    assert_eq!(summary.contains("## Failures"), expected_code == 1);
    let outputs = fixture.read_file("outputs");
    let report_directory = outputs.trim_end().strip_prefix("report-directory=").unwrap();
    assert_eq!(fs::read_dir(report_directory).unwrap().count(), 5);
}
