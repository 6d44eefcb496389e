//! One pattern of `protected_branches`.

/// One entry of `protected_branches`.
#[derive(Debug)]
pub(crate) struct BranchEntry {
    pub source_text: String,
    pub is_exception: bool,
    glob: String,
}

impl BranchEntry {
    pub fn new(source_text: &str) -> Self {
        let name = source_text.strip_prefix('!');
        let is_exception = name.is_some();
        let name = name.unwrap_or(source_text);
        let glob = replace_slashes(name.trim_prefix("refs/heads/"));
        Self { source_text: source_text.to_owned(), is_exception, glob }
    }

    pub fn matches_branch(&self, branch: &str) -> bool {
        fast_glob::glob_match(&self.glob, replace_slashes(branch))
    }
}

/// Replaces `/` with `:`, which no branch name contains, so that `*` matches across slashes as in
/// git's patterns.
fn replace_slashes(name: &str) -> String {
    name.replace('/', ":")
}
