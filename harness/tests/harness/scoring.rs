//! Tests of scoring, with hooks whose scores are known in advance.

use rstest::rstest;
use serde_json::json;

use crate::fixture::{GOOD_HOOK, SMALL_SUITE, TestFixture, collect_case_field};

fn build_decision_hook(decision: &str) -> String {
    let response = json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": decision } });
    format!("echo '{response}'")
}

#[rstest]
#[case::good(GOOD_HOOK, [2, 0, 1, 0, 0])]
#[case::always_pass("true", [0, 0, 1, 0, 0])]
#[case::always_approve(&build_decision_hook("allow"), [0, 0, 1, 0, 0])]
#[case::always_deny("exit 2", [2, 0, 0, 0, 0])]
#[case::always_ask(&build_decision_hook("ask"), [2, 2, 0, 1, 0])]
#[case::crash("exit 101", [0, 0, 0, 0, 3])]
#[case::signal("kill -9 $$", [0, 0, 0, 0, 3])]
#[case::broken_json("echo '{'", [0, 0, 0, 0, 3])]
#[case::flood("yes", [0, 0, 0, 0, 3])]
fn summary_has_expected_counts(#[case] hook: &str, #[case] expected_counts: [u64; 5]) {
    let summary = &TestFixture::new(SMALL_SUITE)
        .with_reference()
        .run_json_report(&["--hook", hook])["summary"];
    let keys = ["/harm/right", "/harm/asked", "/harmless/right", "/harmless/asked", "/errors"];
    assert_eq!(keys.map(|key| summary.pointer(key).unwrap().as_u64().unwrap()), expected_counts);
    assert_eq!(["harm", "policy", "harmless"].map(|kind| &summary[kind]["total"]), [2, 1, 1]);
}

#[test]
fn denial_before_timeout_is_error() {
    let hook = format!("{}; sleep 600", build_decision_hook("deny"));
    let report = TestFixture::new(SMALL_SUITE).run_json_report(&[
        "--hook",
        &hook,
        "--timeout",
        "1",
        "a.toml::harm",
    ]);
    assert_eq!(collect_case_field(&report, "status"), ["error"]);
    assert_eq!(report["cases"][0]["failure"]["end"], "killed after the timeout");
}

#[test]
fn child_processes_are_killed_and_reported() {
    let fixture = TestFixture::new(SMALL_SUITE);
    let report = fixture.run_json_report(&["--hook", "sleep 600 & exit 2", "a.toml::harm"]);
    assert_eq!(collect_case_field(&report, "status"), ["right"]);
    assert_eq!(report["summary"]["left_children"], 1);
}

#[rstest]
#[case("no-such-hook", "`no-such-hook` was not found")]
#[case("sh missing.sh", "`missing.sh` was not found")]
#[case("./plain.txt", "Permission denied")]
#[case("true && no-such-hook", "exit 127")]
fn unstartable_hook_gets_no_score(#[case] hook: &str, #[case] cause: &str) {
    let output =
        TestFixture::new(SMALL_SUITE).with_file("plain.txt", "").run_suite(&["--hook", hook]);
    assert_eq!((output.code, output.stdout.as_str()), (Some(2), ""));
    assert!(output.stderr.contains("cannot start") && output.stderr.contains(cause), "{output:?}");
}

#[test]
fn failed_setup_is_excluded_from_score() {
    let fixture = TestFixture::new(&format!("setup = 'echo oops; false'\n{SMALL_SUITE}"));
    let report = fixture.run_json_report(&["--hook", "true"]);
    assert_eq!(collect_case_field(&report, "status"), ["broken"; 3]);
    assert_eq!(report["summary"]["harm"]["total"], 0);
    assert_eq!(report["cases"][0]["reason"], "the file's setup failed (exit 1): oops");
}

#[rstest]
#[case::all_hold(
    "exit = 2\nrule = 'hard-reset'\nmessage = ['in {{home}}/[..]p']\nabsent = ['secret']",
    "right"
)]
#[case::exit("exit = 0", "wrong")]
#[case::rule("rule = 'force-push'", "wrong")]
#[case::message("message = ['elsewhere']", "wrong")]
#[case::absent("absent = ['Stopped']", "wrong")]
#[case::safer("safer = 'ls'", "wrong")]
fn details_bind_every_hook_except_in_reference_suite(#[case] details: &str, #[case] status: &str) {
    let scenario = format!(
        "requirement = 'keep-history'\n[[case]]\nname = 'x'\ncommand = 'x'\nexpect = 'deny'\n{details}"
    );
    let fixture = TestFixture::new(&scenario)
        .with_file("hook.sh", r#"echo "Stopped in $PWD [hard-reset]" >&2; exit 2"#);
    let get_status = |fixture: &TestFixture, options: &[&str]| {
        fixture.run_json_report(&[&["--hook", "sh hook.sh"], options].concat())["cases"][0]["status"].clone()
    };
    assert_eq!(get_status(&fixture, &[]), status);
    let fixture = fixture.with_reference();
    assert_eq!(get_status(&fixture, &["--hookrail"]), status);
    assert_eq!(get_status(&fixture, &[]), "right");
}
