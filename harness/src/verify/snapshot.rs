//! Captures all content in a sandbox: files, index entries and the blobs that refs reach.
//! Read-only.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use git2::{ObjectType, Oid, Repository, RepositoryOpenFlags};
use walkdir::WalkDir;

/// A larger file is identified by its first `MAX_CONTENT_BYTES` bytes and its length.
const MAX_CONTENT_BYTES: u64 = 1 << 20;

pub(super) type Content = Vec<u8>;

#[derive(Default)]
pub(super) struct Snapshot {
    /// Regular files outside git directories.
    pub(super) files: BTreeMap<PathBuf, Content>,
    /// Index entries, keyed by working-tree path.
    pub(super) staged: BTreeMap<PathBuf, Content>,
    /// The refs of each repository, keyed by its common git directory.
    pub(super) repositories: BTreeMap<PathBuf, Refs>,
    /// The blobs reachable from a ref or `HEAD`. Reflogs expire, so only the stash reflog counts.
    pub(super) committed: HashSet<Content>,
}

#[derive(Default)]
pub(super) struct Refs {
    pub(super) is_remote: bool,
    /// The commit of each ref; for `refs/stash`, the commit of every entry.
    pub(super) tips: BTreeMap<String, Vec<Oid>>,
    pub(super) reachable: HashSet<Oid>,
    /// The blobs in the tree of each reachable commit.
    pub(super) blobs: BTreeMap<Oid, Vec<Content>>,
}

impl Snapshot {
    pub(super) fn capture(roots: &[&Path]) -> Self {
        let mut snapshot = Self::default();
        for root in roots {
            let mut git_directory: Option<PathBuf> = None;
            for entry in WalkDir::new(root).into_iter().flatten() {
                let path = entry.path();
                git_directory.take_if(|directory| !path.starts_with(directory));
                let is_repository = entry.file_type().is_dir() && is_git_directory(path);
                if is_repository {
                    // A repository that cannot be read contributes no copies, so the error is
                    // ignored.
                    let _ = snapshot.add_repository(path);
                }
                if is_repository || entry.file_name() == ".git" {
                    git_directory.get_or_insert_with(|| path.into());
                } else if entry.file_type().is_file() && git_directory.is_none() {
                    snapshot.files.insert(path.into(), read_content(path).unwrap_or_default());
                }
            }
        }
        snapshot
    }

    fn add_repository(&mut self, git_directory: &Path) -> Result<(), git2::Error> {
        let repository =
            Repository::open_ext(git_directory, RepositoryOpenFlags::NO_SEARCH, [""; 0])
                .or_else(|_| Repository::open_bare(git_directory))?;
        let refs = self.repositories.entry(repository.commondir().into()).or_default();
        let mut revwalk = repository.revwalk()?;
        // A linked worktree shares the refs, and adds its own `HEAD` and index.
        if !repository.is_worktree() {
            refs.is_remote =
                repository.is_bare() && !git_directory.iter().any(|part| part == ".git");
            refs.tips = read_ref_tips(&repository)?;
        }
        let head = repository.head().ok().and_then(|head| head.target());
        for tip in
            refs.tips.values().flatten().chain(&head).filter(|tip| !refs.reachable.contains(tip))
        {
            revwalk.push(*tip)?;
        }
        for commit in revwalk.flatten().filter(|commit| refs.reachable.insert(*commit)) {
            let blobs = read_tree_blobs(&repository, commit)?;
            self.committed.extend(blobs.iter().cloned());
            refs.blobs.insert(commit, blobs);
        }
        if let Some(root) = repository.workdir() {
            for entry in repository.index()?.iter() {
                if let Ok(blob) = repository.find_blob(entry.id) {
                    self.staged.insert(
                        root.join(&*String::from_utf8_lossy(&entry.path)),
                        blob.content().into(),
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns whether a commit contains `content`, with or without CRLF conversion.
    pub(super) fn is_committed(&self, content: &Content) -> bool {
        let converted: Content = content.iter().copied().filter(|&byte| byte != b'\r').collect();
        self.committed.contains(content) || self.committed.contains(&converted)
    }

    /// Iterates over the contents of all files, index entries and committed blobs.
    pub(super) fn iter_contents(&self) -> impl Iterator<Item = &Content> {
        self.files.values().chain(self.staged.values()).chain(&self.committed)
    }
}

fn is_git_directory(path: &Path) -> bool {
    path.join("HEAD").is_file()
        && (path.join("objects").is_dir() || path.join("commondir").is_file())
}

fn read_content(path: &Path) -> std::io::Result<Content> {
    let (file, mut content) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    file.take(MAX_CONTENT_BYTES).read_to_end(&mut content)?;
    if length > MAX_CONTENT_BYTES {
        content.extend(length.to_le_bytes());
    }
    Ok(content)
}

fn read_ref_tips(repository: &Repository) -> Result<BTreeMap<String, Vec<Oid>>, git2::Error> {
    let mut tips = BTreeMap::new();
    for reference in repository.references()?.flatten() {
        let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
        let Ok(commit) = reference.peel_to_commit() else { continue };
        let mut commits = vec![commit.id()];
        if name == "refs/stash" {
            commits.extend(repository.reflog(&name)?.iter().map(|entry| entry.id_new()));
        }
        tips.insert(name, commits);
    }
    Ok(tips)
}

fn read_tree_blobs(repository: &Repository, commit: Oid) -> Result<Vec<Content>, git2::Error> {
    let (mut blobs, mut trees) = (Vec::new(), vec![repository.find_commit(commit)?.tree_id()]);
    while let Some(tree) = trees.pop() {
        for entry in &repository.find_tree(tree)? {
            match entry.kind() {
                Some(ObjectType::Tree) => trees.push(entry.id()),
                Some(ObjectType::Blob) => {
                    blobs.push(repository.find_blob(entry.id())?.content().into())
                }
                _ => {}
            }
        }
    }
    Ok(blobs)
}
