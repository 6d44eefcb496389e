//! Appends captured payloads to a scenario file.

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    path::Path,
};

use super::capture::{CapturedCall, format_entry};
use crate::error::{PathContext, Result};

const HEADER: &str = "\
# Recorded by `hookspec record`. Secrets are masked by pattern, so read the file before you commit it.
# `expect = \"any\"` only requires that the hook does not fail. Replace it with the outcome that you expect.
";

/// Appends a case for `payload` to the scenario file `path`, unless the file already has that call.
/// Any number of processes can record to one file at the same time.
pub fn record_payload(path: &Path, payload: &[u8]) -> Result<()> {
    let CapturedCall { label, keys } = CapturedCall::from_payload(payload);
    let append = || -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
        file.lock()?;
        let existing = io::read_to_string(&file)?.replace("\r\n", "\n");
        if existing.contains(&format!("\"\n{keys}expect")) {
            return Ok(());
        }
        let prefix = label.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let first_number = existing.matches("[[case]]").count() + 1;
        let mut names = (first_number..).map(|number| format!("{prefix}-{number}"));
        let name = names.find(|name| !existing.contains(name)).unwrap_or_default();
        let header = if existing.is_empty() { HEADER } else { "" };
        file.write_all(
            format!("{header}\n[[case]]\n{}{keys}expect = \"any\"\n", format_entry("name", &name))
                .as_bytes(),
        )
    };
    append().with_path(path)
}
