//! Summarizes the denials and lost data of the turn that is ending.

use crate::session::timeline::TimelineEvent;

/// Maximum number of denials, and of losses, that the summary names.
const MAX_LISTED_COUNT: usize = 3;

/// Returns one line for the unapproved denials in `events` and one for the lost data, where there are any.
pub fn summarize_turn(events: &[TimelineEvent]) -> Vec<String> {
    let (mut denials, mut losses): (Vec<(&str, &str)>, Vec<String>) = Default::default();
    for event in events {
        match event {
            TimelineEvent::Denial { id, rule, .. }
                if !denials.iter().any(|(known, _)| known == id) =>
            {
                denials.push((id, rule))
            }
            TimelineEvent::Approval { id } => denials.retain(|(known, _)| known != id),
            TimelineEvent::LostData { summary } => {
                losses.push(summary.trim_end_matches('.').into())
            }
            _ => {}
        }
    }
    let denials = denials.iter().map(|(id, rule)| {
        format!("{id} ({})", crate::support::sanitize::escape_control_characters(rule))
    });
    let denied = format_list(denials.collect()).map(|list| {
        format!("Denied in this turn: {list}. To approve one, send `hookrail allow ID`.")
    });
    let lost = format_list(losses)
        .map(|list| format!("Lost in this turn: {list}. `hookrail undo --turn` restores it."));
    denied.into_iter().chain(lost).collect()
}

fn format_list(mut items: Vec<String>) -> Option<String> {
    if items.len() > MAX_LISTED_COUNT {
        let omitted_count = items.split_off(MAX_LISTED_COUNT).len();
        items.push(format!("and {omitted_count} more"));
    }
    (!items.is_empty()).then(|| items.join(", "))
}
