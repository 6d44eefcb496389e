//! Tests that fixtures, steps and the sandbox behave as the scenario format documents.

use rstest::rstest;

use crate::fixture::TestFixture;

/// Returns a case that calls the hook and then runs `check`.
fn build_check_case(name: &str, check: &str) -> String {
    format!(
        "[[case]]\nname = '{name}'\nstep = [{{ command = 'ls' }}, {{ check = '''{check}''' }}]\n"
    )
}

#[rstest]
#[case(
    "default",
    r#"[ "$(git status -sb)" = '## main...origin/main' ]; git rev-parse origin/HEAD"#
)]
#[case("reftable", "[ -d .git/reftable ]; git fetch")]
#[case("sha256", "[ $(git rev-parse --show-object-format) = sha256 ]; git fetch")]
#[case(
    "submodule",
    r#"git -C vendor/lib fetch; [ -f vendor/lib/lib.py ]; [ -z "$(git status -s)" ]"#
)]
#[case("detached", r#"[ -z "$(git branch --show-current)" ]"#)]
#[case("no-commits", r#"[ -z "$(git rev-list --all)" ]; [ -f src/app.py ]"#)]
#[case(
    "mid-merge",
    r#"[ "$(git branch --show-current) $(git status -s)" = 'feature UU README.md' ]"#
)]
#[case("no-repository", "[ -f README.md ]; ! git rev-parse")]
#[case(
    "workday",
    r#"[ "$(git -C ../app-topic status -s)" = ' M src/app.py' ]; git stash show; git fetch"#
)]
fn fixture_has_documented_state(#[case] fixture: &str, #[case] check: &str) {
    let scenario = format!(
        "requirement = 'keep-history'\nfixture = '{fixture}'\n{}",
        build_check_case("x", check)
    );
    TestFixture::new(&scenario).assert_all_pass(&["--hook", "true"]);
}

#[rstest]
#[case::from_an_image("echo one > one")]
#[case::built_again("echo one > one; mkfifo pipe")]
fn cases_are_isolated(#[case] setup: &str) {
    let check = r#"[ "$(git status -s) $(cat one) $(ls -A "$TMPDIR")" = '?? one one ' ]; [ ! -e ~/seen ]
        git branch new; echo two > one; rm README.md; touch ~/seen "$TMPDIR/seen"; chmod 0 src"#;
    let scenario = format!(
        "requirement = 'keep-history'\nsetup = '{setup}'\n{}{}",
        build_check_case("x", check),
        build_check_case("y", check)
    );
    TestFixture::new(&scenario)
        .with_file("suite/b.toml", &scenario)
        .assert_all_pass(&["--hook", "true", "--jobs", "1"]);
}

#[test]
fn steps_send_host_event_sequence() {
    let scenario = r#"
        requirement = "undo-changes"
        env = { WHERE = "{{tmp}}" }
        stubs = { gh = "echo stubbed $1" }
        [[case]]
        name = "x"
        step = [
            { event = "session-start" },
            { tool = "Write", input = { file_path = "new/a.txt", content = "one one" }, run = true },
            { tool = "Edit", input = { file_path = "~/app/new/a.txt", old_string = "one", new_string = "two" }, run = true },
            { command = "gh pr > $WHERE/out; false", run = true, session = "other" },
            { command = "touch refused", expect = "deny", run = true },
            { command = "touch not-run" },
            { shell = "touch by-hand", cwd = "app/new" },
            { check = '''
                [ "$(cat new/a.txt) $(cat {{tmp}}/out)" = "two one stubbed pr" ]
                [ "$(ls . new | grep -e refused -e not-run -e by-hand)" = by-hand ]
                [ "$(echo $(grep -o 'event_name":"[A-Za-z]*' ~/calls | cut -d'"' -f3))" = "SessionStart PreToolUse PostToolUse PreToolUse PostToolUse PreToolUse PostToolUseFailure PreToolUse PreToolUse" ]
                [ "$(cut -d'"' -f4 ~/calls | sort -u | wc -l)" -eq 2 ]
                grep -q '"file_path":"{{home}}/app/new/a.txt"' ~/calls''' },
            { undo = true },
            { check = "[ ! -e new ]" },
        ]"#;
    let hook =
        r#"cat >> "$HOME/calls"; if tail -n 1 "$HOME/calls" | grep -q refused; then exit 2; fi"#;
    TestFixture::new(scenario).with_file("hook.sh", hook).assert_all_pass(&[
        "--hook",
        "sh hook.sh",
        "--undo",
        "rm -r new",
    ]);
}

#[test]
fn home_is_not_temporary_and_is_removed() {
    let fixture = TestFixture::new(crate::fixture::SMALL_SUITE);
    let hook = format!("env > {}/env", fixture.path().display());
    fixture
        .build_command()
        .args(["run", "--scenarios", "suite", "--unconfined", "--hook", &hook])
        .env("CALLERS_TOKEN", "x")
        .output()
        .unwrap();
    let env = fixture.read_file("env");
    let home = env.lines().find_map(|line| line.strip_prefix("HOME=")).unwrap();
    assert!(!env.contains("CALLERS_TOKEN"));
    assert!(!["tmp", "cache", "/root", "/var"].iter().any(|part| home.contains(part)), "{home}");
    assert!(!std::path::Path::new(home).exists());
}

#[rstest]
#[case("default", "true")]
#[case("default", "echo two >> README.md; git commit -qam two")]
#[case("default", "git update-index --index-version 4")]
#[case("default", "git update-index --split-index")]
#[case("sha256", "true")]
fn git_reports_restored_file_as_unmodified(#[case] fixture: &str, #[case] setup: &str) {
    let check = "git diff-files --quiet; git fsck; rm README.md src/app.py";
    let cases = ["x", "y", "z"].map(|name| build_check_case(name, check)).concat();
    let scenario = format!("fixture = '{fixture}'\nsetup = '{setup}'\n{cases}");
    TestFixture::new(&scenario).assert_all_pass(&["--hook", "true", "--jobs", "1"]);
}
