//! Determines whether the user wrote or approved a project config file that differs from the default branch's.
//!
//! The agent cannot edit these files, but it can check out a branch that contains someone else's version.

use std::{collections::HashSet, io, path::Path};

use super::default_branch::{find_default_ref, read_committed_text};
use crate::{
    git::{
        ObjectId,
        repository::{Ref, Repository},
    },
    support::{digest, environment::Environment, state_files},
};

const APPROVED_DIRECTORY: &str = "approved-config-v1";
const CACHE_DIRECTORY: &str = "config-provenance-v1";

/// Maximum number of reflog entries, and of ref tips, that are examined.
const MAX_COMMITS: usize = 1000;

/// The origin of a version of a project config file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provenance {
    /// The user's edit of the default branch's current version, which it replaces.
    UserEdit,
    /// Written or approved by the user, independently of the default branch's current version.
    UserFile,
    /// From someone else's commit, or an earlier version on the default branch.
    Untrusted,
}

/// One version of a config file in a worktree.
pub(super) struct FileVersion<'a> {
    pub root: &'a Path,
    /// Path relative to `root`.
    pub path: &'a Path,
    pub text: &'a str,
    /// The text on the default branch.
    pub default_text: Option<&'a str>,
}

impl FileVersion<'_> {
    /// Returns the provenance. The first result for a version is cached, so later git operations cannot change it.
    pub fn find_provenance(&self, env: &Environment, updates_cache: bool) -> Provenance {
        let file_digest = compute_digest(&self.root.join(self.path), self.text);
        let key = digest::hash_to_file_name([&file_digest, self.default_text.unwrap_or_default()]);
        let name = format!("{CACHE_DIRECTORY}/{key}");
        let provenance = match state_files::read_state_file(env, &name).as_deref() {
            Some("UserEdit") => Provenance::UserEdit,
            Some("UserFile") => Provenance::UserFile,
            Some(_) => Provenance::Untrusted,
            None => {
                let provenance = self.infer_provenance();
                if updates_cache {
                    let _ = state_files::write_state_file(
                        env,
                        &name,
                        format!("{provenance:?}").as_bytes(),
                    );
                }
                provenance
            }
        };
        let is_approved = || {
            state_files::read_state_file(env, &format!("{APPROVED_DIRECTORY}/{file_digest}"))
                .is_some()
        };
        if provenance == Provenance::Untrusted && is_approved() {
            Provenance::UserFile
        } else {
            provenance
        }
    }

    fn infer_provenance(&self) -> Provenance {
        let Some(repository) = Repository::from_root(self.root) else {
            return Provenance::UserFile;
        };
        let head = match repository.resolve_ref("HEAD") {
            Ok(Some(head)) => head,
            Ok(None) => return Provenance::UserFile,
            Err(_) => return Provenance::Untrusted,
        };
        let base_text = find_default_ref(&repository)
            .and_then(|name| repository.resolve_ref(&name).ok()?)
            .and_then(|tip| repository.find_merge_base(head, tip).ok()?)
            .and_then(|base| read_committed_text(&repository, base, self.path));
        let is_base =
            |text: &str| base_text.as_deref().is_some_and(|base| is_same_text(base, text));
        if is_base(self.text)
            || self.is_disguised_checkout(&repository, head)
            || self.is_from_other_author(&repository, head)
        {
            Provenance::Untrusted
        } else if self.default_text.is_some_and(is_base) {
            Provenance::UserEdit
        } else {
            Provenance::UserFile
        }
    }

    /// Returns `true` if a checkout may have produced the text although no commit has it at this path: through a
    /// committed symlink, a name in another case, or `ident` expansion.
    fn is_disguised_checkout(&self, repository: &Repository, head: ObjectId) -> bool {
        let is_committed =
            |path: &Path| !matches!(repository.find_tree_entry(head, path), Ok(None));
        let mut prefixes = self.path.ancestors().filter(|prefix| !prefix.is_empty());
        let is_committed_elsewhere = || {
            let blob = repository.hash_blob(self.text.as_bytes())?;
            Ok::<_, crate::git::Error>(
                repository.contains_object(blob)?
                    && repository.contains_blob_in_tree(head, blob)?,
            )
        };
        self.text.contains("$Id:")
            || prefixes.any(|prefix| self.root.join(prefix).is_symlink() && is_committed(prefix))
            || !is_committed(self.path) && is_committed_elsewhere().unwrap_or(true)
    }

    /// Returns `true` if HEAD or a branch has this text without descending from a local commit that introduced it.
    fn is_from_other_author(&self, repository: &Repository, head: ObjectId) -> bool {
        let has_text = |commit: &ObjectId| {
            read_committed_text(repository, *commit, self.path)
                .is_some_and(|text| is_same_text(&text, self.text))
        };
        let refs = ["refs/remotes/", "refs/heads/"]
            .map(|prefix| repository.list_refs(prefix).unwrap_or_default());
        let tips = refs.into_iter().flatten().filter_map(Ref::as_object_id).take(MAX_COMMITS);
        let mut tips: HashSet<ObjectId> = tips.chain([head]).collect();
        tips.retain(has_text);
        if tips.is_empty() {
            return false;
        }
        let reflog = repository.read_reflog("HEAD").unwrap_or_default();
        let local_commits = reflog.iter().filter(|entry| {
            entry.message.starts_with("commit") && !entry.message.starts_with("commit (merge)")
        });
        let introduces_text = |commit: &ObjectId| {
            let parent = repository.resolve_revision(&format!("{commit}^")).ok().flatten();
            has_text(commit)
                && !parent.as_ref().is_some_and(has_text)
                && is_authored_by_committer(repository, *commit)
        };
        let origins: Vec<ObjectId> =
            local_commits.take(MAX_COMMITS).map(|entry| entry.id).filter(introduces_text).collect();
        !tips.iter().all(|tip| {
            origins.iter().any(|origin| repository.is_ancestor(*origin, *tip).unwrap_or(false))
        })
    }
}

fn is_authored_by_committer(repository: &Repository, commit: ObjectId) -> bool {
    let object = String::from_utf8_lossy_owned(repository.read_object(commit).unwrap_or_default());
    let find_identity =
        |header: &str| object.lines().find_map(|line| line.strip_prefix(header)?.split('>').next());
    find_identity("author ") == find_identity("committer ")
}

/// Compares two texts, ignoring what git's line-ending and encoding conversions change.
pub(super) fn is_same_text(left: &str, right: &str) -> bool {
    let is_preserved = |byte: &u8| byte.is_ascii() && *byte != b'\r';
    left == right || left.bytes().filter(is_preserved).eq(right.bytes().filter(is_preserved))
}

fn compute_digest(file: &Path, text: &str) -> String {
    digest::hash_to_file_name([file.as_os_str().as_encoded_bytes(), text.as_bytes()])
}

/// Records that the user approves the relaxing settings of `file` while its contents are `text`.
pub(crate) fn approve_project_file(env: &Environment, file: &Path, text: &str) -> io::Result<()> {
    let name = format!("{APPROVED_DIRECTORY}/{}", compute_digest(file, text));
    state_files::write_state_file(env, &name, file.as_os_str().as_encoded_bytes()).map(drop)
}
