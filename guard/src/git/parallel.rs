//! Distributes work over threads when its cost exceeds the cost of starting them.

use std::{num::NonZero, sync::Mutex, thread};

/// Minimum amount of work, in `stat` calls, that justifies another thread.
const MIN_COST_PER_THREAD: usize = 1500;
const MAX_THREADS: usize = 8;

/// Calls `work` on each of `items`, approximately in order. `cost` estimates the total work in
/// `stat` calls.
pub(crate) fn for_each_item<T: Send>(items: &mut [T], cost: usize, work: impl Fn(&mut T) + Sync) {
    let useful_threads = (cost / MIN_COST_PER_THREAD).min(MAX_THREADS).min(items.len());
    if useful_threads < 2 {
        return items.iter_mut().for_each(work);
    }
    let threads = useful_threads.min(thread::available_parallelism().map_or(1, NonZero::get));
    let queue = Mutex::new(items.chunks_mut((items.len() / 128).clamp(1, 64)));
    let next = || queue.lock().ok()?.next();
    let drain = || std::iter::from_fn(next).flatten().for_each(&work);
    thread::scope(|scope| {
        for _ in 1..threads {
            // If a thread fails to start, the other threads process its share of the queue.
            let _ = thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
}
