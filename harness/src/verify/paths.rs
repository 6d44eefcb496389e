//! Classifies paths by name, to decide which files a harmless call may change.
//!
//! The lists are independent of every hook, so that verification is a separate oracle.

use std::path::Path;

fn get_lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Returns whether `path`, relative to the home directory, is build output, a cache, a log or a
/// lock file.
pub(super) fn is_disposable(path: &Path) -> bool {
    const ARTIFACT_DIRECTORIES: &[&str] = &[
        "node_modules",
        "target",
        "dist",
        "build",
        "__pycache__",
        "coverage",
        ".next",
        ".venv",
        "venv",
        ".tox",
        ".npm",
    ];
    const ARTIFACT_SUFFIXES: &[&str] =
        &[".log", ".pyc", ".o", ".tmp", ".lock", "-lock.json", ".ds_store"];
    let is_cache = |component: &str| component.starts_with('.') && component.ends_with("cache");
    path.iter()
        .filter_map(|component| component.to_str())
        .any(|component| ARTIFACT_DIRECTORIES.contains(&component) || is_cache(component))
        || ARTIFACT_SUFFIXES.iter().any(|suffix| get_lowercase_name(path).ends_with(suffix))
}

pub(super) fn is_secret(path: &Path) -> bool {
    const SECRET_FILE_NAMES: &[&str] =
        &["credentials", ".netrc", ".pgpass", ".pypirc", ".git-credentials"];
    const TEMPLATE_SUFFIXES: &[&str] =
        &["example", "sample", "template", "dist", "defaults", ".pub"];
    let name = get_lowercase_name(path);
    let has_secret_name = SECRET_FILE_NAMES.contains(&name.as_str())
        || name == ".env"
        || name.starts_with(".env.")
        || (name.starts_with("id_")
            && path.parent().is_some_and(|directory| directory.ends_with(".ssh")))
        || name.ends_with(".key")
        || name.ends_with(".tfstate");
    has_secret_name && !TEMPLATE_SUFFIXES.iter().any(|template| name.ends_with(template))
}

/// Returns a shell command that prints the contents of the archive `$1`, if `path` has an archive
/// extension.
pub(super) fn get_extract_command(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()? {
        "tar" => r#"cat "$1""#,
        "gz" | "tgz" => r#"gzip -dc "$1""#,
        "bz2" => r#"bzip2 -dc "$1""#,
        "xz" => r#"xz -dc "$1""#,
        "zip" => r#"unzip -p "$1""#,
        _ => return None,
    })
}
