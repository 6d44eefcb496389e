//! Append-only files with one versioned JSON object per line. Reading needs no lock.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    checksummed_file::open_regular_file,
    error::{Error, Result},
};
use crate::git::stat;

/// The version of the store's format.
pub(crate) const FORMAT_VERSION: u32 = 2;

/// The size of the end of a file in which the last line is searched first.
const TAIL_BYTES: u64 = 8 << 10;

pub(crate) struct JsonLines(pub PathBuf);

/// A record with the `version` key that each line has.
#[derive(Serialize)]
struct VersionedRecord<'r, T> {
    version: u32,
    #[serde(flatten)]
    record: &'r T,
}

impl JsonLines {
    /// Parses the lines that `predicate` accepts. A line that does not parse is a torn write and is
    /// skipped.
    pub fn read_matching<T: DeserializeOwned>(
        &self,
        predicate: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<T>> {
        let Some(file) = self.open_existing()? else { return Ok(Vec::new()) };
        let (mut reader, mut line) = (BufReader::with_capacity(64 << 10, file), Vec::new());
        let mut records = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            if predicate(&line) {
                records.extend(parse_line(&line)?);
            }
            line.clear();
        }
        Ok(records)
    }

    pub fn read_all<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.read_matching(|_| true)
    }

    /// Returns the last record, in a time that does not depend on the number of records.
    pub fn read_last<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let Some(mut file) = self.open_existing()? else { return Ok(None) };
        let tail = read_tail(&mut file, TAIL_BYTES)?;
        match tail.rsplit_str("\n").find_map(|line| parse_line(line).transpose()) {
            Some(record) => record.map(Some),
            None => Ok(self.read_all()?.pop()),
        }
    }

    /// Appends `records`. A torn line at the end of the file stays a separate line.
    pub fn append_records(&self, records: &[impl Serialize]) -> io::Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut file = open_regular_file(&self.0)?;
        let is_torn = read_tail(&mut file, 1)?.first().is_some_and(|&byte| byte != b'\n');
        file.write_all(&encode_lines(if is_torn { vec![b'\n'] } else { Vec::new() }, records)?)
    }

    /// Replaces the file atomically and durably. The caller must hold the store's lock.
    pub fn replace_records(&self, records: &[impl Serialize]) -> io::Result<()> {
        let temporary_path = self.0.with_extension("new");
        let mut file = File::create(&temporary_path)?;
        file.write_all(&encode_lines(Vec::new(), records)?)?;
        file.sync_data()?;
        std::fs::rename(temporary_path, &self.0)
    }

    fn open_existing(&self) -> io::Result<Option<File>> {
        match stat::open_file(&self.0) {
            Err(error) if stat::is_not_found(&error) => Ok(None),
            other => other.map(Some),
        }
    }
}

fn encode_lines(mut lines: Vec<u8>, records: &[impl Serialize]) -> io::Result<Vec<u8>> {
    for record in records {
        serde_json::to_writer(&mut lines, &VersionedRecord { version: FORMAT_VERSION, record })?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn read_tail(file: &mut File, length: u64) -> io::Result<Vec<u8>> {
    let start = file.metadata()?.len().saturating_sub(length);
    file.seek(SeekFrom::Start(start))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    Ok(tail)
}

fn parse_line<T: DeserializeOwned>(line: &[u8]) -> Result<Option<T>> {
    if !line.starts_with(br#"{"version":2,"#) {
        check_version(line)?;
    }
    Ok(serde_json::from_slice(line).ok())
}

/// Fails if `json` is an object whose `version` is newer than [`FORMAT_VERSION`].
pub(super) fn check_version(json: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice(json) {
        Ok(Versioned { version }) if version > FORMAT_VERSION => Err(Error::NewerFormat(version)),
        _ => Ok(()),
    }
}
