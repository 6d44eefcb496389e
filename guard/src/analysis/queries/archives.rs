//! Lists the members of zip and tar archives.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use super::error::{QueryError, QueryResult};
use crate::support::files;

/// Maximum number of decompressed bytes read from a tar archive. Only the checkpoint covers later members.
const MAX_TAR_BYTES: u64 = 32 << 20;

/// The size of each member of an archive, by normalized name. Empty for a file that is not an archive.
pub type ArchiveMembers = BTreeMap<PathBuf, u64>;

/// The members of each queried archive.
#[derive(Default)]
pub struct ArchiveCache(RefCell<BTreeMap<PathBuf, QueryResult<Rc<ArchiveMembers>>>>);

impl ArchiveCache {
    /// Lists the members of the zip, tar or gzip-compressed tar file at `archive`.
    pub fn list_members(&self, archive: &Path) -> QueryResult<Rc<ArchiveMembers>> {
        let read_archive = || {
            let members =
                read_members(archive).map_err(|error| QueryError::from_io(archive, &error));
            Ok(Rc::new(members?))
        };
        self.0.borrow_mut().entry(archive.into()).or_insert_with(read_archive).clone()
    }
}

fn read_members(archive: &Path) -> std::io::Result<ArchiveMembers> {
    if !archive.is_file() {
        return Ok(ArchiveMembers::new());
    }
    let mut file = BufReader::new(File::open(archive)?);
    let reader: Box<dyn Read> = match file.fill_buf()? {
        [b'P', b'K', ..] => {
            let Ok(mut zip) = zip::ZipArchive::new(file) else { return Ok(ArchiveMembers::new()) };
            let members = (0..zip.len()).filter_map(|index| {
                let entry = zip.by_index_raw(index).ok()?;
                Some((files::normalize_path(&entry.enclosed_name()?), entry.size()))
            });
            return Ok(members.collect());
        }
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::GzDecoder::new(file)),
        _ => Box::new(file),
    };
    let mut tar = tar::Archive::new(reader.take(MAX_TAR_BYTES));
    // Extraction also stops at the first malformed header.
    let entries = tar.entries()?.map_while(Result::ok);
    Ok(entries
        .filter_map(|entry| Some((files::normalize_path(&entry.path().ok()?), entry.size())))
        .collect())
}
