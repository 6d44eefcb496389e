//! Object hashing and tree encoding, computed without initializing libgit2.

use std::io::{self, Read, Write};

pub use gix_hash::{Kind as HashKind, ObjectId};
pub(crate) use gix_object::Kind as ObjectKind;
use gix_object::{
    TreeRef, TreeRefIter, WriteTo,
    tree::{EntryKind, EntryRef},
};

/// Returns the header that precedes the content in the hash input and in a loose object.
pub(crate) fn encode_header(kind: ObjectKind, size: u64) -> Vec<u8> {
    gix_object::encode::loose_header(kind, size).to_vec()
}

/// Returns the id of the object with `content`. Fails if `content` is a SHA-1 collision attack.
pub(crate) fn hash_object(
    hash_kind: HashKind,
    kind: ObjectKind,
    content: &[u8],
) -> io::Result<ObjectId> {
    gix_object::compute_hash(hash_kind, kind, content).map_err(convert_hash_error)
}

/// Returns the blob id of the first `size` bytes of `source`, and writes those bytes to `copy`.
pub(crate) fn hash_blob_stream(
    hash_kind: HashKind,
    source: impl Read,
    size: u64,
    copy: &mut impl Write,
) -> io::Result<ObjectId> {
    let mut hasher = gix_hash::hasher(hash_kind);
    hasher.update(&encode_header(ObjectKind::Blob, size));
    let (mut source, mut buffer) = (source.take(size), vec![0; size.clamp(1, 1 << 16) as usize]);
    while let count @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
        copy.write_all(&buffer[..count])?;
    }
    match source.limit() {
        0 => hasher.try_finalize().map_err(convert_hash_error),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

fn convert_hash_error(error: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error.to_string())
}

/// The file mode of a tree or index entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    File,
    Executable,
    Link,
    Tree,
    Submodule,
}

impl Mode {
    pub fn from_bits(bits: u32) -> Self {
        match bits >> 12 {
            0o04 => Self::Tree,
            0o12 => Self::Link,
            0o16 => Self::Submodule,
            _ => Self::from_permissions(bits as u16),
        }
    }

    pub fn from_permissions(permissions: u16) -> Self {
        if permissions & 0o100 == 0 { Self::File } else { Self::Executable }
    }

    fn to_entry_kind(self) -> EntryKind {
        match self {
            Self::File => EntryKind::Blob,
            Self::Executable => EntryKind::BlobExecutable,
            Self::Link => EntryKind::Link,
            Self::Tree => EntryKind::Tree,
            Self::Submodule => EntryKind::Commit,
        }
    }
}

/// The mode and object id of one tree entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TreeEntry {
    pub mode: Mode,
    pub id: ObjectId,
}

impl TreeEntry {
    /// Returns the id if the entry is a tree.
    pub fn as_tree_id(self) -> Option<ObjectId> {
        (self.mode == Mode::Tree).then_some(self.id)
    }
}

/// Parses the entries of a tree object, up to the first malformed one.
pub(crate) fn parse_tree(
    tree: &[u8],
    hash_kind: HashKind,
) -> impl Iterator<Item = (&[u8], TreeEntry)> {
    TreeRefIter::from_bytes(tree, hash_kind).map_while(Result::ok).map(|entry| {
        let mode = Mode::from_bits(entry.mode.value().into());
        (&**entry.filename, TreeEntry { mode, id: entry.oid.into() })
    })
}

/// Encodes `entries`, in any order, as a tree object.
pub(crate) fn encode_tree(entries: &[(&[u8], TreeEntry)]) -> io::Result<Vec<u8>> {
    let entries = entries.iter().map(|(name, entry)| EntryRef {
        mode: entry.mode.to_entry_kind().into(),
        filename: (*name).into(),
        oid: &entry.id,
    });
    let mut tree = TreeRef { entries: entries.collect() };
    tree.entries.sort();
    let mut encoded = Vec::with_capacity(tree.entries.len() * 48);
    tree.write_to(&mut encoded)?;
    Ok(encoded)
}

/// Serializes a value, such as an object id, as its `Display` text. For `#[serde(with)]`.
pub(crate) mod as_text {
    use std::{fmt::Display, str::FromStr};

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(value: &impl Display, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
        String::deserialize(input)?.parse().map_err(|_| D::Error::custom("malformed value"))
    }
}

/// Serializes an optional object id as hexadecimal text or null. For `#[serde(with)]`.
pub(crate) mod as_optional_text {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use super::ObjectId;

    pub fn serialize<S: Serializer>(id: &Option<ObjectId>, output: S) -> Result<S::Ok, S::Error> {
        id.map(|id| id.to_string()).serialize(output)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<ObjectId>, D::Error> {
        let text = Option::<String>::deserialize(input)?;
        text.map(|text| text.parse().map_err(D::Error::custom)).transpose()
    }
}
