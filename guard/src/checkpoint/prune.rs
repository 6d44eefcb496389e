//! Deletes the checkpoints that exceed the age or size limit, and the objects that only they need.

use std::{
    collections::{HashMap, HashSet},
    fs,
};

use super::{
    error::Result,
    git_state::GitState,
    journal::Checkpoint,
    locked_store::{LockedStore, PruneSchedule, StoreState},
    object_mirror,
    snapshot::Snapshot,
    store::{self, Store},
};
use crate::git::{
    object::{self, ObjectId},
    stat::FileTime,
};

/// The age limit never reduces the number of checkpoints below this.
const MIN_CHECKPOINTS_BY_AGE: usize = 10;
/// The size limit never reduces the number of checkpoints below this.
const MIN_CHECKPOINTS_BY_SIZE: usize = 2;
const SECONDS_PER_DAY: i64 = 24 * 60 * 60;

/// The records that a caller keeps in the store in addition to its checkpoints.
pub(crate) struct RetainedRecords {
    /// The sequence of each record, and the blobs that it needs.
    pub records: Vec<(FileTime, Vec<ObjectId>)>,
    /// Nothing from this time on is pruned.
    pub protected_since: FileTime,
}

fn get_limits(locked: &LockedStore) -> (u64, u64) {
    (locked.settings.max_total_bytes, locked.settings.max_age.as_secs())
}

/// Returns whether [`prune_store`] should be called. Reads nothing.
pub(crate) fn is_pruning_due(locked: &LockedStore) -> bool {
    let schedule = &locked.state.prune_schedule;
    schedule.used_bytes > schedule.due_at_bytes
        || jiff::Timestamp::now().as_second() >= schedule.due_at_time
        || schedule.limits != get_limits(locked)
}

/// Prunes the store. Before any object is deleted, `remove_records` must delete the caller's records
/// that are older than its argument.
pub(crate) fn prune_store(
    locked: &mut LockedStore,
    mut retained: RetainedRecords,
    remove_records: impl FnOnce(FileTime) -> Result<()>,
) -> Result<()> {
    let (store, now) = (locked.store, jiff::Timestamp::now().as_second());
    let (max_bytes, max_age) = get_limits(locked);
    let max_age = i64::try_from(max_age).unwrap_or(i64::MAX);
    let mut checkpoints = locked.journal.list_checkpoints()?;
    let files = store.objects.list_all_files()?;
    let mut marker =
        ObjectMarker { locked, sizes: HashMap::new(), live: HashSet::new(), used_bytes: 0 };
    files.iter().for_each(|file| *marker.sizes.entry(file.id).or_default() += file.disk_bytes);

    // A generation is needed by the records from before the start of the next one. The newest
    // retired one is not counted, so that one `git gc` of a large repository evicts nothing.
    let generations = object_mirror::list_generations(&store.directory);
    let get_directory =
        |generation| object_mirror::get_generation_directory(&store.directory, generation);
    let mut retired: Vec<(FileTime, u64)> = (generations.array_windows().skip(1).rev())
        .map(|&[next, generation]| {
            (next, object_mirror::compute_exclusive_size(&get_directory(generation)))
        })
        .collect();
    let total_bytes =
        marker.sizes.values().chain(retired.iter().map(|(_, size)| size)).sum::<u64>();
    // Pruning well below the limit keeps the next checkpoint from pruning again.
    let capacity = if total_bytes > max_bytes { max_bytes / 4 * 3 } else { u64::MAX };

    let state = &locked.state;
    let permanent = checkpoints.iter().filter(|it| it.safety_net.is_some()).map(|it| &it.files);
    for snapshot in permanent.chain(&state.snapshot).chain(&state.scanned_snapshot) {
        marker.mark_snapshot(snapshot)?;
    }
    if let Some(id) = state.git_state {
        let git_state = locked.reader.read_json::<GitState>(id).ok();
        marker.mark_objects(
            git_state.iter().flat_map(GitState::list_object_ids).chain([id]),
            false,
        )?;
    }
    retained.records.sort_by_key(|(sequence, _)| *sequence);
    let newest_first: Vec<&Checkpoint> =
        checkpoints.iter().rev().filter(|it| it.safety_net.is_none()).collect();
    let mut cutoff = FileTime::default();
    for (rank, checkpoint) in newest_first.iter().enumerate() {
        let mut marked = marker.mark_snapshot(&checkpoint.files)?;
        let is_oldest = rank + 1 == newest_first.len();
        while let Some((_, ids)) =
            retained.records.pop_if(|(sequence, _)| is_oldest || *sequence >= checkpoint.sequence)
        {
            marked.extend(marker.mark_objects(ids, false)?);
        }
        while let Some((_, size)) =
            retired.pop_if(|(retired_at, _)| *retired_at >= checkpoint.sequence)
        {
            marker.used_bytes += size;
        }
        // A checkpoint was the current state until the next one was saved.
        let Some(next) = rank.checked_sub(1).map(|rank| newest_first[rank]) else { continue };
        let is_expired = rank >= MIN_CHECKPOINTS_BY_AGE && now.saturating_sub(next.time) > max_age;
        let is_over_capacity = rank >= MIN_CHECKPOINTS_BY_SIZE && marker.used_bytes > capacity;
        if (is_expired || is_over_capacity) && next.sequence <= retained.protected_since {
            marked.iter().for_each(|id| _ = marker.live.remove(id));
            cutoff = next.sequence;
            break;
        }
    }
    if newest_first.is_empty() {
        marker.mark_objects(retained.records.into_iter().flat_map(|(_, ids)| ids), false)?;
    }
    let live = marker.live;

    // Records go first, so that an interruption leaves only objects that nothing needs.
    if cutoff != FileTime::default() {
        checkpoints
            .retain(|checkpoint| checkpoint.safety_net.is_some() || checkpoint.sequence >= cutoff);
        remove_records(cutoff)?;
        locked.journal.0.replace_records(&checkpoints)?;
        for &[_, generation] in generations.array_windows().filter(|[next, _]| *next < cutoff) {
            store::remove_path(&get_directory(generation))?;
        }
    }
    let mut used_bytes = 0;
    // A chunk list goes before its chunks, since its existence implies theirs.
    for file in files.iter().rev() {
        if live.contains(&file.id) {
            used_bytes += file.disk_bytes;
        } else {
            fs::remove_file(&file.path)?;
        }
    }
    store.objects.remove_temporary_files()?;
    remove_abandoned_stores(locked, now.saturating_sub(max_age));
    locked.state.prune_schedule = PruneSchedule {
        used_bytes,
        due_at_bytes: max_bytes.max(used_bytes + max_bytes / 8),
        due_at_time: now + (max_age / 8).min(SECONDS_PER_DAY),
        limits: get_limits(locked),
    };
    Ok(locked.save_state()?)
}

/// Schedules the first pruning of a store that has nothing to prune yet.
pub(crate) fn initialize_schedule(locked: &mut LockedStore) {
    let (limits, schedule) = (get_limits(locked), &mut locked.state.prune_schedule);
    let interval = i64::try_from(limits.1 / 8).unwrap_or(i64::MAX).min(SECONDS_PER_DAY);
    (schedule.due_at_bytes, schedule.limits) = (limits.0, limits);
    schedule.due_at_time = jiff::Timestamp::now().as_second() + interval;
}

/// Finds the store's own objects that are reachable from given ones.
struct ObjectMarker<'m> {
    locked: &'m LockedStore<'m>,
    /// The disk usage of each of the store's own objects.
    sizes: HashMap<ObjectId, u64>,
    live: HashSet<ObjectId>,
    used_bytes: u64,
}

impl ObjectMarker<'_> {
    fn mark_snapshot(&mut self, snapshot: &Snapshot) -> Result<Vec<ObjectId>> {
        let mut marked =
            self.mark_objects([snapshot.modes, snapshot.excluded].into_iter().flatten(), false)?;
        marked.extend(self.mark_objects([snapshot.tree], true)?);
        Ok(marked)
    }

    /// Marks `ids` and what they refer to, and returns the objects that were not marked before.
    fn mark_objects(
        &mut self,
        ids: impl IntoIterator<Item = ObjectId>,
        are_trees: bool,
    ) -> Result<Vec<ObjectId>> {
        let objects = &self.locked.store.objects;
        let mut stack: Vec<(ObjectId, bool)> = ids.into_iter().map(|id| (id, are_trees)).collect();
        let mut marked = Vec::new();
        while let Some((id, is_tree)) = stack.pop() {
            // A tree that the store lacks is committed, and so is all that it contains.
            let Some(size) = self.sizes.get(&id).filter(|_| self.live.insert(id)) else { continue };
            self.used_bytes += size;
            marked.push(id);
            if is_tree {
                let tree = objects.read_loose_object(id)?.unwrap_or_default();
                stack.extend(
                    object::parse_tree(&tree, id.kind())
                        .map(|(_, entry)| (entry.id, entry.as_tree_id().is_some())),
                );
            } else {
                stack.extend(objects.list_chunks(id).into_iter().map(|chunk| (chunk, false)));
            }
        }
        Ok(marked)
    }
}

/// Deletes the stores of deleted projects that have not been used since `oldest_time`, in seconds.
fn remove_abandoned_stores(locked: &LockedStore, oldest_time: i64) {
    for id in Store::list_ids(locked.env).unwrap_or_default() {
        if let Ok(Some(other)) = Store::find_by_id(locked.env, &id)
            && other.id != locked.store.id
            && matches!(other.root.try_exists(), Ok(false))
            && StoreState::read(&other).last_sequence < FileTime::new(oldest_time, 0)
        {
            let _ = other.remove_store(locked.env);
        }
    }
}
