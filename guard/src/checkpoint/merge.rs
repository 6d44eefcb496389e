//! Three-way merge of file versions.
//!
//! Unlike git's merge, it accepts changes to adjacent lines: an agent and a user often append to
//! the same file in turn.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

use super::{
    error::Result,
    file_state::{FileState, FileVersion},
    reader::SnapshotReader,
};

/// After this time a diff is still correct, but its hunks are larger and conflict more often.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Applies the change from `base` to `theirs` to `ours`, and stores the result. Returns `None` on a
/// conflict.
pub(crate) fn merge_states(
    reader: &SnapshotReader,
    base: FileState,
    ours: FileState,
    theirs: FileState,
) -> Result<Option<FileState>> {
    if let Some(state) = merge_values(base, ours, theirs) {
        return Ok(Some(state));
    }
    let [Some(base), Some(ours), Some(theirs)] = [base, ours, theirs].map(FileState::as_version)
    else {
        return Ok(None);
    };
    let are_files = [base, ours, theirs].iter().all(|version| version.permissions.is_some());
    let permissions = merge_values(base.permissions, ours.permissions, theirs.permissions);
    let Some(permissions) = permissions.filter(|_| are_files) else { return Ok(None) };
    let mut id = merge_values(base.id, ours.id, theirs.id);
    if id.is_none()
        && let Some(base_text) = reader.read_small_blob(base.id)?
        && let Some(our_text) = reader.read_small_blob(ours.id)?
        && let Some(their_text) = reader.read_small_blob(theirs.id)?
        && let Some(merged) = merge_text(&base_text, &our_text, &their_text)
    {
        id = Some(reader.store.objects.add_blob(ours.id.kind(), &merged)?);
    }
    Ok(id.map(|id| FileState::Saved(FileVersion { id, permissions })))
}

/// Merges values that cannot be combined. Returns `None` if both sides changed differently.
pub(crate) fn merge_values<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

/// A replacement of a range of the base's lines.
#[derive(PartialEq)]
struct Hunk<'h> {
    range: Range<usize>,
    lines: &'h [&'h [u8]],
}

/// Merges text by lines. Returns `None` if the changes overlap or a version is binary.
fn merge_text(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if [base, ours, theirs].iter().any(|text| text.contains(&0)) {
        return None;
    }
    let [base, ours, theirs] =
        [base, ours, theirs].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let mut hunks = list_hunks(&base, &ours);
    hunks.extend(list_hunks(&base, &theirs));
    hunks.sort_by_key(|hunk| (hunk.range.start, hunk.range.end));
    hunks.dedup();
    // Two insertions at one position have no defined order.
    let is_conflict = |[first, second]: &[Hunk; 2]| {
        second.range.start < first.range.end || first.range == second.range
    };
    if hunks.array_windows().any(is_conflict) {
        return None;
    }
    let (mut merged, mut position) = (Vec::new(), 0);
    for hunk in &hunks {
        merged.extend_from_slice(&base[position..hunk.range.start]);
        merged.extend_from_slice(hunk.lines);
        position = hunk.range.end;
    }
    merged.extend_from_slice(&base[position..]);
    let joins_lines = merged.iter().rev().skip(1).any(|line| !line.ends_with(b"\n"));
    (!joins_lines).then(|| merged.concat())
}

fn list_hunks<'h>(base: &[&[u8]], changed: &'h [&'h [u8]]) -> Vec<Hunk<'h>> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Patience, base, changed, deadline);
    let (mut hunks, mut position) = (Vec::new(), (0, 0));
    for group in operations
        .chunk_by(|left, right| (left.tag() == DiffTag::Equal) == (right.tag() == DiffTag::Equal))
    {
        let start = position;
        position = (
            start.0 + group.iter().map(|operation| operation.old_range().len()).sum::<usize>(),
            start.1 + group.iter().map(|operation| operation.new_range().len()).sum::<usize>(),
        );
        if group[0].tag() != DiffTag::Equal {
            hunks.push(Hunk { range: start.0..position.0, lines: &changed[start.1..position.1] });
        }
    }
    hunks
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::distant_lines("a\nB\nc\nd\n", "a\nB\nc\nD\n", "a\nb\nc\nd\n", Some("a\nb\nc\nD\n"))]
    #[case::appended_in_turn("a\nagent\n", "a\nagent\nuser\n", "a\n", Some("a\nuser\n"))]
    #[case::inserted_before("agent\n", "user\nagent\n", "old\n", Some("user\nold\n"))]
    #[case::same_change_on_both_sides("a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n", Some("A\nb\nC\n"))]
    #[case::crlf("a\r\nagent\r\nc\r\n", "a\r\nagent\r\nC\r\n", "a\r\nc\r\n", Some("a\r\nC\r\n"))]
    #[case::same_line("agent\n", "user\n", "old\n", None)]
    #[case::insertion_in_removed_range("a\nb\n", "a\nuser\nb\n", "", None)]
    #[case::insertions_at_one_position("a\n", "a\nuser\n", "a\nagent\n", None)]
    #[case::missing_final_newline("a\n", "a\nuser\n", "a", None)]
    #[case::binary("\0\na\nb\n", "\0\nA\nb\n", "\0\na\nB\n", None)]
    fn merge_text_keeps_both_changes_or_reports_conflict(
        #[case] base: &str,
        #[case] ours: &str,
        #[case] theirs: &str,
        #[case] expected: Option<&str>,
    ) {
        let merged = merge_text(base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
        assert_eq!(merged.as_deref(), expected.map(str::as_bytes));
    }
}
