//! Exclusive access to a store, and the state that persists between captures.

use std::{collections::BTreeSet, fs::File, io, path::PathBuf, time::SystemTime};

use serde::{Deserialize, Serialize};

use super::{
    checksummed_file::{self, ChecksummedFile},
    error::Result,
    journal::{self, Checkpoint, CheckpointTrigger, Journal},
    object_mirror::ObjectMirror,
    objects::list_directory,
    reader::SnapshotReader,
    snapshot::Snapshot,
    store::{self, Store},
};
use crate::{
    git::{
        ObjectId,
        git_config::Head,
        object::as_optional_text,
        stat::{self, FileTime, Stat},
    },
    model::checkpoint_settings::CheckpointSettings,
    support::environment::Environment,
};

/// The file that contains the [`StoreState`]. It is also the lock file.
const STATE_FILE: &str = "state";
/// To flush more files than this, flushing the whole file system is faster.
const MAX_FILES_TO_FLUSH: usize = 512;

/// The results of the last capture. If they are lost, the next capture recomputes them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoreState {
    /// The last observed state of the files.
    pub snapshot: Option<Snapshot>,
    /// The snapshot that the scan cache describes. A capture by path does not update it.
    pub(super) scanned_snapshot: Option<Snapshot>,
    pub head: Head,
    /// A blob with the last observed `GitState`, or `None` if the project had no repository.
    #[serde(with = "as_optional_text")]
    pub git_state: Option<ObjectId>,
    pub mirror: Option<ObjectMirror>,
    /// Whether the project has too many untracked files to save them.
    pub has_too_many_files: bool,
    /// Whether the journal may contain imported checkpoints.
    pub has_imports: bool,
    pub(super) last_sequence: FileTime,
    pub(super) prune_schedule: PruneSchedule,
}

impl StoreState {
    /// Reads the state of `store` without locking it.
    pub fn read(store: &Store) -> Self {
        checksummed_file::read_json(&store.directory.join(STATE_FILE)).unwrap_or_default()
    }
}

/// The values that determine whether pruning is due, without listing the store.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct PruneSchedule {
    pub used_bytes: u64,
    pub due_at_bytes: u64,
    /// Seconds since the Unix epoch.
    pub due_at_time: i64,
    /// The total size and the age, in seconds, for which the schedule was computed.
    pub limits: (u64, u64),
}

/// A store that no other process can modify until this value is dropped.
pub(crate) struct LockedStore<'s> {
    pub env: &'s Environment,
    pub settings: &'s CheckpointSettings,
    pub store: &'s Store,
    pub reader: SnapshotReader<'s>,
    pub journal: Journal,
    pub state: StoreState,
    state_file: ChecksummedFile,
}

impl<'s> LockedStore<'s> {
    pub fn acquire_lock(
        env: &'s Environment,
        settings: &'s CheckpointSettings,
        store: &'s Store,
    ) -> Result<Self> {
        let state_file = ChecksummedFile::open_locked(&store.directory.join(STATE_FILE))?;
        let journal = Journal::new(&store.directory);
        let state = match state_file.parse_json() {
            Some(state) => state,
            None => {
                let last_checkpoint = journal.0.read_last::<Checkpoint>()?;
                let has_imports = last_checkpoint.is_some();
                let snapshot = last_checkpoint.filter(|it| !it.is_imported()).map(|it| it.files);
                StoreState { snapshot, has_imports, ..StoreState::default() }
            }
        };
        let reader = SnapshotReader::new(store);
        Ok(Self { env, settings, store, reader, journal, state, state_file })
    }

    pub fn save_state(&mut self) -> io::Result<()> {
        self.state.prune_schedule.used_bytes += self.store.objects.take_added_bytes();
        self.state_file.write_json(&self.state)
    }

    /// Returns the current time, made strictly greater than every earlier result for this store.
    pub fn next_sequence(&mut self) -> FileTime {
        let now = FileTime::from_system_time(SystemTime::now());
        self.state.last_sequence = now.max(FileTime(self.state.last_sequence.0 + 1));
        self.state.last_sequence
    }

    /// Returns the current time of the file system's clock and the permissions of new files.
    pub(super) fn probe_file_system(&self) -> io::Result<(FileTime, u16)> {
        let file = self.state_file.file();
        let touch_file = || {
            file.set_modified(SystemTime::now())?;
            file.metadata().map(|metadata| Stat::from_metadata(&metadata))
        };
        // After a `stat`, recent kernels give the next change a fine-grained timestamp.
        let stat = touch_file().and_then(|_| touch_file())?;
        Ok((stat.changed, stat.permissions & 0o666))
    }

    /// Records the last observed state as a checkpoint and returns its number. If the newest
    /// checkpoint has the same files, that one is relabeled instead.
    pub fn add_checkpoint(&mut self, trigger: CheckpointTrigger) -> Result<u64> {
        let files =
            self.state.snapshot.clone().ok_or_else(|| io::Error::other("nothing captured"))?;
        let last = self.journal.0.read_last::<Checkpoint>()?;
        let next_number = last.as_ref().map_or(1, |last| last.number.saturating_add(1));
        let same = last.filter(|last| !last.is_imported() && last.files.has_same_files(&files));
        let (tool, subject) = match (trigger, &same) {
            (CheckpointTrigger::Call { tool, subject }, _) => (tool, subject),
            (_, Some(same)) => (same.tool.as_str(), same.subject.as_str()),
            (CheckpointTrigger::Prompt, None) => (journal::PROMPT_TOOL, ""),
            (CheckpointTrigger::Stop, None) => (journal::STOP_TOOL, ""),
            (CheckpointTrigger::Restored, None) => (journal::RESTORED_TOOL, ""),
        };
        let checkpoint = Checkpoint {
            number: same.as_ref().map_or(next_number, |same| same.number),
            time: jiff::Timestamp::now().as_second(),
            sequence: self.next_sequence(),
            tool: tool.into(),
            subject: subject.into(),
            prompt: matches!(trigger, CheckpointTrigger::Prompt)
                || same.as_ref().is_some_and(|same| same.prompt),
            branch: self.state.head.branch.clone(),
            head: self.state.head.commit,
            files,
            migrated: false,
            restored: None,
            safety_net: None,
        };
        let Checkpoint { number, time, sequence, .. } = checkpoint;
        if same.is_none_or(|same| Checkpoint { time, sequence, ..same } != checkpoint) {
            self.journal.0.append_records(&[checkpoint])?;
        }
        Ok(number)
    }

    /// Flushes the objects `ids`, the objects that this process added and the store's records to
    /// disk.
    pub fn flush_objects(&self, ids: impl IntoIterator<Item = ObjectId>) -> io::Result<()> {
        let objects = &self.store.objects;
        let ids: BTreeSet<ObjectId> = ids.into_iter().chain(objects.list_added_ids()).collect();
        let mut paths: BTreeSet<PathBuf> =
            ids.into_iter().flat_map(|id| objects.list_files_of_object(id)).collect();
        if paths.len() > MAX_FILES_TO_FLUSH && stat::flush_file_system(self.state_file.file())? {
            return Ok(());
        }
        paths.extend([self.journal.0.0.clone(), self.store.directory.join(STATE_FILE)]);
        paths.extend(self.store.list_locator_files(self.env)?);
        let parents = paths.iter().flat_map(|path| path.ancestors().skip(1).take(2));
        let directories: BTreeSet<_> = parents.filter(|_| cfg!(unix)).collect();
        for path in paths.iter().map(PathBuf::as_path).chain(directories) {
            match File::options().read(true).write(cfg!(windows)).open(path) {
                Err(error) if stat::is_not_found(&error) => {}
                file => file?.sync_data()?,
            }
        }
        Ok(())
    }

    /// Deletes all records and objects of the store.
    pub fn clear_store(&mut self) -> Result<()> {
        self.state = StoreState::default();
        self.save_state()?;
        let mut entries = list_directory(&self.store.directory)?;
        // Records go first, so that an interruption leaves no record without its objects.
        entries.sort_by_key(|entry| entry.path().is_dir());
        for entry in entries {
            if entry.file_name() != STATE_FILE && entry.file_name() != store::DESCRIPTION_FILE {
                store::remove_path(&entry.path())?;
            }
        }
        Ok(())
    }
}
