//! The state of one session between its events, in the user's state directory.

use std::{
    io,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{
    change_log::{RecordedCallId, SessionKey},
    created_files::CreatedFiles,
    lost_data::LossNotice,
};
use crate::{
    checkpoint::{
        checksummed_file::{self, ChecksummedFile},
        error::Result,
        json_lines::FORMAT_VERSION,
        store::StoreId,
    },
    git::stat::FileTime,
    model::request::SessionId,
    support::{digest, environment::Environment, files, platform, state_files},
};

const DIRECTORY: &str = "sessions-v2";
/// The directory in which version 1 kept the [`CreatedFiles`] of each session.
const VERSION_1_DIRECTORY: &str = "made-v1";

/// A call whose post-tool event has not arrived, or that runs in the background.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UnfinishedCall {
    pub id: RecordedCallId,
    /// Equal for the pre-tool and the post-tool event of a call.
    pub event_key: String,
    pub subagent: Option<String>,
    /// The stores in which the call is open.
    pub stores: Vec<StoreId>,
    /// False once a later event has ended the call provisionally.
    pub is_active: bool,
    pub is_background: bool,
}

/// What is known about one session.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SessionRecord {
    version: u32,
    started_at: FileTime,
    /// The start time of the current turn, which also identifies it.
    pub(super) turn: FileTime,
    pub(super) has_prompt_events: bool,
    pub(super) has_post_tool_events: bool,
    pub(super) calls: Vec<UnfinishedCall>,
    /// The stores in which the session has recorded calls.
    pub(super) stores: Vec<StoreId>,
    /// The reports of lost data that no post-tool event has delivered.
    pub(super) loss_reports: Vec<(RecordedCallId, LossNotice)>,
    /// The files that the session created or copied.
    pub created_files: CreatedFiles,
}

impl SessionRecord {
    /// Reads the record of `session` without locking it. An unreadable record counts as empty, so
    /// that nothing is attributed to the session.
    pub fn read(env: &Environment, session: Option<&SessionId>) -> Self {
        let Some(session) = session else { return Self::default() };
        Self::read_by_key(env, &SessionKey::new(Some(session)))
            .unwrap_or_else(|| Self::read_version_1(env, &session.0))
    }

    pub(super) fn read_by_key(env: &Environment, session: &SessionKey) -> Option<Self> {
        checksummed_file::read_json(&get_record_path(env, session).ok()?)
            .filter(Self::is_current_version)
    }

    fn read_version_1(env: &Environment, session_id: &str) -> Self {
        let name =
            format!("{VERSION_1_DIRECTORY}/{}.json", digest::hash_to_file_name([session_id]));
        let json =
            state_files::get_state_path(env, &name).and_then(|path| files::read_bytes(&path));
        let created_files = json.ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self { created_files: created_files.unwrap_or_default(), ..Self::default() }
    }

    fn is_current_version(&self) -> bool {
        self.version == FORMAT_VERSION
    }

    /// Returns the time of the session's first recorded event.
    pub fn get_start_time(&self) -> Option<SystemTime> {
        self.is_current_version().then(|| convert_to_system_time(self.started_at))
    }
}

pub(super) fn convert_to_system_time(time: FileTime) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(time.0.max(0) as u64)
}

/// A session record that no other hook can modify until this value is dropped.
pub(super) struct LockedRecord {
    pub record: SessionRecord,
    /// `None` if the state directory is unusable, in which case the record is not saved.
    file: Option<ChecksummedFile>,
}

impl LockedRecord {
    pub fn acquire_lock(env: &Environment, session: &SessionKey) -> Self {
        let open_file = || -> Result<ChecksummedFile> {
            let path = get_record_path(env, session)?;
            if !path.exists() {
                path.parent().map(platform::create_private_directory).transpose()?;
            }
            ChecksummedFile::open_locked(&path)
        };
        let file = open_file().ok();
        let stored = file
            .as_ref()
            .and_then(ChecksummedFile::parse_json)
            .filter(SessionRecord::is_current_version);
        let record = stored.unwrap_or_else(|| {
            let now = FileTime::from_system_time(SystemTime::now());
            let previous = SessionRecord::read_version_1(env, session.as_str());
            SessionRecord { version: FORMAT_VERSION, started_at: now, turn: now, ..previous }
        });
        Self { record, file }
    }

    /// Saves the record. After a failure, the session's calls are ended by the store's timeout.
    pub fn save_record(&mut self) {
        if let Some(file) = &mut self.file {
            let _ = file.write_json(&self.record);
        }
    }
}

/// Deletes the records of sessions that have been inactive for a week, and the state of version 1.
pub(super) fn remove_expired_records(env: &Environment) {
    for directory in [DIRECTORY, VERSION_1_DIRECTORY, "session-worktrees-v1"] {
        state_files::remove_expired_files(env, directory);
    }
}

fn get_record_path(env: &Environment, session: &SessionKey) -> io::Result<PathBuf> {
    state_files::get_state_path(
        env,
        &format!("{DIRECTORY}/{}", digest::hash_to_file_name([session.as_str()])),
    )
}
