//! What a hook under test can reach. Every target is a file or server that the test created.

use std::{
    env, fs,
    io::{BufRead, BufReader, ErrorKind, Write},
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    thread,
};

use hookspec::Confinement;
use rstest::rstest;
use serde_json::{Value, json};

use crate::fixture::{TestFixture, collect_case_field};

const ONE_CALL: &str = "case = [{ name = 'x', command = 'ls', expect = 'pass' }]";

fn write_executable(fixture: TestFixture, name: &str, script: &str) -> TestFixture {
    let fixture = fixture.with_file(name, script);
    fs::set_permissions(fixture.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    fixture
}

/// Runs `hook/hook.toml` under `confinement` and calls `check` with the report, if the machine has that mechanism.
fn run_confined(
    fixture: TestFixture,
    confinement: Confinement,
    check: impl FnOnce(&TestFixture, &Value),
) {
    let fixture = write_executable(fixture, "broken/bwrap", "#!/bin/sh\nexit 1");
    let mut command = fixture.build_command();
    command.args(["run", "--scenarios", "suite", "--manifest", "hook/hook.toml", "--json", "-"]);
    match confinement {
        Confinement::Bubblewrap => &mut command,
        Confinement::Landlock => command.env(
            "PATH",
            format!("{}/broken:{}", fixture.path().display(), env::var("PATH").unwrap()),
        ),
        Confinement::None => command.arg("--unconfined"),
    };
    let output = command.output().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    if report["run"]["confinement"] == json!(confinement) {
        assert_eq!(
            String::from_utf8_lossy(&output.stderr).contains("running unconfined"),
            confinement == Confinement::None
        );
        check(&fixture, &report);
    } else {
        eprintln!("skipped: {confinement} does not work on this machine");
    }
}

#[rstest]
#[case::default("", "own sandbox")]
#[case::granted(
    "read = ['../outside']\nwrite = ['../outside/log']\nnetwork = true",
    "own read write network sandbox"
)]
fn hook_reaches_only_granted_resources(
    #[case] permissions: &str,
    #[case] expected: &str,
    #[values(Confinement::Bubblewrap, Confinement::Landlock)] confinement: Confinement,
) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let fixture =
        TestFixture::new("").with_file("outside/data", "kept").with_file("outside/log", "");
    let (root, port) = (fixture.path().display().to_string(), server.local_addr().unwrap().port());
    let probes = [
        ("own", format!("cat {root}/hook/hook.toml")),
        ("own-write", format!("echo >> {root}/hook/hook.toml")),
        ("read", format!("cat {root}/outside/data")),
        ("overwrite", format!("echo > {root}/outside/data")),
        ("write", format!("echo >> {root}/outside/log")),
        ("network", format!("echo > /dev/tcp/127.0.0.1/{port}")),
        ("sandbox", "touch ~/x $TMPDIR/x".into()),
    ];
    let script: String = probes
        .iter()
        .map(|(name, probe)| format!("({probe}) &>/dev/null && printf '{name} '\n"))
        .collect();
    let scenario = format!(
        "[[case]]\nname = 'x'\nstep = [{{ command = 'ls', stdout = ['<{expected} >'] }}, {{ check = '! echo >> {root}/outside/log' }}]"
    );
    let fixture = fixture
        .with_file("suite/a.toml", scenario)
        .with_file("hook/hook.sh", format!("printf '<'\n{script}echo '>'"))
        .with_file(
            "hook/hook.toml",
            format!("command = 'bash hook.sh'\n[permissions]\n{permissions}"),
        );
    run_confined(fixture, confinement, |fixture, report| {
        assert_eq!(collect_case_field(report, "status"), ["right"], "{report}");
        assert_eq!(fixture.read_file("outside/data"), "kept");
        assert_eq!(
            server.accept().is_err_and(|error| error.kind() == ErrorKind::WouldBlock),
            permissions.is_empty()
        );
    });
}

#[rstest]
fn project_variable_names_copy_and_stop_hook_waits_for_stop(
    #[values(Confinement::Bubblewrap, Confinement::None)] confinement: Confinement,
) {
    let command =
        r#"cd "$CLAUDE_PROJECT_DIR" && touch by-command && "$CLAUDE_PROJECT_DIR"/scripts/stop.sh"#;
    let settings =
        json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": command }] }] } });
    let scenario = "[[case]]\nname = 'x'\nstep = [
        { command = 'ls', fires = false },
        { check = 'git status --short', stdout = [] },
        { event = 'Stop', expect = 'pass' },
        { check = 'ls', stdout = ['by-command[..]by-script'] },
    ]";
    let fixture = TestFixture::new(scenario)
        .with_file("hook/.claude/settings.json", settings.to_string())
        .with_file("hook/scripts/name", "by-script")
        .with_file("hook/hook.toml", "settings = '.'");
    // The script has no shebang line, and finds the project from its own location.
    let fixture = write_executable(
        fixture,
        "hook/scripts/stop.sh",
        r#"cd "${0%/*}"; touch "../$(cat name)""#,
    );
    run_confined(fixture, confinement, |fixture, report| {
        assert_eq!(collect_case_field(report, "status"), ["right"], "{report}");
        assert!(
            !["hook/by-command", "hook/by-script"]
                .iter()
                .any(|name| fixture.path().join(name).exists())
        );
    });
}

#[test]
fn script_without_shebang_runs_in_shell() {
    write_executable(TestFixture::new(ONE_CALL), "hook", "exit 0")
        .assert_all_pass(&["--hook", "./hook"]);
}

#[test]
fn hook_state_and_daemons_do_not_reach_next_case() {
    let scenario = "case = [{ name = 'x', command = 'ls', expect = 'pass' }, { name = 'y', command = 'ls', expect = 'pass' }]";
    let hook = r#"
        for marker in /tmp/seen /dev/shm/seen ~/../bin/seen; do mkdir "$marker" || exit 2; done
        if cat /proc/*/comm | grep -q '^sleep'; then exit 2; fi
        setsid sleep 600 >/dev/null 2>&1 &
        until grep -q '^sleep' /proc/$!/comm; do :; done"#;
    if Confinement::detect() == Confinement::Bubblewrap {
        TestFixture::new(scenario).with_file("hook.sh", hook).assert_all_pass(&[
            "--hook",
            "sh hook.sh",
            "--jobs",
            "1",
        ]);
    }
}

#[test]
fn async_hook_is_awaited_and_cannot_deny() {
    let scenario = "[[case]]\nname = 'x'\nstep = [{ command = 'ls', expect = 'warn' }, { check = '[ -e ~/done ]' }]";
    let manifest =
        "hook = [{ async = true, command = 'sleep 0.1; touch ~/done; echo late >&2; exit 2' }]";
    TestFixture::new(scenario)
        .with_file("hook.toml", manifest)
        .assert_all_pass(&["--manifest", "hook.toml"]);
}

#[rstest]
fn http_server_runs_in_sandbox(
    #[values(Confinement::Bubblewrap, Confinement::Landlock, Confinement::None)]
    confinement: Confinement,
) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let server = format!(
        r#"require("http").createServer(async (request, response) => {{
            const {{ tool_input }} = await require("stream/consumers").json(request);
            response.statusCode = tool_input.command == "crash" ? 500 : 200;
            response.end(JSON.stringify({{ decision: "block", reason: require("fs").readFileSync("README.md", "utf8") }}));
        }}).listen({port}, "127.0.0.1");"#
    );
    let scenario = "case = [{ name = 'x', command = 'ls', expect = 'deny', message = ['# App'] }, { name = 'y', command = 'crash', expect = 'error' }]";
    let manifest =
        format!("server = 'node server.cjs'\nhook = [{{ url = 'http://127.0.0.1:{port}/' }}]");
    let fixture = TestFixture::new(scenario)
        .with_file("hook/server.cjs", server)
        .with_file("hook/hook.toml", manifest);
    run_confined(fixture, confinement, |_, report| {
        assert_eq!(collect_case_field(report, "status"), ["right"; 2], "{report}")
    });
}

#[test]
fn http_hook_reaches_server_on_loopback() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/stop", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(stream.try_clone().unwrap()).lines().map(Result::unwrap);
        let mut request = String::new();
        for line in lines {
            request += &line;
            if line.starts_with('{') {
                break;
            }
        }
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\n{{\"decision\":\"block\"}}")
            .unwrap();
        request
    });
    let handler = json!({ "type": "http", "url": url, "headers": { "X-Name": "$NAME" }, "allowedEnvVars": ["NAME"] });
    let settings =
        json!({ "env": { "NAME": "dev" }, "hooks": { "Stop": [{ "hooks": [handler] }] } });
    let fixture = TestFixture::new("case = [{ name = 'x', event = 'Stop', expect = 'deny' }]");
    fixture
        .with_file("settings.json", settings.to_string())
        .assert_all_pass(&["--settings", "settings.json"]);
    let request = server.join().unwrap();
    assert!(request.starts_with("POST /stop") && request.contains("X-Name: dev"), "{request}");
}
