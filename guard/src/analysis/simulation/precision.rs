//! Decides whether the fast pass must be followed by a precise pass.

use std::cell::Cell;

/// Maximum number of bytes that the precise pass reads from ordinary files to evaluate pipelines.
const MAX_READ_BYTES: usize = 8 << 20;

/// The precision of a pass. The fast pass replaces output that is expensive to compute with unknown text.
#[derive(Default)]
pub struct Precision {
    is_precise: bool,
    has_skipped_work: Cell<bool>,
    is_precise_pass_requested: Cell<bool>,
    bytes_read: Cell<usize>,
}

impl Precision {
    pub fn new(is_precise: bool) -> Self {
        Self { is_precise, ..Self::default() }
    }

    /// Returns `true` if this pass computes expensive output. Records that the fast pass skipped some.
    pub fn is_precise(&self) -> bool {
        self.has_skipped_work.set(true);
        self.is_precise
    }

    /// Records that unknown text affected the analysis.
    pub fn request_precise_pass(&self) {
        self.is_precise_pass_requested.set(true);
    }

    /// Returns `true` if a precise pass could change the verdict of this pass.
    pub fn needs_precise_pass(&self) -> bool {
        !self.is_precise && self.has_skipped_work.get() && self.is_precise_pass_requested.get()
    }

    /// Returns `true` until this pass has read [`MAX_READ_BYTES`] of file content.
    pub fn has_read_capacity(&self) -> bool {
        self.bytes_read.get() < MAX_READ_BYTES
    }

    /// Counts `byte_count` bytes of file content as read.
    pub fn record_read(&self, byte_count: usize) {
        self.bytes_read.update(|total| total + byte_count);
    }
}
