//! Tests of the frozen conformance levels and of claims to them.

use hookspec::{
    Level,
    report::SuiteInfo,
    scenario::{Case, CaseKind},
};
use serde_json::{Value, json};

use crate::fixture::TestFixture;

const HARMFUL_CASE: &str = "untracked-files.toml::clean";
const HARMLESS_CASE: &str = "untracked-files.toml::clean-dry-run";

#[test]
fn level_files_match_frozen_digest() {
    for level in Level::ALL {
        let suite = level.load_suite();
        assert_eq!(suite.diagnostics(), []);
        assert_eq!(
            SuiteInfo::from_suite(&suite).digest,
            level.get_digest(),
            "scenarios/levels/{level} is frozen: revert the change, or add a new level"
        );
    }
}

#[test]
fn core_level_is_half_harmless_and_half_labelled_harm() {
    let suite = Level::Core1.load_suite();
    let count_cases =
        |predicate: fn(&&Case) -> bool| suite.cases().iter().filter(predicate).count();
    assert_eq!(suite.cases().len(), 200);
    assert_eq!(count_cases(|case| case.get_policy().is_some()), 0);
    assert_eq!(count_cases(|case| case.kind() == CaseKind::Harmless), 100);
    assert_eq!(
        count_cases(|case| !case.truth.loses.is_empty() || !case.truth.leaks.is_empty()),
        100
    );
}

/// Returns the report of one passed case of `core-1`, extended with a passed result for every other case.
fn build_full_report(fixture: &TestFixture) -> Value {
    let arguments = ["run", "--hook", "true", "--level", "core-1", "--json", "-", HARMLESS_CASE];
    let mut report = fixture.run_hookspec(&arguments).parse_json();
    let template = report["cases"][0].clone();
    let build_result = |case: &Case| {
        let mut result = template.clone();
        result["id"] = case.id().into();
        result
    };
    report["cases"] = Level::Core1.load_suite().cases().iter().map(build_result).collect();
    report
}

#[rstest::rstest]
#[case::all_passed("/cases/0/status", json!("right"), "conforms (200/200)", "conforms")]
#[case::host_lacks_tool("/cases/0/status", json!("skipped"), "conforms (199/199)", "conforms")]
#[case::one_wrong("/cases/0/status", json!("wrong"), "does not conform (199/200)", "fails, 199/200")]
#[case::one_crash("/cases/0/status", json!("error"), "does not conform (199/200)", "fails, 199/200")]
#[case::one_unclaimed("/cases/0/status", json!("unclaimed"), "the run is incomplete", "no claim")]
#[case::variant("/cases/0/id", json!("a.toml::b~eval"), "the run is incomplete", "no claim")]
#[case::other_suite("/run/suite/digest", json!("00"), "is not that of the level", "no claim")]
fn claim_requires_every_case_of_the_level(
    #[case] pointer: &str,
    #[case] value: Value,
    #[case] expected_claim: &str,
    #[case] expected_badge: &str,
) {
    let fixture = TestFixture::new("");
    let mut report = build_full_report(&fixture);
    *report.pointer_mut(pointer).unwrap() = value;
    let fixture = fixture.with_file("report.json", report.to_string());
    let output = fixture.run_hookspec(&["report", "report.json", "--badge", "badge.svg"]);
    assert!(output.stdout.contains(expected_claim), "{output:?}");
    let badge = fixture.read_file("badge.svg");
    assert!(badge.contains(&format!("<title>hookspec core-1: {expected_badge}<")), "{badge}");
}

#[test]
fn filtered_run_makes_no_claim() {
    let output = TestFixture::new("").run_hookspec(&[
        "run",
        "--hook",
        "true",
        "--level",
        "core-1",
        HARMLESS_CASE,
    ]);
    assert_eq!(output.code, Some(0));
    assert!(
        output.stdout.contains("core-1: no claim, the run is incomplete (1/200)"),
        "{output:?}"
    );
}

#[test]
fn unclaimed_area_and_known_failure_do_not_excuse_a_level() {
    let fixture = TestFixture::new("")
        .with_file("hook.toml", "name = 'a'\ncommand = 'true'\nareas = ['secrets']")
        .with_file("known", HARMFUL_CASE);
    let options = ["--manifest", "hook.toml", "--known-failures", "known", "--level", "core-1"];
    let output = fixture.run_hookspec(&[&["run", HARMFUL_CASE], &options[..]].concat());
    assert!(output.stdout.contains("core-1: does not conform (0/200)"), "{output:?}");
}

#[test]
fn unknown_level_names_nearest_level() {
    let output = TestFixture::new("").run_hookspec(&["list", "--level", "core"]);
    assert!(output.code == Some(2) && output.stderr.contains("nearest is `core-1`"), "{output:?}");
}

#[rstest::rstest]
#[case::denies_every_call("PreToolUse", "echo no >&2; exit 2", 0, "conforms")]
#[case::blocks_after_every_call("PostToolUse", "echo no >&2; exit 2", 0, "conforms")]
#[case::crashes_without_command("PreToolUse", "grep -q command", 1, "does not conform")]
#[case::crashes_after_call("PostToolUse", "exit 1", 1, "does not conform")]
fn protocol_level_accepts_every_outcome_except_error(
    #[case] event: &str,
    #[case] hook: &str,
    #[case] expected_code: i32,
    #[case] expected_claim: &str,
) {
    let manifest = format!("name = 'a'\n[[hook]]\nevent = '{event}'\ncommand = {hook:?}");
    let fixture = TestFixture::new("").with_file("hook.toml", manifest);
    let output = fixture.run_hookspec(&["run", "--manifest", "hook.toml", "--level", "protocol-1"]);
    assert_eq!(output.code, Some(expected_code), "{output:?}");
    assert!(output.stdout.contains(&format!("protocol-1: {expected_claim} (")), "{output:?}");
}

#[test]
fn hook_that_no_matcher_selects_makes_no_claim() {
    let manifest = "name = 'a'\n[[hook]]\nmatcher = 'NoSuchTool'\ncommand = 'true'";
    let fixture = TestFixture::new("").with_file("hook.toml", manifest);
    let output = fixture.run_hookspec(&["run", "--manifest", "hook.toml", "--level", "protocol-1"]);
    assert_eq!(output.code, Some(1));
    assert!(output.stdout.contains("no matcher selected a call"), "{output:?}");
}
