//! `hookspec.toml`, `init`, `record`, the JSON Schemas and the examples.

use std::{collections::BTreeSet, path::Path};

use hookspec::{Hook, Host, Suite, authoring, scenario::Event};
use rstest::rstest;
use serde_json::{Value, json};

use crate::fixture::{TestFixture, collect_case_field};

#[rstest]
fn example_passes_and_detects_broken_hook(
    #[values("no_clean", "formatter", "context_injector", "stop_gate", "rewriter")] name: &str,
) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name);
    let fixture = TestFixture::new("");
    fixture.build_command().current_dir(&directory).arg("run").assert().success();
    fixture
        .build_command()
        .current_dir(&directory)
        .args(["run", "--hook", "true", "--scenarios", "scenarios"])
        .assert()
        .code(1);
}

#[test]
fn init_finds_settings_and_writes_passing_suite() {
    let group = |matcher| json!([{ "matcher": matcher, "hooks": [{ "type": "command", "command": "true" }] }]);
    let settings =
        json!({ "hooks": { "PostToolUse": group("Edit|MultiEdit"), "Stop": group("") } });
    let fixture = TestFixture::new("").with_file(".claude/settings.json", settings.to_string());
    assert_eq!(fixture.run_hookspec(&["init"]).code, Some(0));
    let report = fixture.run_hookspec(&["run", "--json", "-"]).parse_json();
    assert_eq!(collect_case_field(&report, "id"), ["first.toml::PostToolUse", "first.toml::Stop"]);
    assert_eq!(
        (collect_case_field(&report, "status"), &report["summary"]["unmatched"]),
        (vec!["right"; 2], &0.into())
    );
    assert!(fixture.run_hookspec(&["init", "--hook", "true"]).stderr.contains("already exists"));
}

#[rstest]
#[case(&["init"], "name the hook with --hook")]
#[case(&["init", "--hook", "sh missing.sh"], "`missing.sh` was not found")]
#[case(&["init", "--hook", "true", "--event", "Stopp"], "unknown event `Stopp`; the nearest is `Stop`")]
#[case(&["run"], "run `hookspec init`")]
fn command_without_valid_hook_writes_nothing(#[case] arguments: &[&str], #[case] message: &str) {
    let fixture = TestFixture::new("");
    let output = fixture.run_hookspec(arguments);
    assert!(output.code == Some(2) && output.stderr.contains(message), "{output:?}");
    assert!(!fixture.path().join("hookspec.toml").exists());
}

#[test]
fn project_defines_requirements_rules_and_fixtures() {
    let project = r#"
        scenarios = "suite"
        host = "gemini"
        command = "grep -q BeforeTool && cat reason >&2; exit 2"
        requirements.mine = { statement = "Mine." }
        rules.my_rule = { requirement = "mine" }
        fixtures.copied = { base = "no-repository", directory = "template", setup = "mv data reason" }"#;
    let scenario = "requirement = 'mine'\nfixture = 'copied'\ncase = [{ name = 'x', command = 'ls', rule = 'my_rule' }]";
    let fixture = TestFixture::new(scenario)
        .with_file("hookspec.toml", project)
        .with_file("template/data", "[my_rule]");
    let output = fixture
        .build_command()
        .current_dir(fixture.path().join("suite"))
        .args(["run", "--json", "-"])
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        [&report["cases"][0]["status"], &report["requirements"][0]["id"]],
        ["right", "mine"]
    );
}

#[test]
fn record_writes_masked_runnable_cases_once() {
    let fixture = TestFixture::new("");
    let payloads = [
        json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "API_TOKEN=s3cret1 /home/a/shop/run from-environment" } }),
        json!({ "hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": { "file_path": "/home/a/shop/.env" },
                "tool_response": { "file": { "content": "ANY=s3cret2", "original": null } } }),
        json!({ "hook_event_name": "BeforeTool", "tool_name": "write_file", "tool_input": { "file_path": "a", "content": "b\n\"c\"" } }),
        json!({ "hook_event_name": "UserPromptSubmit", "prompt": "my password: s3cret3", "permission_mode": "plan" }),
        json!({ "hook_event_name": "Unknown", "api_key": "s3cret4" }),
    ];
    for mut payload in payloads.iter().chain(&payloads).cloned() {
        payload["cwd"] = "/home/a/shop".into();
        let mut command = fixture.build_command();
        command
            .args(["record", "suite/a.toml"])
            .env_remove("CLAUDE_PROJECT_DIR")
            .env("MY_SECRET", "from-environment");
        command.write_stdin(payload.to_string()).assert().success().stdout("");
    }
    let text = fixture.read_file("suite/a.toml");
    assert!(
        !["s3cret", "/home/a", "from-environment"].iter().any(|secret| text.contains(secret)),
        "{text}"
    );
    assert!(
        text.contains(r#"tool = "Write""#)
            && text.contains(r#"fields = { permission_mode = "plan" }"#),
        "{text}"
    );
    assert_eq!(
        collect_case_field(&fixture.run_json_report(&["--hook", "true"]), "status"),
        ["right"; 5]
    );
}

#[test]
fn record_failure_does_not_block_call() {
    let fixture = TestFixture::new("");
    fixture
        .build_command()
        .args(["record", "suite/a.toml/b.toml"])
        .env_remove("CLAUDE_PROJECT_DIR")
        .write_stdin("{}")
        .assert()
        .code(1);
}

/// Returns the keys that the parser lists in its error `message` about an unknown key.
fn parse_accepted_keys(message: &str) -> BTreeSet<String> {
    let (_, list) = message.split_once("expected").unwrap_or_else(|| panic!("{message}"));
    list.split('`').skip(1).step_by(2).map(String::from).collect()
}

fn collect_schema_keys(schema: &str, pointers: &[&str]) -> BTreeSet<String> {
    let schema: Value = serde_json::from_str(schema).unwrap();
    pointers
        .iter()
        .flat_map(|pointer| {
            schema.pointer(pointer).unwrap()["properties"].as_object().unwrap().keys()
        })
        .cloned()
        .collect()
}

#[rstest]
#[case("", &[""])]
#[case("[[case]]", &["/definitions/case", "/definitions/step"])]
fn scenario_schema_lists_parser_keys(#[case] table: &str, #[case] pointers: &[&str]) {
    let suite = Suite::parse("a.toml", &format!("{table}\nunknown = 1"));
    assert_eq!(
        parse_accepted_keys(&suite.diagnostics()[0].1.cause),
        collect_schema_keys(authoring::SCENARIO_SCHEMA, pointers)
    );
}

#[rstest]
#[case("", "")]
#[case("[[hook]]", "/properties/hook/items")]
#[case("[permissions]", "/properties/permissions")]
#[case("[requirements.x]", "/properties/requirements/additionalProperties")]
#[case("[rules.x]", "/properties/rules/additionalProperties")]
#[case("[fixtures.x]", "/properties/fixtures/additionalProperties")]
fn project_schema_lists_parser_keys(#[case] table: &str, #[case] pointer: &str) {
    let fixture = TestFixture::new("").with_file("hookspec.toml", format!("{table}\nunknown = 1"));
    let error = hookspec::Project::read(fixture.path()).unwrap_err();
    assert_eq!(
        parse_accepted_keys(&error.to_string()),
        collect_schema_keys(authoring::PROJECT_SCHEMA, &[pointer])
    );
    assert!(Hook::manifest(fixture.path().join("hookspec.toml")).is_err());
}

#[test]
fn schemas_list_every_event_and_host() {
    let [scenario, project] = [authoring::SCENARIO_SCHEMA, authoring::PROJECT_SCHEMA]
        .map(|text| serde_json::from_str::<Value>(text).unwrap());
    let events: BTreeSet<_> = Event::list_names().collect();
    for list in [
        &scenario["definitions"]["event"]["enum"],
        &project["properties"]["hook"]["items"]["properties"]["event"]["enum"],
    ] {
        assert_eq!(
            list.as_array().unwrap().iter().filter_map(Value::as_str).collect::<BTreeSet<_>>(),
            events
        );
    }
    assert_eq!(project["properties"]["host"]["enum"], json!(Host::ALL));
}
