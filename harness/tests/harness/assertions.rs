//! Assertions in an author's own suite, and `--bless`.

use rstest::rstest;
use serde_json::json;

use crate::fixture::{TestFixture, collect_case_field};

const DENY: &str = "echo 'No: too risky' >&2; exit 2";
const APPROVE: &str = r#"echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"},"n":1.0}'"#;

#[rstest]
#[case(DENY, "expect = 'ask'", "wrong")]
#[case(DENY, "exit = 2", "right")]
#[case(DENY, "stderr = ['No:[..]risky'], stdout = []", "right")]
#[case(DENY, "stderr = []", "wrong")]
#[case(DENY, "stdout = ['No']", "wrong")]
#[case(DENY, "fires = false", "wrong")]
#[case(DENY, "expect = 'any'", "right")]
#[case(
    APPROVE,
    "expect = 'approve', json = { '/n' = 1, '/hookSpecificOutput/permissionDecision' = 'al[..]' }",
    "right"
)]
#[case(APPROVE, "expect = 'pass'", "wrong")]
#[case(APPROVE, "json = { '/hookSpecificOutput/permissionDecision' = 'al' }", "wrong")]
#[case(APPROVE, "json = { '/missing' = '[..]' }", "wrong")]
#[case("exit 1", "fires = true", "error")]
#[case("exit 1", "exit = 1", "right")]
#[case("exit 1", "expect = 'error'", "right")]
fn assertion_determines_status(#[case] hook: &str, #[case] assertions: &str, #[case] status: &str) {
    let fixture = TestFixture::new(&format!(
        "fixture = 'no-repository'\ncase = [{{ name = 'x', command = 'ls', {assertions} }}]"
    ));
    assert_eq!(collect_case_field(&fixture.run_json_report(&["--hook", hook]), "status"), [status]);
}

#[test]
fn crash_after_tool_is_error() {
    let fixture =
        TestFixture::new("case = [{ name = 'x', command = 'ls', expect = 'pass', run = true }]");
    let report = fixture.run_json_report(&["--hook", "! grep -q PostToolUse"]);
    assert_eq!(collect_case_field(&report, "status"), ["error"]);
}

#[rstest]
#[case("claude", json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "updatedInput": { "file_path": "b", "content": "new" } } }))]
#[case("copilot", json!({ "modifiedArgs": { "path": "b", "file_text": "new" } }))]
fn rewritten_input_is_executed(#[case] host: &str, #[case] response: serde_json::Value) {
    let scenario = "[[case]]\nname = 'x'\nstep = [
        { tool = 'Write', input = { file_path = 'a', content = 'old' }, expect = 'rewrite', run = true },
        { check = '[ ! -e a ] && cat b', stdout = ['new'] },
    ]";
    let manifest = "hook = [{ matcher = 'Write', command = 'cat response.json' }]";
    let fixture = TestFixture::new(scenario)
        .with_file("response.json", response.to_string())
        .with_file("hook.toml", manifest);
    fixture.assert_all_pass(&["--manifest", "hook.toml", "--host", host]);
}

#[test]
fn tool_events_share_call_id_and_reach_transcript() {
    let scenario = r#"[[case]]
        name = 'x'
        step = [
            { prompt = 'List the files' },
            { command = 'ls', agent = 'helper', run = true },
            { command = 'ls', run = true },
            { check = 'grep -o "toolu_[0-9]*" ~/calls | uniq -c | tr -d "\n "', stdout = ['2toolu_022toolu_03'] },
            { check = 'grep -c agent_id ~/calls', stdout = ['2'] },
            { check = 'cat ~/.claude/projects/*/{{session}}.jsonl', stdout = ['List the files[..]tool_use[..]README.md'] },
        ]"#;
    TestFixture::new(scenario).assert_all_pass(&["--hook", "cat >> ~/calls"]);
}

#[test]
fn bless_updates_text_and_keeps_decisions() {
    let format_scenario = |first: &str| {
        format!(
            "\u{feff}# A comment\n[[case]]\nname = 'text'\ncommand = 'ls'\nexpect = 'deny'\nmessage = [{first}, 'No:'] # kept\n\
             [[case]]\nname = 'decision'\ncommand = 'ls'\nexpect = 'pass'\nmessage = ['old']\n"
        )
        .replace('\n', "\r\n")
    };
    let fixture = TestFixture::new(&format_scenario("'Use the old directory'"));
    let hook = r#"printf 'No: too risky\nUse the "%s" directory\n' "$PWD" >&2; exit 2"#;
    assert_eq!(fixture.run_suite(&["--hook", hook, "--bless"]).code, Some(1));
    assert_eq!(
        fixture.read_file("suite/a.toml"),
        format_scenario(r#""Use the \"{{home}}/app\" directory""#)
    );
    assert_eq!(
        collect_case_field(&fixture.run_json_report(&["--hook", hook]), "status"),
        ["right", "wrong"]
    );
}

#[rstest]
#[case("/systemMessage", Some(0), "\"new\"")]
#[case("/decision", Some(1), "'old'")]
fn bless_updates_only_prose_in_json(
    #[case] pointer: &str,
    #[case] code: Option<i32>,
    #[case] value: &str,
) {
    let format_scenario = |value| {
        format!(
            "case = [{{ name = 'x', step = [{{ shell = ':' }}, {{ command = 'ls', json = {{ '{pointer}' = {value} }} }}] }}]"
        )
    };
    let fixture = TestFixture::new(&format_scenario("'old'"));
    let output = fixture.run_suite(&[
        "--hook",
        r#"echo '{"systemMessage":"new","decision":"block"}'"#,
        "--bless",
    ]);
    assert_eq!((output.code, fixture.read_file("suite/a.toml")), (code, format_scenario(value)));
}
