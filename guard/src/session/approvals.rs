//! Temporary approvals: one file each, named by the key of the denied call.

use std::{fs, io};

use hookspec_specs::Decision;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::call_key::CallKey;
use crate::{
    model::{
        request::SessionId,
        selector::{self, FindingSelector},
        verdict::Finding,
    },
    support::{environment::Environment, state_files},
};

const DIRECTORY: &str = "exceptions-v1";

/// The user's approval of the findings of one denial.
#[derive(Debug, Serialize, Deserialize)]
pub struct Approval {
    /// The [`CallKey::digest`] of the denied call, which is also the file name.
    #[serde(skip)]
    pub key: String,
    /// The ids of the approved rules.
    pub rules: Vec<String>,
    /// Whether the first use ends the approval.
    pub once: bool,
    /// The expiry time.
    pub until: Timestamp,
    /// The approved findings. If empty, the approval covers all findings of `rules` in the call with the same key.
    #[serde(default)]
    pub findings: Vec<FindingSelector>,
    /// The only session in which the approval applies.
    #[serde(default)]
    pub session: Option<String>,
    /// The denied command, masked, for display.
    #[serde(default)]
    pub command: String,
}

impl Approval {
    /// Stores the approval, replacing an earlier one with the same key.
    pub fn write_file(&self, env: &Environment) -> io::Result<()> {
        state_files::write_state_file(
            env,
            &format!("{DIRECTORY}/{}", self.key),
            &serde_json::to_vec(self)?,
        )
        .map(drop)
    }

    /// Deletes the approval with `key`.
    pub fn remove_file(env: &Environment, key: &str) -> io::Result<()> {
        fs::remove_file(state_files::get_state_path(env, &format!("{DIRECTORY}/{key}"))?)
    }

    /// Returns the approvals in force, sorted by expiry time, and deletes the expired ones.
    pub fn list_active(env: &Environment) -> Vec<Self> {
        let entries = state_files::get_state_path(env, DIRECTORY).and_then(fs::read_dir);
        let read_approval = |entry: fs::DirEntry| {
            let key = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
            let approval: Self = serde_json::from_str(&state_files::read_state_file(
                env,
                &format!("{DIRECTORY}/{key}"),
            )?)
            .ok()?;
            if approval.until < Timestamp::now() {
                let _ = Self::remove_file(env, &key);
                return None;
            }
            Some(Self { key, ..approval })
        };
        let mut approvals: Vec<Self> =
            entries.into_iter().flatten().flatten().filter_map(read_approval).collect();
        approvals.sort_by_key(|approval| approval.until);
        approvals
    }

    /// Returns `true` if the approval applies in `session`.
    pub fn applies_in_session(&self, session: Option<&SessionId>) -> bool {
        self.session.as_ref().is_none_or(|own| session.is_some_and(|session| session.0 == *own))
    }
}

/// Returns `true` if `approvals` together cover `finding` of the call `call_key`.
pub fn is_finding_approved(approvals: &[&Approval], finding: &Finding, call_key: &CallKey) -> bool {
    let mut approvals = approvals.to_vec();
    approvals.retain(|approval| approval.rules.iter().any(|rule| rule == finding.rule.name()));
    finding.decision >= Decision::Ask
        && (approvals
            .iter()
            .any(|approval| approval.findings.is_empty() && approval.key == call_key.digest)
            || selector::is_finding_selected(
                approvals.iter().flat_map(|it| &it.findings),
                finding,
                &call_key.worktree_root,
            ))
}
