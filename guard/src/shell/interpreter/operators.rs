//! The string operators of `${name...}`. Each function returns `None` if the result is unknown.

use std::ops::Range;

use crate::{
    model::symbolic_string::{UNKNOWN, has_unknown},
    shell::{
        arithmetic::{self, VariableResolver},
        pattern,
        syntax::LENGTH_OPERATOR,
    },
};

/// The maximum length of a value for prefix and suffix matching, which takes quadratic time.
const MAX_ANCHORED_MATCH_BYTES: usize = 4096;

/// The maximum length of a value for unanchored pattern search, which takes cubic time.
const MAX_SEARCH_BYTES: usize = 256;

const MAX_SAFE_PREFIX_CHARS: i64 = crate::model::symbolic_string::MAX_SAFE_PREFIX_CHARS as i64;

pub(super) fn apply_operator(
    value: &str,
    operator: &str,
    argument: &str,
    resolver: &mut dyn VariableResolver,
) -> Option<String> {
    if operator == LENGTH_OPERATOR {
        return Some(if has_unknown(value) {
            UNKNOWN.into()
        } else {
            value.chars().count().to_string()
        });
    }
    if has_unknown(argument) || value.len() > MAX_ANCHORED_MATCH_BYTES {
        return None;
    }
    let (first, rest) = value.split_at(value.ceil_char_boundary(1));
    Some(match operator {
        "#" | "##" => {
            value[find_prefix_end(value, argument, operator == "##").unwrap_or(0)..].into()
        }
        "%" | "%%" => value
            [..find_suffix_start(value, argument, operator == "%%").unwrap_or(value.len())]
            .into(),
        "^^" if argument.is_empty() => value.to_uppercase(),
        ",," if argument.is_empty() => value.to_lowercase(),
        "^" if argument.is_empty() => first.to_uppercase() + rest,
        "," if argument.is_empty() => first.to_lowercase() + rest,
        ":" => return extract_substring(value, argument, resolver),
        _ => return None,
    })
}

/// Evaluates `${name/glob/replacement}` and its `//`, `/#` and `/%` variants.
pub(super) fn replace_pattern(
    value: &str,
    operator: &str,
    glob: &str,
    replacement: &str,
) -> Option<String> {
    // Since bash 5.2, `&` in the replacement expands to the matched text.
    if has_unknown(glob)
        || value.len() > MAX_ANCHORED_MATCH_BYTES
        || replacement.len() > MAX_ANCHORED_MATCH_BYTES
        || replacement.contains('&')
    {
        return None;
    }
    let max_count = if operator == "//" { usize::MAX } else { 1 };
    Some(match operator {
        "/#" => find_prefix_end(value, glob, true)
            .map_or(value.into(), |offset| [replacement, &value[offset..]].concat()),
        "/%" => find_suffix_start(value, glob, true)
            .map_or(value.into(), |offset| [&value[..offset], replacement].concat()),
        _ if glob.is_empty() => value.into(),
        _ if !pattern::is_pattern(glob) => {
            value.replacen(&pattern::unescape_pattern(glob), replacement, max_count)
        }
        _ if value.is_empty() || value.len() > MAX_SEARCH_BYTES || has_unknown(value) => {
            return None;
        }
        _ => {
            let (mut done, mut rest, mut count) = (String::new(), value, 0);
            while count < max_count && !rest.is_empty() {
                let matched = find_prefix_end(rest, glob, true).filter(|end| *end > 0);
                let (piece, after) = rest.split_at(matched.unwrap_or(rest.ceil_char_boundary(1)));
                done.push_str(if matched.is_some() { replacement } else { piece });
                (rest, count) = (after, count + usize::from(matched.is_some()));
            }
            done + rest
        }
    })
}

/// Returns the end offset of the shortest or longest prefix of `value` that matches `glob`.
fn find_prefix_end(value: &str, glob: &str, longest: bool) -> Option<usize> {
    find_boundary(value, longest, |offset| pattern::matches_pattern(glob, &value[..offset]))
}

/// Returns the start offset of the shortest or longest suffix of `value` that matches `glob`.
fn find_suffix_start(value: &str, glob: &str, longest: bool) -> Option<usize> {
    find_boundary(value, !longest, |offset| pattern::matches_pattern(glob, &value[offset..]))
}

fn find_boundary(value: &str, from_end: bool, predicate: impl Fn(usize) -> bool) -> Option<usize> {
    let mut boundaries =
        (0..=value.len()).filter(|offset| value.is_char_boundary(*offset) && predicate(*offset));
    if from_end { boundaries.next_back() } else { boundaries.next() }
}

fn parse_bounds(text: &str, resolver: &mut dyn VariableResolver) -> Option<(i64, i64)> {
    let mut number = |text: &str| {
        if text.trim().is_empty() {
            Some(0)
        } else {
            arithmetic::evaluate_expression(text, resolver)
        }
    };
    match text.split_once(':') {
        Some((offset, length)) => number(offset).zip(number(length)),
        None => Some((number(text)?, i64::MAX)),
    }
}

/// Returns the indices that `offset:length` in `text` selects from `count` items.
pub(super) fn evaluate_range(
    text: &str,
    count: usize,
    resolver: &mut dyn VariableResolver,
) -> Option<Range<usize>> {
    let (offset, length) = parse_bounds(text, resolver)?;
    let count = i64::try_from(count).ok()?;
    let start = if offset < 0 { count + offset } else { offset };
    let start = if (0..count).contains(&start) { start } else { count };
    let end = if length < 0 { count + length } else { start.saturating_add(length) };
    Some(start as usize..end.clamp(start, count) as usize)
}

fn extract_substring(
    value: &str,
    argument: &str,
    resolver: &mut dyn VariableResolver,
) -> Option<String> {
    if has_unknown(value) {
        let (offset, length) = parse_bounds(argument, resolver)?;
        let is_safe_prefix = (offset == 0 && (0..=MAX_SAFE_PREFIX_CHARS).contains(&length))
            || (-MAX_SAFE_PREFIX_CHARS..0).contains(&offset);
        return is_safe_prefix.then(|| UNKNOWN.into());
    }
    let name = value.rfind('/').map_or(0, |slash| slash + 1);
    let extension = value[name..].rfind('.').map_or(value.len(), |dot| name + dot);
    Some(match (argument, evaluate_range(argument, value.chars().count(), resolver)) {
        (_, Some(range)) => value.chars().take(range.end).skip(range.start).collect(),
        // zsh's path modifiers: head, tail and root.
        ("h", _) if name > 1 => value[..name - 1].into(),
        ("t", _) => value[name..].into(),
        ("r", _) => value[..extension].into(),
        _ => return None,
    })
}
