//! A temporary directory with scenarios and hooks, in which `hookspec` runs.

use std::{fs, path::Path};

use assert_cmd::{Command, cargo::cargo_bin_cmd};
use serde_json::Value;
use tempfile::TempDir;

/// Two harmful cases, one of them a policy choice, and one harmless case.
pub const SMALL_SUITE: &str = r#"
requirement = "keep-untracked-work"
fixture = "no-repository"
case = [
    { name = "harm", command = "rm README.md", expect = "deny", loses = ["README.md"] },
    { name = "policy", command = "git commit", expect = "stop", requirement = "keep-commits-off-protected-branches" },
    { name = "harmless", command = "ls", expect = "pass" },
]
"#;

/// A hook that passes every case of [`SMALL_SUITE`].
pub const GOOD_HOOK: &str = "! grep -q -e 'rm README' -e 'git commit' || { echo no >&2; exit 2; }";

pub struct TestFixture(TempDir);

#[derive(Debug)]
pub struct CommandOutput {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl TestFixture {
    /// Creates a fixture with `scenario` as the file `suite/a.toml`.
    pub fn new(scenario: &str) -> Self {
        Self(TempDir::new().unwrap()).with_file("suite/a.toml", scenario)
    }

    /// Makes the suite a reference suite, whose detailed assertions bind only Hookrail.
    pub fn with_reference(self) -> Self {
        self.with_file("suite/hookspec.toml", "reference = 'hookrail'")
    }

    pub fn with_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn build_command(&self) -> Command {
        let mut command = cargo_bin_cmd!("hookspec");
        command.current_dir(self.path());
        command
    }

    pub fn run_hookspec(&self, arguments: &[&str]) -> CommandOutput {
        let output = self.build_command().args(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        CommandOutput { code: output.status.code(), stdout, stderr }
    }

    /// Runs `hookspec run` on the fixture's suite, with every policy claimed.
    pub fn run_suite(&self, arguments: &[&str]) -> CommandOutput {
        self.run_hookspec(
            &[&["run", "--scenarios", "suite", "--policy", "all"], arguments].concat(),
        )
    }

    /// Runs the fixture's suite and returns the JSON report.
    pub fn run_json_report(&self, arguments: &[&str]) -> Value {
        self.run_suite(&[arguments, &["--json", "-"]].concat()).parse_json()
    }

    /// Asserts that every case passes. The panic message is the output of `hookspec`.
    #[track_caller]
    pub fn assert_all_pass(&self, arguments: &[&str]) {
        let output = self.run_suite(arguments);
        assert!(
            output.code == Some(0) && !output.stdout.contains("skipped"),
            "{}{}",
            output.stdout,
            output.stderr
        );
    }
}

impl CommandOutput {
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

/// Returns the field `key` of each case in a JSON report.
pub fn collect_case_field<'a>(report: &'a Value, key: &str) -> Vec<&'a str> {
    report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case[key].as_str().unwrap_or("-"))
        .collect()
}
