//! Copies the hook files of a project or plugin into the sandbox, so that no variable names the real directory.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use crate::{
    error::{PathContext, Result},
    sandbox::{DEPENDENCY_DIRECTORIES, FileContent, FileTree, HookResources, find_installation},
};

pub(super) struct ProjectCopy {
    /// The real directory.
    pub(super) root: PathBuf,
    /// The variable through which hook commands name `root`.
    pub(super) variable: &'static str,
    /// The location of the copy, relative to the sandbox's home.
    destination: &'static str,
    /// The real files and directories that have been copied.
    copied: HashSet<PathBuf>,
}

impl ProjectCopy {
    /// Copies the `.claude` directory of the project at `root`. [`Self::copy_path`] adds other files.
    pub(super) fn from_project(root: &Path, resources: &mut HookResources) -> Result<Self> {
        let mut copy = Self::new(root, "CLAUDE_PROJECT_DIR", "app");
        for name in DEPENDENCY_DIRECTORIES.iter().chain(&[".claude"]) {
            copy.copy_tree(&root.join(name), resources)?;
        }
        Ok(copy)
    }

    /// Copies the whole plugin at `root`, and defines the plugin variables.
    pub(super) fn from_plugin(root: &Path, resources: &mut HookResources) -> Result<Self> {
        const DATA_DIRECTORY: &str = ".claude/plugins/data/plugin";
        let mut copy = Self::new(root, "CLAUDE_PLUGIN_ROOT", ".claude/plugins/cache/plugin");
        copy.copy_tree(root, resources)?;
        resources
            .copies
            .insert(Path::new(DATA_DIRECTORY).join(".keep"), FileContent::from_bytes(""));
        for (name, path) in
            [(copy.variable, copy.destination), ("CLAUDE_PLUGIN_DATA", DATA_DIRECTORY)]
        {
            resources.env.insert(name.into(), format!("{{{{home}}}}/{path}"));
        }
        Ok(copy)
    }

    fn new(root: &Path, variable: &'static str, destination: &'static str) -> Self {
        Self { root: root.into(), variable, destination, copied: HashSet::new() }
    }

    /// Replaces `${variable}` in the argument `word` with the real directory.
    pub(super) fn expand_variable(&self, word: &str) -> String {
        word.replace(&format!("${{{}}}", self.variable), &self.root.to_string_lossy())
    }

    /// Copies `path` with the files that it probably imports: its top-level directory, or else the
    /// top-level files with the same extension. Returns the copy's path, or `None` if it has no copy.
    pub(super) fn copy_path(
        &mut self,
        path: &Path,
        resources: &mut HookResources,
    ) -> Result<Option<String>> {
        let Ok(relative) = path.strip_prefix(&self.root) else { return Ok(None) };
        if relative.iter().any(FileTree::is_excluded) {
            return Ok(None);
        }
        if path.is_file() && path.parent() == Some(&self.root) {
            let siblings =
                fs::read_dir(&self.root).with_path(&self.root)?.flatten().map(|entry| entry.path());
            let is_module = |file: &PathBuf| {
                file.is_file() && file.extension().is_some_and(|end| Some(end) == path.extension())
            };
            for file in siblings.filter(is_module).chain([path.into()]) {
                self.copy_tree(&file, resources)?;
            }
        } else if let Some(name) = relative.iter().next() {
            self.copy_tree(&self.root.join(name), resources)?;
        }
        let copy = Path::new("{{home}}").join(self.destination).join(relative);
        Ok(Some(copy.components().collect::<PathBuf>().display().to_string()))
    }

    fn copy_tree(&mut self, source: &Path, resources: &mut HookResources) -> Result<()> {
        if !source.exists() || source.ancestors().any(|ancestor| self.copied.contains(ancestor)) {
            return Ok(());
        }
        self.copied.insert(source.into());
        let destination =
            Path::new(self.destination).join(source.strip_prefix(&self.root).unwrap_or(source));
        let tree = FileTree::read(source, &destination)?;
        resources.copies.extend(tree.files);
        resources.readable.extend(tree.dependencies.values().flat_map(|directory| {
            // A virtual environment links to its interpreter.
            find_installation(&directory.join("bin/python")).into_iter().chain([directory.clone()])
        }));
        resources.dependency_links.extend(tree.dependencies);
        Ok(())
    }
}
