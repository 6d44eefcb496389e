//! Applies the rules to what `undo` writes for an agent, and to what `diff` shows.

use std::path::Path;

use hookspec_specs::Decision;

use super::context::CommandContext;
use crate::{
    analysis::judge,
    checkpoint::reader::SnapshotReader,
    model::request::{Action, Call, Event, FileAction, Request, SessionId},
    session::undo::{FileOutcome, History, SkipReason, UndoPlan},
};

/// Returns the name of a rule that would stop a file tool from performing `action`.
fn find_stopping_rule(
    context: &CommandContext,
    history: &History,
    action: FileAction,
) -> Option<String> {
    let request = Request {
        session: history.caller.session.as_ref().map(|session| SessionId(session.as_str().into())),
        cwd: context.cwd.clone(),
        event: Event::Tool(Call { tool: "undo".into(), action: Action::Files(vec![action]) }),
    };
    let verdict = judge(context.env, &context.config, &request).verdict;
    let finding =
        verdict.iter_deciding_findings().next().filter(|_| verdict.decision() >= Decision::Ask)?;
    Some(finding.rule.name().into())
}

/// Returns whether the rules keep the content of the file at `path` from an agent.
pub(super) fn is_content_hidden(context: &CommandContext, history: &History, path: &Path) -> bool {
    context.config.get_path_levels(path).zero_access
        || find_stopping_rule(context, history, FileAction::Read(path.into())).is_some()
}

/// If the caller is an agent, skips the files that the rules would not let it change, except where
/// `plan` only reverts the agent's own calls.
pub(super) fn skip_denied_files(context: &CommandContext, history: &History, plan: &mut UndoPlan) {
    for store_plan in plan.stores.iter_mut().filter(|_| history.caller.is_agent) {
        let store = &history.stores[store_plan.store_index].store;
        let (reader, mut denied_databases) = (SnapshotReader::new(store), Vec::new());
        for file in store_plan
            .files
            .iter_mut()
            .filter(|it| matches!(it.outcome, FileOutcome::Restore) && !it.is_callers)
        {
            let path = file.change.path.to_absolute(&store.root);
            let action = match file.change.new.as_id() {
                Some(id) => {
                    let content = reader.read_small_blob(id).ok().flatten().unwrap_or_default();
                    FileAction::Write { path, content: String::from_utf8_lossy_owned(content) }
                }
                None => FileAction::Delete(path),
            };
            if let Some(rule) = find_stopping_rule(context, history, action) {
                denied_databases
                    .extend(file.database.clone().map(|database| (database, rule.clone())));
                file.outcome = FileOutcome::Skip(SkipReason::Denied(rule));
            }
        }
        for (database, rule) in denied_databases {
            let group = store_plan
                .files
                .iter_mut()
                .filter(|file| file.database.as_ref() == Some(&database));
            group.for_each(|file| {
                file.outcome = FileOutcome::Skip(SkipReason::Denied(rule.clone()))
            });
        }
    }
}
