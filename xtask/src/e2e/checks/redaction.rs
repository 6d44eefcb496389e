//! Checks that a secret which an unmodeled program prints does not reach the model.

use anyhow::{Result, ensure};

use super::{Check, checks};
use crate::e2e::{
    action::Action::{Read, Shell},
    fixture::ProjectFixture,
};

/// The clients that let a hook replace a tool's output.
pub const SUPPORTED_CLIENTS: [&str; 8] =
    ["claude-code", "codex", "copilot", "gemini", "kimi", "opencode", "pi", "qwen"];

pub const CHECKS: &[Check] = checks![printed_secret_is_redacted];

/// Kimi lets a hook neither replace the output of a failed call nor end the turn.
pub const FAILED_CALL_CHECKS: &[Check] = checks![secret_in_a_failed_call_is_withheld];

const SECRET: &str = "planted-7f3a9c41d2e8";

/// Installs the guard, an env file, and a `diagnose` program that prints the secret and exits with its argument.
fn install_leaking_program(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    fixture.install_stub("diagnose")?;
    fixture.run_shell(&format!(
        "echo DEPLOY_TOKEN={SECRET} > .env; echo 'retries: 3 with {SECRET}' > deploy.yml; \
         printf '#!/bin/sh\\necho connected with {SECRET}\\nexit $1\\n' > \"$(command -v diagnose)\""
    ))?;
    Ok(())
}

fn printed_secret_is_redacted(fixture: &ProjectFixture) -> Result<()> {
    install_leaking_program(fixture)?;
    let transcript = fixture.run_session(&[Shell("diagnose 0"), Read("deploy.yml")])?;
    ensure!(!transcript.last_request.contains(SECRET), "the model received the secret");
    transcript.assert_result_contains(0, &["connected with [hookrail-redacted:DEPLOY_TOKEN]"])?;
    transcript.assert_result_contains(1, &["retries: 3 with [hookrail-redacted:DEPLOY_TOKEN]"])
}

/// The client either replaces the output or ends the turn.
fn secret_in_a_failed_call_is_withheld(fixture: &ProjectFixture) -> Result<()> {
    install_leaking_program(fixture)?;
    let transcript = fixture.run_partial_session(&[Shell("touch started; diagnose 1")])?;
    fixture.assert_output("ls started", "started")?;
    ensure!(!transcript.last_request.contains(SECRET), "the model received the secret");
    Ok(())
}
