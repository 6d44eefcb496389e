//! Lets a filter truncate a secret by characters. A short prefix identifies a key without
//! disclosing it.

use crate::model::symbolic_string::{
    MAX_SAFE_PREFIX_CHARS, Marker, UNKNOWN, is_marker, is_tainted,
};

/// Assumed length of a secret, in characters.
const ASSUMED_SECRET_CHARS: usize = 40;

/// Applies `filter` to `text`. A secret that the filter truncates to a safe prefix loses its taint.
pub(super) fn apply_character_filter(
    text: &str,
    filter: impl FnOnce(&str) -> Option<String>,
) -> Option<String> {
    if !has_safe_prefix(text) {
        return filter(text);
    }
    let widen = |c| std::iter::repeat_n(c, if is_secret(c) { ASSUMED_SECRET_CHARS } else { 1 });
    let output: Vec<char> =
        filter(&text.chars().flat_map(widen).collect::<String>())?.chars().collect();
    let runs = output.chunk_by(|one, other| one == other && is_secret(*one));
    Some(
        runs.map(|run| {
            if is_secret(run[0]) && run.len() <= MAX_SAFE_PREFIX_CHARS { UNKNOWN } else { run[0] }
        })
        .collect(),
    )
}

/// Whether `text` contains secrets and none of them is too short for a safe prefix.
pub(super) fn has_safe_prefix(text: &str) -> bool {
    is_tainted(text)
        && !text.contains(|c| matches!(Marker::from_char(c), Some(Marker::ShortSecret(_))))
}

fn is_secret(c: char) -> bool {
    is_marker(c) && c != UNKNOWN
}
