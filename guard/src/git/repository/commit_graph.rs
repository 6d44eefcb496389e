//! Loads the parents, time and generation of commits, from git's commit-graph file or else from the object database.

use std::cell::RefMut;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use gix_hashtable::{HashMap, HashSet};

use super::{Repository, libgit2::to_oid};
use crate::{git::Error, support::files};

/// The generation of a commit that is not in the commit-graph file, and so is not an ancestor of any commit in it.
const INFINITE_GENERATION: u32 = u32::MAX;

/// A dense index of a commit. The positions of the commit-graph file come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CommitIndex(u32);

impl CommitIndex {
    pub fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// A commit that was read from the object database.
struct ParsedCommit {
    id: ObjectId,
    tree: ObjectId,
    time: i64,
    parents: Box<[ObjectId]>,
}

/// The commits that a [`Repository`] has loaded.
pub(super) struct CommitCache {
    graph_file: Option<gix_commitgraph::Graph>,
    graph_file_count: u32,
    parsed: Vec<ParsedCommit>,
    /// The index of each object that was read: of the commit that it peels to, or `None` for a tree or blob.
    indexes: HashMap<ObjectId, Option<CommitIndex>>,
    /// The commits of a shallow clone whose parents were not fetched.
    shallow: HashSet<ObjectId>,
}

impl CommitCache {
    fn open(repository: &Repository) -> Result<Self, Error> {
        let shallow_file = repository.common_dir().join("shallow");
        let shallow =
            if shallow_file.exists() { files::read_bytes(&shallow_file)? } else { Vec::new() };
        let shallow: HashSet<ObjectId> =
            shallow.lines().filter_map(|hex| ObjectId::from_hex(hex).ok()).collect();
        // Like git, ignore the file in a shallow clone or if it is corrupt: it is only an optimization.
        let graph_file = gix_commitgraph::Graph::from_info_dir(
            &repository.common_dir().join("objects/info"),
            repository.read_hash_kind()?,
        );
        let graph_file = graph_file.ok().filter(|_| shallow.is_empty());
        Ok(Self {
            graph_file_count: graph_file.as_ref().map_or(0, gix_commitgraph::Graph::num_commits),
            graph_file,
            parsed: Vec::new(),
            indexes: HashMap::default(),
            shallow,
        })
    }
}

/// The commit graph of a repository, loaded on demand.
pub(super) struct CommitGraph<'a> {
    objects: git2::Odb<'a>,
    cache: RefMut<'a, CommitCache>,
}

/// Where the data of a commit is stored.
enum CommitSource<'a> {
    GraphFile(gix_commitgraph::file::Commit<'a>),
    Parsed(&'a ParsedCommit),
}

impl<'a> CommitGraph<'a> {
    /// Borrows the commit cache of `repository` exclusively, until the result is dropped.
    pub fn open(repository: &'a Repository) -> Result<Self, Error> {
        let cache = match repository.commits.get() {
            Some(cache) => cache,
            None => {
                let cache = CommitCache::open(repository)?;
                repository.commits.get_or_init(|| cache.into())
            }
        };
        Ok(Self { objects: repository.open_libgit2()?.odb()?, cache: cache.borrow_mut() })
    }

    /// Returns the commit that the commit or tag `id` peels to, or `None` if it peels to a tree or blob.
    pub fn find_commit(&mut self, id: ObjectId) -> Result<Option<CommitIndex>, Error> {
        if let Some(position) = self.cache.graph_file.as_ref().and_then(|graph| graph.lookup(id)) {
            return Ok(Some(CommitIndex(position.0)));
        }
        if let Some(index) = self.cache.indexes.get(&id) {
            return Ok(*index);
        }
        let corrupt = || Error::Git(format!("object {id} is corrupt"));
        let object = self.objects.read(to_oid(id)?)?;
        let index = match object.kind() {
            git2::ObjectType::Commit => {
                let mut commit = parse_commit(id, object.data()).ok_or_else(corrupt)?;
                if self.cache.shallow.contains(&id) {
                    commit.parents = Box::default();
                }
                self.cache.parsed.push(commit);
                Some(CommitIndex(self.cache.graph_file_count + self.cache.parsed.len() as u32 - 1))
            }
            git2::ObjectType::Tag => {
                let target =
                    object.data().lines().next().and_then(|line| parse_id(line, "object "));
                drop(object);
                self.find_commit(target.ok_or_else(corrupt)?)?
            }
            _ => None,
        };
        self.cache.indexes.insert(id, index);
        Ok(index)
    }

    /// Returns the commit that `id` peels to, or an error if there is none.
    pub fn require_commit(&mut self, id: ObjectId) -> Result<CommitIndex, Error> {
        self.find_commit(id)?.ok_or_else(|| Error::Git(format!("object {id} is not a commit")))
    }

    /// Replaces the content of `parents` with the parents of `commit`.
    pub fn load_parents(
        &mut self,
        commit: CommitIndex,
        parents: &mut Vec<CommitIndex>,
    ) -> Result<(), Error> {
        parents.clear();
        if let CommitSource::GraphFile(commit) = self.get_source(commit) {
            for parent in commit.iter_parents() {
                parents.push(CommitIndex(parent.map_err(|error| Error::Git(error.to_string()))?.0));
            }
            return Ok(());
        }
        let parsed_index = (commit.0 - self.cache.graph_file_count) as usize;
        while let Some(&parent) = self.cache.parsed[parsed_index].parents.get(parents.len()) {
            parents.push(self.require_commit(parent)?);
        }
        Ok(())
    }

    pub fn get_id(&self, commit: CommitIndex) -> ObjectId {
        match self.get_source(commit) {
            CommitSource::GraphFile(commit) => commit.id().to_owned(),
            CommitSource::Parsed(commit) => commit.id,
        }
    }

    pub fn get_tree_id(&self, commit: CommitIndex) -> ObjectId {
        match self.get_source(commit) {
            CommitSource::GraphFile(commit) => commit.root_tree_id().to_owned(),
            CommitSource::Parsed(commit) => commit.tree,
        }
    }

    /// Returns the committer time of `commit` in seconds since the epoch.
    pub fn get_time(&self, commit: CommitIndex) -> i64 {
        match self.get_source(commit) {
            CommitSource::GraphFile(commit) => commit.committer_timestamp() as i64,
            CommitSource::Parsed(commit) => commit.time,
        }
    }

    /// Returns a number that is at least as great as that of any ancestor of `commit`.
    pub fn get_generation(&self, commit: CommitIndex) -> u32 {
        match self.get_source(commit) {
            CommitSource::GraphFile(commit) => commit.generation().get(),
            CommitSource::Parsed(_) => INFINITE_GENERATION,
        }
    }

    fn get_source(&self, commit: CommitIndex) -> CommitSource<'_> {
        match &self.cache.graph_file {
            Some(graph) if commit.0 < self.cache.graph_file_count => {
                CommitSource::GraphFile(graph.commit_at(gix_commitgraph::Position(commit.0)))
            }
            _ => CommitSource::Parsed(
                &self.cache.parsed[(commit.0 - self.cache.graph_file_count) as usize],
            ),
        }
    }
}

fn parse_id(line: &[u8], prefix: &str) -> Option<ObjectId> {
    ObjectId::from_hex(line.strip_prefix(prefix.as_bytes())?).ok()
}

/// Parses the headers of a commit object. Like git, reads a malformed committer time as zero.
fn parse_commit(id: ObjectId, content: &[u8]) -> Option<ParsedCommit> {
    let mut headers = content.lines().take_while(|line| !line.is_empty()).peekable();
    let tree = parse_id(headers.next()?, "tree ")?;
    let parents =
        std::iter::from_fn(|| headers.next_if_map(|line| parse_id(line, "parent ").ok_or(line)))
            .collect();
    let committer = headers.find(|line| line.starts_with(b"committer "));
    let time = committer.and_then(|line| line.rsplit(|byte| *byte == b' ').nth(1));
    let time = time.and_then(|digits| digits.to_str().ok()?.parse().ok()).unwrap_or(0);
    Some(ParsedCommit { id, tree, time, parents })
}
