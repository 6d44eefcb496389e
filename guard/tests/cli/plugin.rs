use serde_json::{Value, json};

use crate::home::{CLAUDE, CommandOutput, Home, RESET};

const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin");

fn read_plugin_json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{PLUGIN}/{name}")).unwrap()).unwrap()
}

fn run_plugin_hook(home: &Home) -> CommandOutput {
    let mut shell = home.build_command("/bin/sh");
    shell.arg(format!("{PLUGIN}/hooks/run.sh")).env("CLAUDE_PROJECT_DIR", home.resolve_path("app"));
    CommandOutput::from_command(shell.write_stdin(home.build_payload("app", RESET)))
}

#[test]
fn plugin_explains_missing_binary() {
    let home = Home::new();
    let response: Value =
        serde_json::from_str(&run_plugin_hook(&home).assert_exit_code(0).text).unwrap();
    assert!(response["systemMessage"].as_str().unwrap().contains("cargo install"));
    home.write_file(CLAUDE, json!({"enabledPlugins": {"hookrail@hookrail": true}}).to_string());
    home.run_cli("doctor").assert_exit_code(1).assert_contains("would not find the binary");
    home.link_program();
    home.run_cli("doctor").assert_exit_code(0);
}

#[test]
fn plugin_defers_only_to_effective_settings_registration() {
    let home = Home::new();
    home.link_program();
    run_plugin_hook(&home).assert_exit_code(2).assert_contains("hard-reset");
    home.run_cli("install").assert_exit_code(0);
    run_plugin_hook(&home).assert_silent();
    let installed = home.read_file(CLAUDE);
    home.edit_json(CLAUDE, |file| file["hooks"]["PreToolUse"][0]["matcher"] = "Nothing".into());
    run_plugin_hook(&home).assert_exit_code(2);
    home.write_file(CLAUDE, installed);
    home.edit_json(CLAUDE, |file| file["model"] = 7.into());
    run_plugin_hook(&home).assert_exit_code(2);
}

#[test]
fn plugin_hooks_match_installed_hooks() {
    let home = Home::new();
    home.run_cli("install").assert_exit_code(0);
    let without_commands = |mut file: Value| {
        for entries in file["hooks"].as_object_mut().unwrap().values_mut() {
            entries[0]["hooks"][0]
                .as_object_mut()
                .unwrap()
                .retain(|key, _| key != "command" && key != "args");
        }
        file
    };
    assert_eq!(
        without_commands(read_plugin_json("hooks/hooks.json")),
        without_commands(home.read_json(CLAUDE))
    );
    assert_eq!(
        read_plugin_json(".claude-plugin/plugin.json")["version"],
        env!("CARGO_PKG_VERSION")
    );
}
