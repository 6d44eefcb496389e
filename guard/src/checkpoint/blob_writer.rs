//! Reads one file into the store as it is on disk. No filter or line ending conversion applies, so
//! a restore is exact.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use super::objects::{MAX_SMALL_FILE_BYTES, ObjectStore};
use crate::git::{
    object::{self, HashKind, ObjectId, ObjectKind},
    scan_result::ContentState,
    stat,
};

/// A file or symlink to read.
#[derive(Clone, Copy)]
pub(super) struct SourceFile<'f> {
    pub path: &'f Path,
    pub size: u64,
    pub is_link: bool,
}

impl SourceFile<'_> {
    fn is_large(&self) -> bool {
        !self.is_link && self.size > MAX_SMALL_FILE_BYTES
    }

    /// Returns the blob id of the file, and its content unless the file is large.
    pub fn hash_content(&self, hash_kind: HashKind) -> io::Result<(ObjectId, Option<Vec<u8>>)> {
        let mut content = Vec::new();
        if self.is_link {
            content = stat::path_to_bytes(&fs::read_link(self.path)?);
        } else if self.is_large() {
            let file = stat::open_file(self.path)?;
            return Ok((
                object::hash_blob_stream(hash_kind, file, self.size, &mut io::sink())?,
                None,
            ));
        } else {
            content.reserve_exact(self.size as usize);
            stat::open_file(self.path)?.take(self.size).read_to_end(&mut content)?;
        }
        Ok((object::hash_object(hash_kind, ObjectKind::Blob, &content)?, Some(content)))
    }

    /// Stores the file unless it equals the blob `committed`. `reserve_capacity` is called before
    /// anything is written, and may decline.
    ///
    /// Returns `Unread` if the file cannot be read. An error is an error of the store.
    pub fn store_content(
        &self,
        objects: &ObjectStore,
        hash_kind: HashKind,
        committed: Option<ObjectId>,
        reserve_capacity: impl FnOnce() -> bool,
    ) -> io::Result<ContentState> {
        let mut hashed = None;
        if committed.is_some() {
            let Ok((id, content)) = self.hash_content(hash_kind) else {
                return Ok(ContentState::Unread);
            };
            if committed == Some(id) {
                return Ok(ContentState::Committed(id));
            }
            hashed = Some((id, content));
        }
        if !reserve_capacity() {
            return Ok(ContentState::Skipped);
        }
        if !self.is_large() {
            let Ok((id, Some(content))) = hashed.map_or_else(|| self.hash_content(hash_kind), Ok)
            else {
                return Ok(ContentState::Unread);
            };
            return objects
                .add_object(id, ObjectKind::Blob, &content)
                .map(|()| ContentState::Stored(id));
        }
        let Ok(file) = stat::open_file(self.path) else { return Ok(ContentState::Unread) };
        match objects.add_large_blob(hash_kind, &file, self.size) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidData
                ) =>
            {
                Ok(ContentState::Unread)
            }
            result => result.map(ContentState::Stored),
        }
    }
}
