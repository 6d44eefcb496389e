//! Compares an index with HEAD.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;

use super::{
    Error,
    git_config::Head,
    index::{Index, IndexSlice},
    object::{self, ObjectId, TreeEntry},
    path_set::{self, PathSet},
};
use crate::git::repository::Repository;

/// Returns the paths in `scope` at which `index` differs from `HEAD`.
pub(super) fn list_staged_changes(
    repo: &Repository,
    index: &Index,
    scope: &PathSet,
) -> Result<BTreeSet<Vec<u8>>, Error> {
    let mut changes = BTreeSet::new();
    let mut stack: Vec<(Vec<u8>, Option<ObjectId>, IndexSlice)> =
        vec![(Vec::new(), Head::read(repo)?.tree, index.as_slice())];
    while let Some((directory, tree, index_slice)) = stack.pop() {
        if tree.is_some() && index.trees.get(&directory) == tree.as_ref() {
            continue;
        }
        let bytes = tree.map(|tree| repo.read_object(tree)).transpose()?.unwrap_or_default();
        let (mut subtrees, mut files) =
            (HashMap::<&[u8], ObjectId>::new(), HashMap::<&[u8], TreeEntry>::new());
        for (name, node) in tree.iter().flat_map(|tree| object::parse_tree(&bytes, tree.kind())) {
            match node.as_tree_id() {
                Some(subtree) => drop(subtrees.insert(name, subtree)),
                None => drop(files.insert(name, node)),
            }
        }
        let mut position = 0;
        while let Some(entry) = index_slice.entries.get(position) {
            position += 1;
            let is_changed = match index_slice.get_relative_path(entry).split_once_str("/") {
                None => {
                    files.remove(index_slice.get_relative_path(entry))
                        != (!entry.intent_to_add).then_some(entry.node)
                }
                Some((sparse, b"")) => subtrees.remove(sparse) != Some(entry.node.id),
                Some((name, _)) => {
                    let descendants = index_slice.slice_directory(name);
                    position += descendants.entries.len().saturating_sub(1);
                    stack.push((
                        path_set::join_path(&directory, name),
                        subtrees.remove(name),
                        descendants,
                    ));
                    false
                }
            };
            if is_changed {
                changes.insert(entry.path.clone());
            }
        }
        let removed = files.into_keys().map(|name| path_set::join_path(&directory, name));
        changes.extend(removed.filter(|path| scope.covers_path(path)));
        for (name, subtree) in subtrees {
            let path = path_set::join_path(&directory, name);
            if scope.overlaps_path(&path) {
                stack.push((path, Some(subtree), index_slice.slice_directory(name)));
            }
        }
    }
    Ok(changes)
}
