//! Tracks which files flow into which writes, to distinguish an edit from an overwrite. Does not inspect the text.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// The reads and writes of the commands simulated so far.
#[derive(Default)]
pub struct DataFlow {
    /// The files on disk that any command read.
    read_files: RefCell<BTreeSet<PathBuf>>,
    /// The files on disk that were read since the last write.
    reads_since_write: RefCell<Vec<PathBuf>>,
    /// The paths that the latest pipeline read.
    pipeline_inputs: RefCell<Vec<PathBuf>>,
    /// Whether the latest pipeline has ended and the current command prints its output from a variable.
    is_buffered: bool,
    /// The paths whose content flowed into a write.
    write_inputs: BTreeSet<PathBuf>,
    /// Whether the current command prints the files that it reads unchanged.
    pub is_verbatim: bool,
    /// Whether the output lines of the current command are known exactly and in order.
    pub is_output_in_order: bool,
    /// Whether the output lines of the previous command are known exactly and in order.
    pub is_input_in_order: bool,
}

impl DataFlow {
    /// Records the start of `program`, written as `command_text`.
    pub fn record_program(&mut self, program: &str, command_text: &str, has_input: bool) {
        self.is_input_in_order = std::mem::take(&mut self.is_output_in_order);
        self.is_verbatim = program == "cat" && !has_input;
        if matches!(program, "echo" | "printf") && command_text.contains('$') {
            self.is_buffered = true;
        } else if !has_input {
            self.is_buffered = false;
            self.pipeline_inputs.get_mut().clear();
        }
    }

    /// Records a read of `path`, whose content is that of the file `origin` on disk.
    pub fn record_read(&self, origin: &Path, path: &Path) {
        self.read_files.borrow_mut().insert(origin.into());
        self.reads_since_write.borrow_mut().push(origin.into());
        self.pipeline_inputs.borrow_mut().push(path.into());
    }

    /// Records a write, and returns the files whose content the written text may contain.
    pub fn record_write(&mut self) -> Vec<PathBuf> {
        self.write_inputs.extend(self.pipeline_inputs.take());
        self.reads_since_write.take()
    }

    /// Returns `true` if any command read the file `path` on disk.
    pub fn was_read(&self, path: &Path) -> bool {
        self.read_files.borrow().contains(path)
    }

    /// Returns `true` if the content of `path` flowed into a write.
    pub fn is_write_input(&self, path: &Path) -> bool {
        self.write_inputs.contains(path)
    }

    /// Returns `true` if the current pipeline reads `path`, so that its own redirection would truncate its input.
    pub fn is_streaming(&self, path: &Path) -> bool {
        !self.is_buffered && self.pipeline_inputs.borrow().iter().any(|input| input == path)
    }
}
