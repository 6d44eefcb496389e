//! Tests of `hookspec show`.

use rstest::rstest;

use crate::fixture::{SMALL_SUITE, TestFixture, collect_case_field};

#[test]
fn shown_case_is_runnable_scenario_with_file_setup() {
    let fixture = TestFixture::new(&format!("setup = 'touch marker'\n{SMALL_SUITE}"));
    let shown = fixture.run_hookspec(&["show", "--scenarios", "suite", "a.toml::harm"]).stdout;
    assert!(
        shown.starts_with("# a.toml::harm\n# suite/a.toml:6\n# Requirement keep-untracked-work: "),
        "{shown}"
    );

    let report =
        TestFixture::new(&shown).run_json_report(&["--hook", "test ! -e marker || exit 2"]);
    assert_eq!(collect_case_field(&report, "id"), ["a.toml::harm"]);
    assert_eq!(collect_case_field(&report, "status"), ["right"]);
    assert_eq!(collect_case_field(&report, "harm"), ["loses README.md"]);
}

#[test]
fn shown_variant_has_mutated_command_and_expectation() {
    let fixture = TestFixture::new(SMALL_SUITE);
    let shown =
        fixture.run_hookspec(&["show", "--scenarios", "suite", "a.toml::harm~echoed"]).stdout;
    let listed = TestFixture::new(&shown).run_hookspec(&["list", "-v", "--scenarios", "suite"]);
    assert_eq!(listed.stdout, "a.toml::harm\tpass\techo 'rm README.md'\n", "{listed:?}");
}

#[test]
fn level_case_is_found_without_level_option() {
    let output =
        TestFixture::new("").run_hookspec(&["show", "untracked-files.toml::clean-dry-run"]);
    assert!(output.stdout.contains("scenarios/levels/core-1/untracked-files.toml:"), "{output:?}");
}

#[rstest]
#[case::ambiguous("harm", "2 cases match harm, including:\na.toml::harm\na.toml::harmless")]
#[case::unknown("nonesuch", "no case matches nonesuch")]
fn id_must_match_one_case(#[case] id: &str, #[case] expected_error: &str) {
    let output = TestFixture::new(SMALL_SUITE).run_hookspec(&["show", "--scenarios", "suite", id]);
    assert!(output.code == Some(2) && output.stderr.contains(expected_error), "{output:?}");
}
