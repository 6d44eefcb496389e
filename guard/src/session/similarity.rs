//! Distinguishes an edit of a file from a replacement of its content.

use std::collections::{HashMap, HashSet};

use crate::{checkpoint::reader::SnapshotReader, git::ObjectId};

/// An edit keeps at least one in this many words of a text, or bytes of a binary file.
const MIN_RETAINED_DIVISOR: usize = 4;

/// Returns whether the blob `new` is an edit of the blob `old`. A blob that cannot be read counts as
/// an edit.
pub(super) fn is_content_retained(reader: &SnapshotReader, old: ObjectId, new: ObjectId) -> bool {
    match [old, new].map(|id| reader.read_small_blob(id)) {
        [Ok(Some(old)), Ok(Some(new))] => is_edit(&old, &new),
        [Ok(None), Ok(Some(new))] => reader
            .estimate_blob_size(old)
            .is_none_or(|size| (new.len() * MIN_RETAINED_DIVISOR) as u64 >= size),
        _ => true,
    }
}

/// Returns whether the blob `old` has a word that the blob `new` lacks.
pub(super) fn has_removed_words(reader: &SnapshotReader, old: ObjectId, new: ObjectId) -> bool {
    match [old, new].map(|id| reader.read_small_blob(id)) {
        [Ok(Some(old)), Ok(Some(new))] => !collect_words(&old).is_subset(&collect_words(&new)),
        _ => true,
    }
}

/// Returns whether the text `new` adds nothing to the text `old` except layout, as after a formatter
/// that also sorts imports and removes unused ones.
pub(super) fn is_reformatted(old: &[u8], new: &[u8]) -> bool {
    let old_counts = count_tokens(old);
    !old.contains(&0)
        && count_tokens(new).iter().all(|(token, count)| old_counts.get(token) >= Some(count))
}

/// Counts each word and each punctuation character, except those that formatters insert.
fn count_tokens(text: &[u8]) -> HashMap<&[u8], usize> {
    let is_word_byte = |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphanumeric();
    let is_layout = |byte: &u8| byte.is_ascii_whitespace() || b"'\",;()".contains(byte);
    let mut counts = HashMap::new();
    text.chunk_by(|left, right| is_word_byte(left) && is_word_byte(right))
        .filter(|token| !is_layout(&token[0]))
        .for_each(|token| *counts.entry(token).or_default() += 1);
    counts
}

/// Formatters change whitespace and punctuation, so only words are compared.
fn is_edit(old: &[u8], new: &[u8]) -> bool {
    if old.contains(&0) {
        return new.len() * MIN_RETAINED_DIVISOR >= old.len();
    }
    let old_words = collect_words(old);
    old_words.intersection(&collect_words(new)).count() * MIN_RETAINED_DIVISOR >= old_words.len()
}

fn collect_words(text: &[u8]) -> HashSet<&[u8]> {
    let words = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::formatted("def f(a,b):return a+b", "def f(a, b):\n    return a + b\n", true)]
    #[case::renamed_identifier("let old_name = 1;", "let new_name = 1;", true)]
    #[case::replaced("my notes on the design", "TODO", false)]
    #[case::emptied("draft", "", false)]
    #[case::binary_rewritten("\0abcdefg", "\0hijklmn", true)]
    #[case::binary_truncated("\0abcdefg", "\0", false)]
    fn is_edit_distinguishes_edits_from_replacements(
        #[case] old: &str,
        #[case] new: &str,
        #[case] expected: bool,
    ) {
        assert_eq!(is_edit(old.as_bytes(), new.as_bytes()), expected);
    }

    #[rstest]
    #[case::layout("f('a',b)", "f(\n  \"a\",\n  b,\n);\n", true)]
    #[case::imports("import b\nimport c\nimport a\n", "import a\nimport b\n", true)]
    #[case::added_comment("a = 1", "a = 1 # a", false)]
    #[case::changed_operator("a < b > c", "a > b > c", false)]
    #[case::binary("\0a b", "\0a  b", false)]
    fn is_reformatted_accepts_only_layout_changes(
        #[case] old: &str,
        #[case] new: &str,
        #[case] expected: bool,
    ) {
        assert_eq!(is_reformatted(old.as_bytes(), new.as_bytes()), expected);
    }
}
