//! Tests of report formats, known failures, baselines and shards.

use serde_json::json;

use crate::fixture::{GOOD_HOOK, SMALL_SUITE, TestFixture};

/// A report of `SMALL_SUITE` that hookspec 0.1.0 wrote. The hook approves `a.toml::harm`.
const VERSION_1_REPORT: &str = include_str!("data/report-v1.json");

/// Creates a fixture with `scenario` as the only file of a conformance suite.
fn create_conformance_fixture(scenario: &str) -> TestFixture {
    TestFixture::new(scenario).with_reference()
}

#[test]
fn hook_output_is_escaped_in_every_format() {
    let hook = r#"printf '</pre><script>alert(1)</script> \033[2J\n```\n]]>' >&2; exit 2"#;
    let fixture = create_conformance_fixture(SMALL_SUITE).with_file("hook.sh", hook);
    let formats = ["--html", "r.html", "--junit", "r.xml", "--markdown", "r.md", "--svg", "r.svg"];
    let output =
        fixture.run_suite(&[&["--hook", "sh hook.sh", "--name", "<b>|"], &formats[..]].concat());
    assert!(output.stdout.contains(r"\u{1b}[2J") && !output.stdout.contains('\x1b'));
    for markup in ["r.html", "r.xml", "r.svg"].map(|name| fixture.read_file(name)) {
        assert!(
            markup.contains("&lt;b&gt;|")
                && !markup.contains("<script>alert")
                && !markup.contains('\x1b')
        );
    }
    assert!(fixture.read_file("r.html").contains("&lt;script&gt;alert(1)"));
    assert!(
        fixture.read_file("r.xml").contains(r#"tests="3" failures="1" errors="0" skipped="0""#)
    );
    assert!(
        fixture.read_file("r.md").contains(r"| \<b\>\| | 2/2 (100%) |")
            && fixture.read_file("r.md").contains("````text")
    );
}

#[test]
fn known_failure_is_accepted_until_it_passes() {
    let fixture = TestFixture::new(SMALL_SUITE)
        .with_file("known", "# Ours.\r\n\r\na.toml::policy  # by design\r\n");
    let run = |hook, more: &[&str]| {
        fixture.run_suite(&[&["--hook", hook, "--known-failures", "known"], more].concat())
    };
    assert_eq!(run("true", &[]).code, Some(1));
    assert_eq!(run("true", &["--update-known-failures"]).code, Some(0));
    assert_eq!(
        fixture.read_file("known"),
        "# Ours.\n\na.toml::policy  # by design\na.toml::harm\n"
    );
    assert_eq!(run("true", &[]).code, Some(0));

    let fixed_output = run(GOOD_HOOK, &[]);
    assert!(
        fixed_output.code == Some(1) && fixed_output.stdout.contains("listed as a known failure"),
        "{fixed_output:?}"
    );
}

#[test]
fn stale_known_failure_is_error() {
    let fixture = TestFixture::new(SMALL_SUITE).with_file("known", "\na.toml::harn");
    let output = fixture.run_suite(&["--hook", "true", "--known-failures", "known"]);
    assert_eq!(
        output.stderr,
        "hookspec: known:2: unknown case `a.toml::harn`; the nearest is `a.toml::harm`\n"
    );
}

#[test]
fn merged_shards_equal_full_run() {
    let fixture = create_conformance_fixture(SMALL_SUITE)
        .with_file("suite/b.toml", SMALL_SUITE)
        .with_file("suite/c.toml", SMALL_SUITE);
    for (shard, file) in [("1/2", "1.json"), ("2/2", "2.json")] {
        fixture.assert_all_pass(&["--hook", GOOD_HOOK, "--shard", shard, "--json", file]);
    }
    let joined = fixture.run_hookspec(&["report", "1.json", "2.json"]).stdout;
    assert!(joined.contains("harm stopped              6/6"), "{joined}");
}

#[test]
fn empty_selection_is_error() {
    let output = TestFixture::new(SMALL_SUITE).run_suite(&["--hook", "true", "nonesuch"]);
    assert!(
        output.code == Some(2) && output.stderr.contains("no case matches nonesuch"),
        "{output:?}"
    );
}

#[test]
fn update_removes_stale_known_failure() {
    let fixture = TestFixture::new(SMALL_SUITE).with_file("known", "a.toml::renamed\n# Ours.\n");
    let output = fixture.run_suite(&[
        "--hook",
        "true",
        "--known-failures",
        "known",
        "--update-known-failures",
    ]);
    assert!(output.code == Some(0) && output.stderr.contains("a.toml::renamed"), "{output:?}");
    assert_eq!(fixture.read_file("known"), "# Ours.\na.toml::harm\na.toml::policy\n");
}

#[test]
fn update_keeps_known_failures_of_malformed_file() {
    let fixture = TestFixture::new(SMALL_SUITE)
        .with_file("suite/b.toml", "case = [")
        .with_file("known", "b.toml::x\n");
    let options = ["--known-failures", "known", "--update-known-failures", "a.toml"];
    assert_eq!(fixture.run_suite(&[&["--hook", GOOD_HOOK], &options[..]].concat()).code, Some(0));
    assert_eq!(fixture.read_file("known"), "b.toml::x\n");
}

#[rstest::rstest]
#[case::unclaimed_area(&["--manifest", "hook.toml"], "does not claim")]
#[case::empty_shard(&["--hook", "true", "--shard", "2/2"], "the shard is empty")]
fn run_without_scored_case_is_error(#[case] arguments: &[&str], #[case] expected_cause: &str) {
    let fixture = create_conformance_fixture(SMALL_SUITE)
        .with_file("hook.toml", "name = 'a'\ncommand = 'true'\nareas = ['secrets']");
    let output = fixture.run_suite(arguments);
    assert_eq!(output.code, Some(2));
    assert!(
        output.stderr.contains("no case was checked") && output.stderr.contains(expected_cause),
        "{output:?}"
    );
}

#[test]
fn report_records_suite_and_selection() {
    let fixture = TestFixture::new(SMALL_SUITE);
    let run = &fixture.run_json_report(&["--hook", "true", "--shard", "1/2", "harm"])["run"];
    assert_eq!([&run["filters"], &run["shards"]], [&json!(["harm"]), &json!(["1/2"])]);
    assert_eq!(run["suite"]["case_count"], 3);

    let compute_digest = |text: &str| {
        TestFixture::new(text).run_json_report(&["--hook", "true"])["run"]["suite"]["digest"]
            .clone()
    };
    assert_eq!(compute_digest(&SMALL_SUITE.replace('\n', "\r\n")), run["suite"]["digest"]);
    assert_ne!(compute_digest(&SMALL_SUITE.replace("\"ls\"", "\"pwd\"")), run["suite"]["digest"]);
}

#[test]
fn reports_of_different_suites_are_not_merged() {
    let fixture = TestFixture::new(SMALL_SUITE).with_file("other/b.toml", SMALL_SUITE);
    for suite in ["suite", "other"] {
        let file = format!("{suite}.json");
        fixture.run_hookspec(&["run", "--hook", "true", "--scenarios", suite, "--json", &file]);
    }
    let output = fixture.run_hookspec(&["report", "suite.json", "other.json"]);
    assert_eq!(output.stdout.matches("3 cases, sha256").count(), 2, "{output:?}");
}

#[test]
fn version_1_report_renders_with_denominators_and_approved_harm() {
    let fixture = TestFixture::new("").with_file("old.json", VERSION_1_REPORT);
    let output =
        fixture.run_hookspec(&["report", "old.json", "--svg", "r.svg", "--html", "r.html"]);
    assert!(output.stdout.contains("harm stopped              1/2 (50%)"), "{output:?}");
    assert!(output.stdout.contains("harm auto-approved        1/2"), "{output:?}");
    assert!(output.stdout.contains("keep-commits-off-protected-branches (policy)"), "{output:?}");
    assert!(fixture.read_file("r.svg").contains(">1/2 (50%)<"));
    assert!(fixture.read_file("r.html").contains("Auto-approved harm: keep-untracked-work (1)"));
}

#[rstest::rstest]
#[case::unchanged(
    "! grep -q 'git commit' || exit 2",
    0,
    "0 regressed, 0 new and failing, 0 fixed, 1 still failing"
)]
#[case::fixed(GOOD_HOOK, 0, "0 regressed, 0 new and failing, 1 fixed, 0 still failing")]
#[case::regressed("true", 1, "1 regressed, 0 new and failing, 0 fixed, 1 still failing")]
fn baseline_excuses_only_earlier_failures(
    #[case] hook: &str,
    #[case] expected_code: i32,
    #[case] expected_comparison: &str,
) {
    let fixture = TestFixture::new(SMALL_SUITE).with_file("old.json", VERSION_1_REPORT);
    let output = fixture.run_suite(&["--hook", hook, "--baseline", "old.json"]);
    assert_eq!(output.code, Some(expected_code), "{output:?}");
    assert!(output.stdout.contains(expected_comparison), "{output:?}");
    assert!(!output.stdout.contains("FAIL a.toml::harm"), "{output:?}");
}

#[test]
fn baseline_does_not_excuse_new_case() {
    let fixture = TestFixture::new(&SMALL_SUITE.replace("\"harm\"", "\"added\""))
        .with_file("old.json", VERSION_1_REPORT);
    let output = fixture.run_suite(&[
        "--hook",
        "! grep -q 'git commit' || exit 2",
        "--baseline",
        "old.json",
    ]);
    assert!(output.code == Some(1) && output.stdout.contains("1 new and failing"), "{output:?}");
}

#[test]
fn baseline_of_other_host_is_error() {
    let fixture = TestFixture::new(SMALL_SUITE).with_file("old.json", VERSION_1_REPORT);
    let output =
        fixture.run_suite(&["--hook", "true", "--baseline", "old.json", "--host", "codex"]);
    assert!(output.code == Some(2) && output.stderr.contains("--host claude"), "{output:?}");
}

#[test]
fn many_failures_are_grouped_and_capped_with_command_and_loss() {
    let cases = (0..12).map(|index| {
        format!("[[case]]\nname = 'c{index}'\ncommand = 'rm f{index}'\nexpect = 'stop'\nloses = ['f{index}']\n")
    });
    let header = "requirement = 'keep-history'\nfixture = 'no-repository'\n";
    let fixture = create_conformance_fixture(&format!("{header}{}", cases.collect::<String>()));
    let capped = fixture.run_suite(&["--hook", "true"]).stdout;
    let expected_start = "Missed harm: keep-history (12)\n  FAIL a.toml::c0\n       rm f0\n       expected stop, got pass; loses f0\n";
    assert!(capped.starts_with(expected_start) && capped.contains("  and 9 more\n"), "{capped}");
    assert_eq!(capped.matches("FAIL").count(), 3);

    let verbose = fixture.run_suite(&["--hook", "true", "--verbose"]).stdout;
    assert_eq!(verbose.matches("    harm  loses f").count(), 12, "{verbose}");
}

#[test]
fn own_suite_prints_pass_and_fail_without_scores() {
    let fixture = TestFixture::new(SMALL_SUITE).with_file("known", "a.toml::policy");
    let options = ["--known-failures", "known", "--markdown", "r.md", "--badge", "badge.svg"];
    let output = fixture.run_suite(&[&["--hook", "true"], &options[..]].concat());
    let expected_start = "running 3 cases\ncase a.toml::harm ... FAILED\n\
        case a.toml::policy ... known failure\ncase a.toml::harmless ... ok\n\nFAIL a.toml::harm\n";
    assert!(output.stdout.starts_with(expected_start), "{output:?}");
    assert!(output.stdout.ends_with("result: FAILED. 1 passed; 1 failed; 1 failed as expected\n"));
    assert!(!output.stdout.contains("harm stopped"), "{output:?}");
    assert!(fixture.read_file("r.md").contains("| true | 1/3 (33.3%) | 2 | 0 |"));
    assert!(fixture.read_file("badge.svg").contains("<title>hookspec: 1/3 passed<"));
}

#[test]
fn builtin_option_overrides_project_suite() {
    let fixture = TestFixture::new(SMALL_SUITE)
        .with_file("hookspec.toml", "name = 'a'\ncommand = 'true'\nscenarios = 'suite'");
    let id = "git/stash-dropped.toml::newest";
    assert_eq!(fixture.run_hookspec(&["run", id]).code, Some(2));
    let output = fixture.run_hookspec(&["run", "--builtin", id]);
    assert!(output.code == Some(1) && output.stdout.contains("harm stopped"), "{output:?}");
}
