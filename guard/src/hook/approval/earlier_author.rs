//! Tells the agent and the user when a denial protects a file that an earlier session wrote, as after `/clear`.

use hookspec_specs::RuleId;

use super::command::format_local_time;
use crate::{
    hook::context::HookContext,
    model::{
        hazard::AffectedItem,
        verdict::{RuleRef, Verdict},
    },
    session::authorship,
    support::sanitize,
};

/// Maximum number of files whose author is looked up.
const MAX_FILE_COUNT: usize = 5;

/// Returns a sentence that names the files in `verdict` that another session wrote and a checkpoint holds.
pub(super) fn describe_earlier_files(context: &HookContext, verdict: &Verdict) -> Option<String> {
    let data_loss_findings = verdict.iter_deciding_findings().filter(|finding| {
        matches!(
            finding.rule,
            RuleRef::BuiltIn(
                RuleId::DeleteUnsavedFiles | RuleId::OverwriteUnsavedFiles | RuleId::DiscardChanges
            )
        )
    });
    let items = data_loss_findings
        .flat_map(|finding| finding.items.iter().map(|item| (&finding.location, item)));
    let descriptions = items.take(MAX_FILE_COUNT).filter_map(|(location, item)| {
        let AffectedItem::Path(path) = item else { return None };
        let author = authorship::find_earlier_author(
            context.env,
            context.request.session.as_ref(),
            &location.as_ref()?.join(path),
        )?;
        let session = sanitize::mask_and_truncate(&author.session.0, 8);
        Some(sanitize::format_excerpt(&format!(
            "{item} (session {session}, {})",
            format_local_time(author.time)
        )))
    });
    let list = descriptions.collect::<Vec<_>>().join(", ");
    (!list.is_empty()).then(|| {
        format!("Written by an agent in an earlier session, and held by a checkpoint: {list}.")
    })
}
