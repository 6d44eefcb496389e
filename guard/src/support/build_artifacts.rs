//! Recognizes build output, caches and logs by the lists in `specs/paths/artifacts.toml`.

use std::{fs::File, io::Read, path::Path};

use hookspec_specs::lists::artifacts;

/// Maximum number of entries examined to classify a directory.
const MAX_SAMPLED_ENTRIES: usize = 2000;

/// Number of leading bytes of a file that are searched for a generator's comment.
const HEADER_BYTES: u64 = 512;

/// Whether git ignores a path that it does not track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IgnoreStatus {
    /// An ignore rule matches the path.
    Ignored,
    /// No ignore rule matches the path, or there is no repository.
    Untracked,
}

/// Returns `true` if the file or directory at `path` is a build artifact. Does not examine its ancestors.
pub fn is_build_artifact(path: &Path, is_directory: bool, status: IgnoreStatus) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_ignored = status == IgnoreStatus::Ignored;
    if is_directory {
        is_artifact_directory(path, &name, is_ignored)
    } else {
        is_artifact_file(path, &name, is_ignored)
    }
}

/// Returns `true` if only tools write to a directory called `name`, in any location.
pub fn is_tool_directory(name: &str) -> bool {
    artifacts::TOOL_DIRECTORIES.contains(name)
        || artifacts::TOOL_DIRECTORY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || artifacts::TOOL_DIRECTORY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Returns `true` if a directory called `name` probably contains build output.
pub fn is_output_directory(name: &str) -> bool {
    artifacts::OUTPUT_DIRECTORIES.contains(name)
        || artifacts::OUTPUT_DIRECTORY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Returns `true` if `name` ends in the word "cache", like `.jest-cache` and `GPUCache`.
pub fn is_cache_name(name: &str) -> bool {
    ["cache", "Cache"].iter().any(|word| name.trim_end_matches('s').ends_with(word))
}

/// Returns `true` if the file at `path` starts with a comment that attributes it to a code generator.
pub fn is_generated(path: &Path) -> bool {
    let mut header = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut header));
    has_generator_marker(&header)
}

/// Returns `true` if `content` starts with a comment that attributes it to a code generator.
pub fn has_generator_marker(content: &[u8]) -> bool {
    let header = &content[..content.len().min(HEADER_BYTES as usize)];
    let header = String::from_utf8_lossy(header).to_lowercase();
    let mut comments = header.lines().filter(|line| line.trim_start().starts_with(['/', '#', '*']));
    comments.any(|line| artifacts::GENERATOR_COMMENTS.iter().any(|text| line.contains(text)))
}

fn is_artifact_directory(path: &Path, name: &str, is_ignored: bool) -> bool {
    let has_artifact_name = || {
        artifacts::IGNORED_DIRECTORIES.contains(name)
            || is_cache_name(name)
            || artifacts::IGNORED_DIRECTORY_PATHS.iter().any(|suffix| path.ends_with(suffix))
    };
    is_tool_directory(name)
        || (is_output_directory(name) && (is_ignored || !contains_only_source_files(path)))
        || (is_ignored && has_artifact_name() && !contains_user_data(path))
        || artifacts::DIRECTORY_MARKERS.iter().any(|marker| path.join(marker).exists())
}

fn is_artifact_file(path: &Path, name: &str, is_ignored: bool) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_rotated_log =
        name.contains(".log.") && !matches!(extension, "md" | "txt") && !is_source_file(name);
    artifacts::TOOL_FILES.contains(name)
        || artifacts::TOOL_EXTENSIONS.contains(extension)
        || is_rotated_log
        || name.starts_with(".coverage.")
        || (name.contains(".timestamp-") && extension == "mjs")
        || (is_ignored && is_ignored_artifact_file(path, name, extension))
        || (matches!(extension, "" | "exe" | "test") && is_native_executable(path))
}

fn is_ignored_artifact_file(path: &Path, name: &str, extension: &str) -> bool {
    let mut extension_pairs =
        artifacts::COMPILED_EXTENSIONS.iter().filter_map(|pair| pair.split_once('>'));
    artifacts::IGNORED_EXTENSIONS.contains(extension)
        || artifacts::IGNORED_NAME_PARTS.iter().any(|part| name.contains(part))
        || name.starts_with("test.sqlite3")
        || name.strip_suffix('~').is_some_and(|original| path.with_file_name(original).is_file())
        || extension_pairs
            .any(|(source, output)| output == extension && path.with_extension(source).exists())
}

/// Returns `true` if `directory` has an entry that looks like user data, or one that cannot be read.
fn contains_user_data(directory: &Path) -> bool {
    let entries = walkdir::WalkDir::new(directory).min_depth(1).max_depth(3).into_iter();
    entries.take(MAX_SAMPLED_ENTRIES).any(|entry| match entry {
        Ok(entry) => {
            let name = entry.file_name().to_string_lossy();
            artifacts::USER_DATA_NAMES.contains(name.rsplit('.').next().unwrap_or_default())
                && (entry.depth() == 1 || name.contains('.'))
        }
        Err(error) => {
            error.io_error().is_some_and(|error| error.kind() != std::io::ErrorKind::NotFound)
        }
    })
}

/// Returns `true` if `directory` is a source module that is called `build` or `coverage`: it has files, all of them source.
fn contains_only_source_files(directory: &Path) -> bool {
    let entries = directory.read_dir().into_iter().flatten().flatten().take(MAX_SAMPLED_ENTRIES);
    let mut files = entries
        .filter(|entry| entry.file_type().is_ok_and(|file_type| file_type.is_file()))
        .peekable();
    files.peek().is_some() && files.all(|file| is_source_file(&file.file_name().to_string_lossy()))
}

fn is_source_file(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    !name.ends_with(".d.ts") && artifacts::SOURCE_EXTENSIONS.contains(extension)
}

/// Returns `true` if the file at `path` starts with the magic number of ELF, Mach-O or PE.
fn is_native_executable(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe" | b"MZ\x90\0")
}
