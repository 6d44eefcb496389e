//! The `--jobs` option, shared by `run` and `verify`.

use std::{num::NonZeroUsize, thread};

use clap::Args;

#[derive(Args)]
pub(super) struct Jobs {
    /// The number of cases to run in parallel [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    pub(super) fn get_count(&self) -> usize {
        self.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}
