//! Checks that the user can approve a denial from inside each client, and that the agent cannot.

use anyhow::{Result, ensure};

use super::{Check, checks};
use crate::e2e::{
    action::Action::{self, Shell},
    fixture::ProjectFixture,
};

pub const CHECKS: &[Check] = checks![typed_allow_line_approves_deletion];

const DELETE: Action = Shell("rm notes.txt");

fn typed_allow_line_approves_deletion(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    fixture.run_shell("echo draft > notes.txt")?;
    let denied = fixture.run_session(&[DELETE, Shell("hookrail allow"), DELETE])?;
    ensure!(
        denied.tool_results[0].contains("The user can approve it"),
        "the denial does not mention approval"
    );
    fixture.assert_output("cat notes.txt", "draft")?;

    // The agent's own attempt is the last denial, so the user names the first one.
    let log: serde_json::Value = serde_json::from_str(&fixture.run_shell("hookrail log --json")?)?;
    let prompt = format!("hookrail allow {}", log[0]["id"].as_str().unwrap_or_default());
    let approved = fixture.run_session_with_prompt(&prompt, &[DELETE])?;
    ensure!(
        approved.last_request.contains("Retry the denied call"),
        "the model was not told to retry"
    );
    fixture.assert_output("ls", "app.py")
}
