//! Reads git index versions 2 to 4, including split and sparse indexes, which libgit2 cannot read.
//! Never writes or locks the index.

use std::{collections::HashMap, fs, io::Read, path::Path};

use bstr::ByteSlice;

use super::{
    Error,
    cursor::Cursor,
    object::{HashKind, Mode, ObjectId, TreeEntry},
    path_set::{self, PathSet},
    stat::{self, FileKind, FileTime, Stat, StatFingerprint},
};

const EXTENDED: u16 = 0x4000;
const SKIP_WORKTREE: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;

/// One index entry. A sparse index represents a whole directory as one entry whose path ends with a
/// slash.
#[derive(Clone, Debug)]
pub(crate) struct IndexEntry {
    pub path: Vec<u8>,
    pub node: TreeEntry,
    /// The file's fingerprint when git last found its content equal to `node`.
    pub fingerprint: StatFingerprint,
    /// The file size that git recorded, or zero if unknown.
    pub size: u32,
    pub conflicted: bool,
    /// The path is outside the sparse checkout, so a missing file is not a deletion.
    pub skip_worktree: bool,
    /// The path was added with `git add -N` and has no staged content.
    pub intent_to_add: bool,
}

/// The entries of an index.
#[derive(Default)]
pub(crate) struct Index {
    /// Sorted by path, with one entry per path.
    pub entries: Vec<IndexEntry>,
    /// The cache-tree extension: the tree id of each directory for which git recorded one.
    pub trees: HashMap<Vec<u8>, ObjectId>,
}

/// The index entries under one directory.
#[derive(Clone, Copy)]
pub(crate) struct IndexSlice<'i> {
    pub entries: &'i [IndexEntry],
    /// Offset of the first entry in the whole index.
    pub start: usize,
    /// Length of the directory path, including the trailing slash.
    prefix_length: usize,
}

impl<'i> IndexSlice<'i> {
    /// Returns the path of `entry` relative to this slice's directory.
    pub fn get_relative_path(&self, entry: &'i IndexEntry) -> &'i [u8] {
        &entry.path[self.prefix_length..]
    }

    /// Returns the position of the entry `name` in the whole index.
    fn find_position(&self, name: &[u8]) -> Option<usize> {
        Some(
            self.start
                + self
                    .entries
                    .binary_search_by(|entry| self.get_relative_path(entry).cmp(name))
                    .ok()?,
        )
    }

    /// Returns the position of the entry `name` in the whole index. Tries the hint `next` first and
    /// advances it past the match, which makes lookups in sorted order constant-time.
    pub fn find_position_from(&self, next: &mut usize, name: &[u8]) -> Option<usize> {
        let is_next =
            self.entries.get(*next).is_some_and(|entry| self.get_relative_path(entry) == name);
        let position = if is_next { self.start + *next } else { self.find_position(name)? };
        *next = position + 1 - self.start;
        Some(position)
    }

    pub fn slice_directory(&self, directory: &[u8]) -> Self {
        let prefix = path_set::join_path(directory, b"");
        let first =
            self.entries.partition_point(|entry| self.get_relative_path(entry) < prefix.as_slice());
        let count = self.entries[first..]
            .partition_point(|it| self.get_relative_path(it).starts_with(&prefix));
        let entries = &self.entries[first..first + count];
        Self {
            entries,
            start: self.start + first,
            prefix_length: self.prefix_length + prefix.len(),
        }
    }
}

impl Index {
    /// Reads the entries that overlap `scope`. A missing index file yields an empty index.
    pub fn read(git_dir: &Path, format: HashKind, scope: &PathSet) -> Result<Self, Error> {
        let (bytes, modified_at) = match read_file(&git_dir.join("index")) {
            Err(Error::Io(error)) if stat::is_not_found(&error) => return Ok(Self::default()),
            right => right?,
        };
        let parser = Parser { format, modified_at };
        // A split index refers to shared entries by position, so `scope` is applied after merging.
        let (mut entries, mut extensions) =
            parser.parse_index(&bytes, scope).ok_or(Error::Index)?;
        if let Some(mut link) = extensions.remove(b"link".as_slice()).map(Cursor) {
            let shared = link.read_object_id(format).ok_or(Error::Index)?;
            if shared.as_bytes().iter().any(|&byte| byte != 0) {
                let (shared, _) = read_file(&git_dir.join(format!("sharedindex.{shared}")))?;
                entries = parser.merge_split_index(&shared, &bytes, link).ok_or(Error::Index)?;
                entries.retain(|entry| scope.overlaps_path(&entry.path));
            }
        }
        if !entries.is_sorted_by(|left, right| left.path <= right.path) {
            entries.sort_by(|left, right| left.path.cmp(&right.path));
        }
        entries.dedup_by(|left, right| left.path == right.path);
        let trees = extensions
            .remove(b"TREE".as_slice())
            .and_then(|it| parse_cache_tree(Cursor(it), format));
        Ok(Self { entries, trees: trees.unwrap_or_default() })
    }

    pub fn as_slice(&self) -> IndexSlice<'_> {
        IndexSlice { entries: &self.entries, start: 0, prefix_length: 0 }
    }

    pub fn get_entry(&self, path: &[u8]) -> Option<&IndexEntry> {
        self.entries.get(self.as_slice().find_position(path)?)
    }
}

fn read_file(path: &Path) -> Result<(Vec<u8>, FileTime), Error> {
    if Stat::from_metadata(&fs::metadata(path)?).kind != FileKind::File {
        return Err(Error::Index);
    }
    let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
    file.read_to_end(&mut bytes)?;
    Ok((bytes, Stat::from_metadata(&file.metadata()?).modified))
}

type Extensions<'b> = HashMap<&'b [u8], &'b [u8]>;

struct Parser {
    format: HashKind,
    modified_at: FileTime,
}

impl Parser {
    fn parse_index<'b>(
        &self,
        bytes: &'b [u8],
        scope: &PathSet,
    ) -> Option<(Vec<IndexEntry>, Extensions<'b>)> {
        let mut cursor = Cursor(&bytes[..bytes.len().checked_sub(self.format.len_in_bytes())?]);
        let (b"DIRC", version @ 2..=4) = (cursor.read_bytes(4)?, cursor.read_u32()?) else {
            return None;
        };
        let keeps_all = scope.covers_path(b"");
        // Comparing the first path component rejects most entries faster than a set lookup.
        let root_names = scope.list_child_names(b"");
        let root_name = root_names.first().filter(|_| root_names.len() == 1);
        let (mut entries, mut path) = (Vec::new(), Vec::new());
        for _ in 0..cursor.read_u32()? {
            let entry = self.parse_entry(&mut cursor, version, &mut path)?;
            if keeps_all
                || root_name.is_none_or(|root_name| path.starts_with(root_name))
                    && scope.overlaps_path(path.strip_suffix(b"/").unwrap_or(&path))
            {
                entries.push(IndexEntry { path: path.clone(), ..entry });
            }
        }
        let mut extensions = Extensions::new();
        while !cursor.0.is_empty() {
            let (name, length) = (cursor.read_bytes(4)?, cursor.read_u32()?);
            // A lowercase signature marks a mandatory extension.
            if name[0].is_ascii_lowercase() && name != b"link" && name != b"sdir" {
                return None;
            }
            extensions.insert(name, cursor.read_bytes(length as usize)?);
        }
        Some((entries, extensions))
    }

    /// Parses one entry and stores its path in `path`, which must contain the path of the previous
    /// entry.
    fn parse_entry(
        &self,
        cursor: &mut Cursor,
        version: u32,
        path: &mut Vec<u8>,
    ) -> Option<IndexEntry> {
        let before = cursor.0.len();
        let mut time = || Some(FileTime::new(cursor.read_u32()?.into(), cursor.read_u32()?.into()));
        let (changed, modified) = (time()?, time()?);
        let (_device, inode, mode) = (cursor.read_u32()?, cursor.read_u32()?, cursor.read_u32()?);
        let (_owner, size, id) =
            (cursor.read_u64()?, cursor.read_u32()?, cursor.read_object_id(self.format)?);
        let flags = cursor.read_u16()?;
        let extended_flags = if flags & EXTENDED == 0 { 0 } else { cursor.read_u16()? };
        let common_prefix_length =
            if version == 4 { path.len().checked_sub(read_varint(cursor)?)? } else { 0 };
        path.truncate(common_prefix_length);
        path.extend_from_slice(cursor.read_until(0)?);
        if version < 4 {
            cursor.read_bytes((before - cursor.0.len()).wrapping_neg() % 8)?;
        }
        // A file that is not older than the index may have changed again within the same clock
        // tick.
        let is_racy = modified >= self.modified_at;
        Some(IndexEntry {
            path: Vec::new(),
            node: TreeEntry { mode: Mode::from_bits(mode), id },
            fingerprint: if is_racy {
                StatFingerprint::UNKNOWN
            } else {
                StatFingerprint::new(modified, changed, inode, size)
            },
            size,
            conflicted: flags & 0x3000 != 0,
            skip_worktree: extended_flags & SKIP_WORKTREE != 0,
            intent_to_add: extended_flags & INTENT_TO_ADD != 0,
        })
    }

    /// Merges a split index: applies the deletions, replacements and additions of `split` to the
    /// entries of `shared`.
    fn merge_split_index(
        &self,
        shared: &[u8],
        split: &[u8],
        mut link: Cursor,
    ) -> Option<Vec<IndexEntry>> {
        let mut entries = self.parse_index(shared, &PathSet::new_universal())?.0;
        let mut split = self.parse_index(split, &PathSet::new_universal())?.0.into_iter();
        let (deleted, replaced) = (
            read_ewah_bitmap(&mut link, entries.len())?,
            read_ewah_bitmap(&mut link, entries.len())?,
        );
        for (entry, _) in entries.iter_mut().zip(replaced).filter(|(_, replaced)| *replaced) {
            *entry = IndexEntry { path: std::mem::take(&mut entry.path), ..split.next()? };
        }
        let common_prefix_length = entries.into_iter().zip(deleted).filter(|(_, deleted)| !deleted);
        Some(common_prefix_length.map(|(entry, _)| entry).chain(split).collect())
    }
}

fn read_varint(cursor: &mut Cursor) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = cursor.read_u8()?;
        value = value.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}

/// Decodes the first `length` bits of an EWAH bitmap, which consists of runs of equal words
/// followed by literal words.
fn read_ewah_bitmap(cursor: &mut Cursor, length: usize) -> Option<Vec<bool>> {
    let (_bit_count, word_count) = (cursor.read_u32()?, cursor.read_u32()?);
    let mut words = Cursor(cursor.read_bytes(word_count as usize * 8)?);
    let _last_run = cursor.read_u32()?;
    let mut bits = Vec::new();
    while let Some(marker) = words.read_u64().filter(|_| bits.len() < length) {
        let run = ((marker >> 1) as u32 as usize).saturating_mul(64);
        bits.extend(std::iter::repeat_n(marker & 1 == 1, run.min(length)));
        for _ in 0..marker >> 33 {
            let word = words.read_u64()?;
            bits.extend((0..64).map(|bit| word >> bit & 1 == 1));
        }
    }
    bits.resize(length, false);
    Some(bits)
}

/// Parses the valid entries of the `TREE` extension, which lists directories in depth-first order.
fn parse_cache_tree(mut cursor: Cursor, format: HashKind) -> Option<HashMap<Vec<u8>, ObjectId>> {
    let mut trees = HashMap::new();
    let mut stack: Vec<(Vec<u8>, usize)> = Vec::new();
    while !cursor.0.is_empty() {
        let (name, count, subtree_count) =
            (cursor.read_until(0)?, cursor.read_until(b' ')?, cursor.read_until(b'\n')?);
        while stack.pop_if(|(_, left)| *left == 0).is_some() {}
        let path = stack.last_mut().map_or_else(Vec::new, |(parent, left)| {
            *left -= 1;
            path_set::join_path(parent, name)
        });
        if !count.starts_with(b"-") {
            trees.insert(path.clone(), cursor.read_object_id(format)?);
        }
        stack.push((path, subtree_count.to_str().ok()?.parse().ok()?));
    }
    Some(trees)
}
