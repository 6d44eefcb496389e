//! Locates the store of a project in the user's data directory.
//!
//! A store is found by the path of the project's root or, after a rename, by the root's inode and
//! creation time.

use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    error::Result,
    file_state::StoredPath,
    json_lines::{self, FORMAT_VERSION},
    objects::ObjectStore,
};
use crate::{
    git::stat::{self, FileIdentity},
    support::{digest, environment::Environment, files, platform},
};

pub(super) const DESCRIPTION_FILE: &str = "store.json";
const MAX_NAME_CHARS: usize = 32;

/// The name of a store's directory. It does not change when the project is renamed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct StoreId(String);

impl fmt::Display for StoreId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The content of `store.json`.
#[derive(Serialize, Deserialize)]
struct StoreDescription {
    version: u32,
    root: StoredPath,
    identity: Option<FileIdentity>,
}

/// The checkpoints of one project. Reading them needs no lock.
pub(crate) struct Store {
    pub id: StoreId,
    pub directory: PathBuf,
    /// The canonical root of the project. It may have been deleted.
    pub root: PathBuf,
    /// The identity that `root` had when the store was last opened for writing.
    pub root_identity: Option<FileIdentity>,
    pub objects: ObjectStore,
}

impl Store {
    /// Returns the store `id`, or `None` if it does not exist.
    pub fn find_by_id(env: &Environment, id: &StoreId) -> Result<Option<Self>> {
        let directory = get_stores_directory(env)?.join(&id.0);
        let json = match files::read_bytes(&directory.join(DESCRIPTION_FILE)) {
            Err(error) if stat::is_not_found(&error) => return Ok(None),
            other => other?,
        };
        json_lines::check_version(&json)?;
        Ok(serde_json::from_slice(&json).ok().map(|StoreDescription { root, identity, .. }| Self {
            id: id.clone(),
            objects: ObjectStore::new(&directory),
            directory,
            root: root.to_path(),
            root_identity: identity,
        }))
    }

    /// Returns the store of the project at the canonical `root`, or `None` if it has none. If the
    /// project has been renamed, the store is updated.
    pub fn find_by_root(env: &Environment, root: &Path) -> Result<Option<Self>> {
        let identity = FileIdentity::read(root);
        let by_path = Self::follow_pointer(env, &get_path_key(root))?;
        let store = match (by_path.filter(|store| store.root == root), identity) {
            (Some(store), _) if identity.is_none() || store.root_identity == identity => {
                return Ok(Some(store));
            }
            (Some(store), _) => Some(store),
            (None, Some(identity)) => Self::follow_pointer(env, &get_identity_key(identity))?
                .filter(|store| store.root_identity == Some(identity))
                // A bind mount shows one directory at two paths.
                .filter(|store| FileIdentity::read(&store.root) != Some(identity)),
            (None, None) => None,
        };
        store.map(|store| Self::register_root(env, store.id, root)).transpose()
    }

    /// Returns the store of the project at the canonical `root`, creating it if necessary.
    pub fn open_or_create(env: &Environment, root: &Path) -> Result<Self> {
        if let Some(store) = Self::find_by_root(env, root)? {
            return Ok(store);
        }
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let name = name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        let name: String = name.take(MAX_NAME_CHARS).collect();
        // Concurrent hooks compute the same id.
        let identity_key = FileIdentity::read(root).map_or_default(get_identity_key);
        let suffix = digest::hash_to_file_name([get_path_key(root), identity_key]);
        Self::register_root(env, StoreId(format!("{name}-{}", &suffix[..12])), root)
    }

    /// Returns the ids of all stores.
    pub fn list_ids(env: &Environment) -> io::Result<Vec<StoreId>> {
        let entries = fs::read_dir(get_stores_directory(env)?)?.flatten();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).map(StoreId).collect())
    }

    /// Deletes the store and the pointers to it.
    pub fn remove_store(&self, env: &Environment) -> io::Result<()> {
        for key in
            [get_path_key(&self.root)].into_iter().chain(self.root_identity.map(get_identity_key))
        {
            let pointer = get_pointer_path(env, &key)?;
            if files::read_text(&pointer).is_ok_and(|id| id == self.id.0) {
                fs::remove_file(pointer)?;
            }
        }
        remove_path(&self.directory)
    }

    fn follow_pointer(env: &Environment, key: &str) -> Result<Option<Self>> {
        match files::read_text(&get_pointer_path(env, key)?) {
            Ok(id) => Self::find_by_id(env, &StoreId(id)),
            Err(error) if stat::is_not_found(&error) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Records `root` as the root of the store `id`, and writes the pointers to the store.
    fn register_root(env: &Environment, id: StoreId, root: &Path) -> Result<Self> {
        let (directory, identity) =
            (get_stores_directory(env)?.join(&id.0), FileIdentity::read(root));
        platform::create_private_directory(&directory)?;
        let description = StoreDescription {
            version: FORMAT_VERSION,
            root: StoredPath::from_path(root),
            identity,
        };
        let json = serde_json::to_string(&description)? + "\n";
        files::write_atomically(&directory.join(DESCRIPTION_FILE), json.as_bytes())?;
        for key in identity.map(get_identity_key).into_iter().chain([get_path_key(root)]) {
            files::write_atomically(&get_pointer_path(env, &key)?, id.0.as_bytes())?;
        }
        let objects = ObjectStore::new(&directory);
        Ok(Self { id, directory, root: root.into(), root_identity: identity, objects })
    }

    /// Returns the files that are needed to locate the store.
    pub(super) fn list_locator_files(&self, env: &Environment) -> io::Result<[PathBuf; 2]> {
        Ok([
            self.directory.join(DESCRIPTION_FILE),
            get_pointer_path(env, &get_path_key(&self.root))?,
        ])
    }

    /// Returns the disk usage of the store's own objects.
    pub fn compute_size(&self) -> u64 {
        self.objects
            .list_all_files()
            .map_or(0, |files| files.iter().map(|file| file.disk_bytes).sum())
    }
}

/// Returns the disk usage of the checkpoints of the project at the canonical `root`.
pub fn compute_store_size(env: &Environment, root: &Path) -> u64 {
    Store::find_by_root(env, root).ok().flatten().map_or(0, |store| store.compute_size())
}

pub(super) fn get_data_directory(env: &Environment) -> io::Result<PathBuf> {
    let directory = env.resolve_directory("XDG_DATA_HOME", ".local/share");
    Ok(directory.ok_or_else(|| io::Error::other("HOME is not set"))?.join("hookrail"))
}

fn get_stores_directory(env: &Environment) -> io::Result<PathBuf> {
    Ok(get_data_directory(env)?.join("stores"))
}

fn get_pointer_path(env: &Environment, key: &str) -> io::Result<PathBuf> {
    Ok(get_data_directory(env)?.join("roots").join(key))
}

fn get_path_key(root: &Path) -> String {
    digest::hash_to_file_name([stat::path_to_bytes(root)])
}

fn get_identity_key(identity: FileIdentity) -> String {
    format!("inode-{}-{}", identity.inode, identity.created_at.0)
}

/// Removes the file or directory tree at `path`, if it exists.
pub(crate) fn remove_path(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if stat::is_not_found(&error) => Ok(()),
        Err(error) => Err(error),
    }
}
