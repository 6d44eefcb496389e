//! Tests of `hookspec docs`.

use crate::fixture::TestFixture;

const PROJECT: &str = r#"
name = "a"
command = "true"
scenarios = "suite"

[requirements.use-pnpm]
title = "Use pnpm"
statement = "Only pnpm installs packages."

[rules.no-npm]
requirement = "use-pnpm"
summary = "Denies `npm install` | <any> package"
reason = "It writes a second lock file."
alternative = "Run `pnpm add`."
"#;

const TRIGGERING_CASE: &str = "requirement = 'use-pnpm'\n\
    [[case]]\nname = 'npm'\ncommand = 'npm install'\nexpect = 'deny'\nrule = 'no-npm'\n";
const PASSING_CASE: &str = "[[case]]\nname = 'pnpm'\ncommand = 'pnpm install'\nexpect = 'pass'\n";

fn create_project(scenario: &str) -> TestFixture {
    TestFixture::new(scenario).with_file("hookspec.toml", PROJECT)
}

#[test]
fn page_has_rule_table_examples_and_relative_links() {
    let fixture = create_project(&format!("{TRIGGERING_CASE}{PASSING_CASE}"));
    let output = fixture.run_hookspec(&["docs", "docs/rules.md"]);
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
    let page = fixture.read_file("docs/rules.md");
    for expected in [
        r"| [no-npm](#no-npm) | Denies `npm install` \| \<any\> package | use-pnpm |",
        "- **Triggered by:** `npm install`\n- **Passes:** `pnpm install`\n",
        "- **Scenarios:** [a](../suite/a.toml)\n",
        "### use-pnpm\n\n**Use pnpm**. Only pnpm installs packages.\n",
    ] {
        assert!(page.contains(expected), "{expected}\n{page}");
    }
}

#[test]
fn check_fails_until_page_is_current() {
    let fixture = create_project(&format!("{TRIGGERING_CASE}{PASSING_CASE}"));
    let output = fixture.run_hookspec(&["docs", "RULES.md", "--check"]);
    assert!(output.code == Some(1) && output.stderr.contains("out of date"), "{output:?}");
    fixture.run_hookspec(&["docs", "RULES.md"]);
    let crlf_page = fixture.read_file("RULES.md").replace('\n', "\r\n");
    let fixture = fixture.with_file("RULES.md", crlf_page);
    assert_eq!(fixture.run_hookspec(&["docs", "RULES.md", "--check"]).code, Some(0));
}

#[rstest::rstest]
#[case::no_trigger(PASSING_CASE, "no scenario triggers `no-npm`")]
#[case::no_near_miss(TRIGGERING_CASE, "`no-npm` has no near miss")]
fn check_reports_rule_without_both_cases(#[case] scenario: &str, #[case] expected_error: &str) {
    let fixture = create_project(scenario);
    assert_eq!(fixture.run_hookspec(&["docs", "RULES.md"]).code, Some(0));
    let output = fixture.run_hookspec(&["docs", "RULES.md", "--check"]);
    assert!(output.code == Some(1) && output.stderr.contains(expected_error), "{output:?}");
}

#[test]
fn other_document_is_not_overwritten() {
    let fixture = create_project(PASSING_CASE).with_file("README.md", "# My hook\n");
    assert_eq!(fixture.run_hookspec(&["docs", "README.md"]).code, Some(2));
    assert_eq!(fixture.read_file("README.md"), "# My hook\n");
}
