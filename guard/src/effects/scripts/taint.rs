//! Determines which parts of a tainted value remain tainted. Any part that is not listed is untainted.

use std::rc::Rc;

use hookspec_specs::languages::{TAINT_METHODS, TaintMethod};

use super::value::{Arguments, TaintSource, Value, ValueKind};
use crate::{model::symbolic_string::MAX_SAFE_PREFIX_CHARS, support::credentials::is_secret_name};

/// Returns the result of the method or attribute `member` of `object`, if it remains tainted.
pub(super) fn propagate_through_member(
    object: &Value,
    member: &str,
    arguments: &Arguments,
) -> Option<Value> {
    if !object.is_tainted() {
        return None;
    }
    let kind = match TAINT_METHODS.get(member)? {
        TaintMethod::First if matches!(object.kind, ValueKind::Pair) => return None,
        TaintMethod::Whole | TaintMethod::First => ValueKind::Unknown,
        TaintMethod::Split if arguments.get_argument(0).to_text().contains(['=', ':']) => {
            ValueKind::Pair
        }
        TaintMethod::Lines | TaintMethod::Split => ValueKind::Lines,
    };
    Some(object.clone().widen_to_unknown().with_kind(kind))
}

/// Returns the entry of `object` for `key`, which may be a decimal index.
pub(super) fn propagate_to_field(object: &Value, key: &str) -> Value {
    let taint = match &object.kind {
        ValueKind::Entry(taint) => taint,
        _ => &object.taint,
    };
    let is_tainted = match object.kind {
        ValueKind::Pair => key != "0",
        ValueKind::Lines => key.parse::<i64>().is_ok(),
        // A connection string contains the password.
        _ => is_secret_name(key) || key.to_lowercase().ends_with("database_url"),
    };
    if is_tainted {
        let to_field = |source: &Rc<TaintSource>| match &**source {
            TaintSource::File(file) => TaintSource::Field(file.clone()).into(),
            _ => source.clone(),
        };
        Value::new_unknown().with_taint(&taint.iter().map(to_field).collect::<Vec<_>>())
    } else if taint.is_empty() {
        Value::new_unknown()
    } else {
        ValueKind::Entry(taint.clone()).into()
    }
}

/// Returns the range `start..end` of `object`. A range no longer than a safe prefix, or with an unknown bound, is untainted.
pub(super) fn propagate_to_slice(object: &Value, start: &Value, end: &Value) -> Value {
    let start = if matches!(start.kind, ValueKind::Null) { Some(0) } else { start.as_integer() };
    let is_long = |length: i64| length > MAX_SAFE_PREFIX_CHARS as i64;
    let is_tainted = match (&object.kind, start, &end.kind) {
        (ValueKind::Lines, ..) => return object.clone(),
        (ValueKind::Pair, _, end) => !matches!(end, ValueKind::Integer(1)),
        (_, Some(start), ValueKind::Null) => start >= 0 || is_long(start.saturating_neg()),
        (_, Some(start), &ValueKind::Integer(end)) => {
            start >= 0 && end < 0 || is_long(end.saturating_sub(start))
        }
        _ => false,
    };
    if is_tainted { object.clone().widen_to_unknown() } else { Value::new_unknown() }
}
