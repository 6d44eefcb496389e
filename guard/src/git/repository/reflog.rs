//! Reads reflogs, including the list of stash entries.

use bstr::ByteSlice;
use gix_hash::ObjectId;

use super::{Repository, libgit2::from_oid};
use crate::git::Error;

/// One update of a ref.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReflogEntry {
    /// The object that the ref pointed to after the update.
    pub id: ObjectId,
    /// The reason that git recorded, such as `checkout: moving from main to topic`.
    pub message: String,
}

impl Repository {
    /// Returns the reflog of the ref with the full `name`, newest entry first.
    pub fn read_reflog(&self, name: &str) -> Result<Vec<ReflogEntry>, Error> {
        let libgit2 = self.open_libgit2()?;
        if !libgit2.reference_has_log(name)? {
            return Ok(Vec::new());
        }
        let convert_entry = |entry: git2::ReflogEntry| ReflogEntry {
            id: from_oid(entry.id_new()),
            message: entry.message_bytes().unwrap_or_default().to_str_lossy().into_owned(),
        };
        Ok(libgit2.reflog(name)?.iter().map(convert_entry).collect())
    }

    /// Returns the existing objects that the reflog of HEAD or of any ref names, without duplicates.
    pub fn list_reflog_commits(&self) -> Result<Vec<ObjectId>, Error> {
        let mut ids = Vec::new();
        for name in self.list_refs("refs/")?.iter().map(|entry| &*entry.name).chain(["HEAD"]) {
            ids.extend(self.read_reflog(name)?.into_iter().map(|entry| entry.id));
        }
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| !id.is_null() && self.contains_object(*id).unwrap_or(true));
        Ok(ids)
    }
}
