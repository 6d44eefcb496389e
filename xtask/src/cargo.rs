//! Runs cargo to build the guard and to locate the target directory.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Builds the guard with the cargo profile `profile` and returns the path of the binary.
pub fn build_hookrail(profile: &str) -> Result<PathBuf> {
    let format = "--message-format=json-render-diagnostics";
    let messages = run_cargo(&["build", "--package", "hookrail", "--profile", profile, format])?;
    let binary = messages.iter().rev().find_map(|message| message["executable"].as_str());
    Ok(binary.context("cargo built no binary")?.into())
}

/// Returns the path of the directory `name` in cargo's target directory.
pub fn get_output_directory(name: &str) -> Result<PathBuf> {
    let messages = run_cargo(&["metadata", "--no-deps", "--format-version", "1"])?;
    let target = messages.iter().find_map(|message| message["target_directory"].as_str());
    Ok(PathBuf::from(target.context("cargo metadata has no target_directory")?).join(name))
}

fn run_cargo(arguments: &[&str]) -> Result<Vec<Value>> {
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .current_dir(crate::get_workspace_root())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start cargo")?;
    ensure!(output.status.success(), "`cargo {}` failed", arguments[0]);
    Ok(serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .collect::<Result<_, _>>()?)
}
