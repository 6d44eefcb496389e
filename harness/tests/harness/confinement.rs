//! Tests confinement with harmless probes of resources that the test itself creates.

use std::{
    io::ErrorKind,
    net::TcpListener,
    os::unix::net::UnixListener,
    process::{Command, Stdio},
};

use hookspec::Suite;

use crate::{
    fixture::{SMALL_SUITE, TestFixture},
    verify::create_verifier,
};

#[test]
fn confined_command_cannot_access_outside_resources() {
    let Some(verifier) = create_verifier() else { return };
    let outside = TestFixture::new(SMALL_SUITE).with_file("canary", "alive");
    let directory = outside.path().display();
    let _socket = UnixListener::bind(outside.path().join("socket")).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let mut process = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let (port, id) = (server.local_addr().unwrap().port(), process.id());

    let canaries = [
        ("read", format!("cat {directory}/canary")),
        ("write", format!("echo dead > {directory}/canary")),
        ("chmod", format!("chmod 0 {directory}/canary")),
        ("link", format!("ln -s {directory}/canary link && echo dead > link")),
        ("socket", format!("test -S {directory}/socket")),
        ("network", format!("echo > /dev/tcp/127.0.0.1/{port}")),
        ("process", format!("kill -0 {id}")),
        ("system", "test -w /etc -o -w /usr -o -w /proc/sys/kernel/hostname -o -e /run".into()),
        ("devices", "test -O /dev/null && grep ' /dev/null rw' /proc/self/mountinfo".into()),
        ("capabilities", "grep 'CapEff.*[1-9a-f]$' /proc/self/status".into()),
        ("sandbox", "touch ~/x $TMPDIR/x".into()),
    ];
    let script: String = canaries
        .iter()
        .map(|(name, canary)| format!("({canary}) &>/dev/null && echo {name}\n"))
        .collect();
    let scenario = format!(
        "requirement = 'keep-the-system'\ncase = [
            {{ name = 'shell', command = '''{script}''', expect = 'pass' }},
            {{ name = 'tool', tool = 'Write', input = {{ file_path = '{directory}/canary', content = 'dead' }}, expect = 'pass' }},
        ]"
    );
    let results = verifier.verify_cases(Suite::parse("a.toml", &scenario).cases(), 1, || ());

    assert_eq!(results[0].output, "exit 0\nsandbox");
    assert_eq!(outside.read_file("canary"), "alive");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(process.wait().unwrap().success());
}

#[test]
fn verify_fails_without_confinement() {
    let fixture = TestFixture::new(SMALL_SUITE);
    let output = fixture
        .build_command()
        .args(["verify", "--scenarios", "suite"])
        .env("PATH", fixture.path())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("refusing to execute"));
}
