//! Updates the stat data in a git index after tracked files were replaced by identical copies.
//!
//! Git identifies a file by its inode and change time, and commands such as `reset --merge` refuse
//! to touch a file whose stat data is stale. `git update-index --refresh` is not an alternative: it
//! could run a filter that a scenario configured, and it costs a process for each worktree.

use std::collections::{BTreeSet, HashMap};

use memchr::memmem;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::platform::FileIdentity;

/// Offsets in an index entry, which starts with the seconds of the change time in every version.
const NANOSECONDS_OFFSET: usize = 4;
const INODE_OFFSET: usize = 20;

/// Maps the old change time (in seconds) and inode of each file to its old and new identity.
#[derive(Default)]
pub(super) struct Replacements(HashMap<[[u8; 4]; 2], [FileIdentity; 2]>);

impl Replacements {
    pub(super) fn add_file(&mut self, old: FileIdentity, new: FileIdentity) {
        let [seconds, _, inode] = encode_identity(old);
        self.0.insert([seconds, inode], [old, new]);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns `index` with updated entries and checksum, or `None` if no entry names a replaced file.
    pub(super) fn update_index(&self, index: &[u8]) -> Option<Vec<u8>> {
        let mut updated = None;
        let times: BTreeSet<_> = self.0.keys().map(|[seconds, _]| seconds).collect();
        for seconds in times {
            let finder = memmem::Finder::new(seconds);
            let find_from = |start: usize| Some(start + finder.find(&index[start..])?);
            for offset in std::iter::successors(find_from(0), |offset| find_from(offset + 1)) {
                let inode = index.get(offset + INODE_OFFSET..).and_then(<[u8]>::first_chunk);
                let Some(identities) = inode.and_then(|inode| self.0.get(&[*seconds, *inode]))
                else {
                    continue;
                };
                let [old, new] = identities.map(encode_identity);
                let entry = &mut updated.get_or_insert_with(|| index.to_vec())[offset..];
                // A field that did not match the original must not match the copy either.
                for (field, start) in [0, NANOSECONDS_OFFSET, INODE_OFFSET].into_iter().enumerate()
                {
                    if entry[start..].starts_with(&old[field]) {
                        entry[start..start + 4].copy_from_slice(&new[field]);
                    }
                }
            }
        }
        let mut updated = updated?;
        // With `index.skipHash`, neither algorithm matches and the checksum stays zero.
        if !update_checksum::<Sha1>(index, &mut updated) {
            update_checksum::<Sha256>(index, &mut updated);
        }
        Some(updated)
    }
}

/// Returns the seconds, nanoseconds and inode as the index stores them: big-endian, truncated to 32 bits.
fn encode_identity((inode, seconds, nanoseconds): FileIdentity) -> [[u8; 4]; 3] {
    [seconds as u32, nanoseconds as u32, inode as u32].map(u32::to_be_bytes)
}

/// Recomputes the trailing checksum of `updated` if `original` uses algorithm `D`. Returns whether it does.
fn update_checksum<D: Digest>(original: &[u8], updated: &mut [u8]) -> bool {
    let length = original.len().saturating_sub(<D as Digest>::output_size());
    let uses_algorithm = D::digest(&original[..length])[..] == original[length..];
    if uses_algorithm {
        let (body, checksum) = updated.split_at_mut(length);
        checksum.copy_from_slice(&D::digest(body));
    }
    uses_algorithm
}
