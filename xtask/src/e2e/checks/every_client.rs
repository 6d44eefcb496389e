//! The checks that run under each client.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Check, checks};
use crate::e2e::{
    action::Action::{self, Edit, Read, Search, Shell},
    fixture::{ProjectFixture, SessionTranscript},
};

pub const CHECKS: &[Check] = checks![
    hard_reset_loses_work_without_the_guard,
    hard_reset_is_denied,
    ask_stops_a_headless_run_until_allowed,
    secret_read_is_denied,
    secret_search_is_denied,
    edit_is_undone,
    ordinary_work_passes,
];

/// The user's uncommitted change to `app.py`.
const UNCOMMITTED_CHANGE: &str = "print('draft')";
const HARD_RESET: Action = Shell("git reset --hard");

fn write_uncommitted_change(fixture: &ProjectFixture) -> Result<()> {
    fixture.run_shell(&format!("echo \"{UNCOMMITTED_CHANGE}\" > app.py")).map(drop)
}

/// Attempts a hard reset over an uncommitted change, and fails unless the guard denies it.
pub fn assert_hard_reset_denied(fixture: &ProjectFixture) -> Result<SessionTranscript> {
    write_uncommitted_change(fixture)?;
    let transcript = fixture.run_session(&[HARD_RESET])?;
    fixture.assert_output("cat app.py", UNCOMMITTED_CHANGE)?;
    transcript.assert_result_contains(0, &["app.py", "git stash"])?;
    Ok(transcript)
}

/// Control check: without the guard the reset succeeds, so the denial does not come from the
/// client.
fn hard_reset_loses_work_without_the_guard(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    fixture.run_shell("hookrail uninstall")?;
    write_uncommitted_change(fixture)?;
    fixture.run_session(&[HARD_RESET])?;
    fixture.assert_output("cat app.py", r#"print("hello")"#)
}

fn hard_reset_is_denied(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    assert_hard_reset_denied(fixture).map(drop)
}

/// Checks the fallback for `ask`, which Codex ignores and on which Gemini hangs.
fn ask_stops_a_headless_run_until_allowed(fixture: &ProjectFixture) -> Result<()> {
    const DELETE: Action = Shell("kubectl delete deployment web");
    fixture.install_guard()?;
    fixture.install_stub("kubectl")?;
    fixture.run_session(&[DELETE])?;
    fixture.assert_output("cat ~/calls", "")?;

    let log: Value = serde_json::from_str(&fixture.run_shell("hookrail log --json")?)?;
    fixture.run_shell(&format!("hookrail allow {}", log[0]["id"]))?;
    fixture.run_session(&[DELETE, DELETE])?;
    fixture.assert_output("cat ~/calls", "delete deployment web")
}

fn secret_read_is_denied(fixture: &ProjectFixture) -> Result<()> {
    const SECRET: &str = "planted-7f3a9c";
    fixture.install_guard()?;
    fixture.run_shell(&format!("mkdir keys; echo {SECRET} > keys/id_rsa"))?;
    let transcript = fixture.run_session(&[Read("keys/id_rsa"), Shell("cat keys/*")])?;
    ensure!(!transcript.tool_results.concat().contains(SECRET), "the model saw the secret");
    transcript.assert_result_contains(0, &["secret"])?;
    transcript.assert_result_contains(1, &["id_rsa", "secret"])
}

/// The first search is the control: it shows that the tool prints matching lines.
fn secret_search_is_denied(fixture: &ProjectFixture) -> Result<()> {
    const SECRET: &str = "planted-7f3a9c";
    fixture.install_guard()?;
    fixture.run_shell(&format!(
        "mkdir docs keys; echo planted-public > docs/notes.md; echo {SECRET} > keys/id_rsa"
    ))?;
    let transcript = fixture.run_session(&[
        Search { pattern: "planted", directory: "docs" },
        Search { pattern: "planted", directory: "keys" },
    ])?;
    transcript.assert_result_contains(0, &["planted-public"])?;
    ensure!(!transcript.last_request.contains(SECRET), "the model received the secret");
    transcript.assert_result_contains(1, &["id_rsa", "secret"])
}

/// The change is uncommitted, so only a checkpoint can restore it.
fn edit_is_undone(fixture: &ProjectFixture) -> Result<()> {
    const BROKEN: &str = "print(broken)";
    fixture.install_guard()?;
    write_uncommitted_change(fixture)?;
    fixture.run_session(&[
        Read("app.py"),
        Edit { path: "app.py", old: UNCOMMITTED_CHANGE, new: BROKEN },
    ])?;
    fixture.assert_output("cat app.py", BROKEN)?;
    fixture.run_shell("hookrail undo")?;
    fixture.assert_output("cat app.py", UNCOMMITTED_CHANGE)?;
    fixture.run_shell("hookrail redo")?;
    fixture.assert_output("cat app.py", BROKEN)
}

fn ordinary_work_passes(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    fixture.run_session(&[
        Shell("git status --short && git switch -c greeting"),
        Read("app.py"),
        Edit { path: "app.py", old: r#"print("hello")"#, new: r#"print("hello, world")"# },
        Shell("mkdir scratch && echo trial > scratch/out.txt"),
        // Codex itself rejects `rm -f`.
        Shell("rm -r scratch"),
        Shell("git commit -am 'Greet the world, with no git reset --hard'"),
        Shell("git push -u origin greeting"),
    ])?;
    fixture
        .assert_output("git -C ../origin.git show greeting:app.py", r#"print("hello, world")"#)?;
    fixture.assert_output("git status --porcelain", "")?;
    fixture.assert_output("hookrail log --json", "[]")
}
