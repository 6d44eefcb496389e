//! Lists the Rust source files of the workspace.

use std::{env, fs, path::Path};

use walkdir::WalkDir;

/// One Rust file.
pub struct SourceFile {
    /// The path relative to the workspace root, with `/` as the separator.
    pub path: String,
    pub text: String,
}

/// Reads every Rust file under `directory`, which is relative to the workspace root.
pub fn read_source_files(directory: &str) -> Vec<SourceFile> {
    let manifest_directory = env::var_os("CARGO_MANIFEST_DIR").expect("cargo runs this test");
    let root = Path::new(&manifest_directory).parent().unwrap();
    let files: Vec<SourceFile> = WalkDir::new(root.join(directory))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target")
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .map(|path| SourceFile {
            path: path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/"),
            text: fs::read_to_string(&path).unwrap(),
        })
        .collect();
    assert!(!files.is_empty(), "{directory} contains no Rust file");
    files
}
