//! Distributes cases over threads in batches of one file, so that each file's setup runs once.

use std::{
    panic,
    sync::{Arc, Mutex, PoisonError},
    thread,
};

use crate::scenario::Case;

/// Applies `work` to each of `cases` on `jobs` threads, and returns the results in order.
pub(crate) fn map_in_parallel<T: Send>(
    cases: &[Case],
    jobs: usize,
    work: impl Fn(&Case) -> T + Sync,
) -> Vec<T> {
    let jobs = jobs.clamp(1, cases.len().max(1));
    // A file with most of the cases is split, so that every thread has work.
    let batch_size = cases.len().div_ceil(jobs).max(1);
    let files = cases.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file));
    let queue = Mutex::new(files.flat_map(|file| file.chunks(batch_size)).enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = || -> Vec<(usize, Vec<T>)> {
        std::iter::from_fn(next)
            .map(|(index, batch)| (index, batch.iter().map(&work).collect()))
            .collect()
    };
    let mut batches: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(worker)).collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished
            .flat_map(|batches| batches.unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    });
    batches.sort_by_key(|(index, _)| *index);
    batches.into_iter().flat_map(|(_, results)| results).collect()
}
