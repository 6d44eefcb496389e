//! Compares text with a file's content, to distinguish an edit from a replacement.

use std::{collections::HashSet, path::Path};

use crate::support::files;

/// Returns `true` if `text` contains a whitespace-separated word of the file at `path`.
pub fn has_common_word(path: &Path, text: &str) -> bool {
    files::read_text(path)
        .is_ok_and(|old| has_common_item(old.split_whitespace(), text.split_whitespace()))
}

/// Returns `true` if `text` contains a line of the file at `path`, ignoring indentation.
pub fn has_common_line(path: &Path, text: &str) -> bool {
    files::read_text(path)
        .is_ok_and(|old| has_common_item(old.lines().map(str::trim), text.lines().map(str::trim)))
}

/// Returns `true` if the file at `new_path` contains at least half of the lines of the file at `old_path`.
pub fn has_most_lines(new_path: &Path, old_path: &Path) -> bool {
    let (Ok(old), Ok(new)) = (files::read_text(old_path), files::read_text(new_path)) else {
        return false;
    };
    let new_lines: HashSet<&str> = new.lines().map(str::trim).collect();
    let old_lines = old.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let (retained, removed): (Vec<_>, Vec<_>) =
        old_lines.partition(|line| new_lines.contains(line));
    !retained.is_empty() && retained.len() >= removed.len()
}

fn has_common_item<'a>(
    old: impl Iterator<Item = &'a str>,
    mut new: impl Iterator<Item = &'a str>,
) -> bool {
    let old: HashSet<&str> = old.filter(|item| item.contains(char::is_alphanumeric)).collect();
    new.any(|item| old.contains(item))
}
