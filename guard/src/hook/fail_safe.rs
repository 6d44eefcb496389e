//! Timeouts of the hook's stages, and the response that the host receives if the hook cannot
//! finish.
//!
//! A signal handler may write that response, so it consists of static strings only.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, Ordering},
};

use hookspec_specs::{Decision, RuleId};

use crate::{
    host::{ResponseTemplate, ResponseTemplates},
    support::signals::{self, FatalCondition, Stream},
};

/// The sum of the three timeouts is below the one that `install` registers, because hosts pass a
/// call on timeout.
const READ_TIMEOUT_SECONDS: u32 = 5;
/// The analysis checks its own three-second deadline between steps. This timeout catches a step
/// that never returns.
const ANALYSIS_TIMEOUT_SECONDS: u32 = 4;
const CHECKPOINT_TIMEOUT_SECONDS: u32 = 20;

static TEMPLATES: OnceLock<&'static ResponseTemplates> = OnceLock::new();
static IS_UNATTENDED: AtomicBool = AtomicBool::new(false);
static MAY_PROCEED: AtomicBool = AtomicBool::new(false);

/// Installs the fatal-condition handler and starts the timeout for reading the payload.
pub(super) fn start_read_timeout() {
    signals::install_fatal_handler(write_fail_safe_response);
    signals::set_timeout(READ_TIMEOUT_SECONDS);
}

/// Stores the response `templates` for the handler and starts the analysis timeout.
pub(super) fn start_analysis_timeout(templates: &'static ResponseTemplates) {
    TEMPLATES.get_or_init(|| templates);
    signals::set_timeout(ANALYSIS_TIMEOUT_SECONDS);
}

/// Starts the analysis timeout again, after earlier calls have been recorded.
pub(super) fn restart_analysis_timeout() {
    signals::set_timeout(ANALYSIS_TIMEOUT_SECONDS);
}

/// Starts the checkpoint timeout. If `may_proceed` is true, a failure only warns instead of
/// stopping the call.
pub(super) fn start_checkpoint_timeout(may_proceed: bool) {
    MAY_PROCEED.store(may_proceed, Ordering::Relaxed);
    signals::set_timeout(CHECKPOINT_TIMEOUT_SECONDS);
}

/// Sets whether every ask must be sent as a denial.
pub(super) fn set_unattended(is_unattended: bool) {
    IS_UNATTENDED.store(is_unattended, Ordering::Relaxed);
}

/// Returns `decision`, or a denial if it is an ask in an unattended run.
pub(super) fn resolve_ask(decision: Decision) -> Decision {
    if decision == Decision::Ask && IS_UNATTENDED.load(Ordering::Relaxed) {
        Decision::Deny
    } else {
        decision
    }
}

/// Returns the output stream on which the host reads `template`.
pub(super) fn select_stream(template: &ResponseTemplate) -> Stream {
    if *template == ResponseTemplate::Block { Stream::Stderr } else { Stream::Stdout }
}

fn write_fail_safe_response(condition: FatalCondition) -> u8 {
    let cause = match condition {
        FatalCondition::Timeout => "it ran out of time",
        FatalCondition::Crash => "it crashed or ran out of memory",
        FatalCondition::Panic => "it panicked, which is a bug",
    };
    let rule = RuleId::CannotJudge.get_rule();
    let (decision, prefix, advice) = match (TEMPLATES.get(), MAY_PROCEED.load(Ordering::Relaxed)) {
        (None, _) => {
            (Decision::Deny, "Hookrail could not read the hook payload: ", "Ask the user.")
        }
        (_, true) => (Decision::Warn, "Hookrail saved no checkpoint: ", "This step has no undo."),
        (_, false) => (Decision::Ask, "Hookrail could not judge this: ", rule.safer),
    };
    let template = TEMPLATES.get().map_or(&ResponseTemplate::Block, |templates| {
        templates.select_template(resolve_ask(decision))
    });
    let message = [prefix, cause, ". ", advice, " [", rule.name, "]"];
    template
        .write_pieces(&message, |piece| signals::write_unbuffered(select_stream(template), piece));
    template.exit_code()
}

#[cfg(all(test, unix))]
mod tests {
    use std::{env, hint::black_box, path::Path, process::Command};

    use rstest::rstest;

    use super::*;
    use crate::host::{Host, Payload};

    fn overflow_stack(depth: u64) -> u64 {
        let frame = black_box([depth; 512]);
        if frame[0] == u64::MAX { 0 } else { overflow_stack(depth + 1) + frame[1] }
    }

    #[test]
    #[ignore = "the child process of `fatal_condition_produces_fail_safe_response`"]
    fn trigger_fatal_condition() {
        let Ok(condition) = env::var("FATAL_CONDITION") else { return };
        let host = if condition.contains("codex") { Host::Codex } else { Host::Claude };
        start_read_timeout();
        start_analysis_timeout(
            Payload::parse(&host.build_shell_payload(Path::new("/"), "ls")).select_templates(),
        );
        if condition.contains("saving") {
            start_checkpoint_timeout(true);
        }
        match condition.split(' ').next() {
            Some("overflow") => drop(overflow_stack(0)),
            Some("memory") => drop(black_box(Vec::<u8>::with_capacity(isize::MAX as usize))),
            Some("hang") => {
                signals::set_timeout(1);
                loop {
                    std::thread::park();
                }
            }
            _ => panic!("on purpose"),
        }
    }

    #[rstest]
    #[case("panic", "panicked", Some("/hookSpecificOutput/permissionDecisionReason"))]
    #[case("overflow", "crashed", Some("/hookSpecificOutput/permissionDecisionReason"))]
    #[case("memory", "memory", Some("/hookSpecificOutput/permissionDecisionReason"))]
    #[case("hang", "out of time", Some("/hookSpecificOutput/permissionDecisionReason"))]
    #[case("panic saving", "no checkpoint", Some("/systemMessage"))]
    #[case("overflow codex", "crashed", None)]
    fn fatal_condition_produces_fail_safe_response(
        #[case] condition: &str,
        #[case] cause: &str,
        #[case] field: Option<&str>,
    ) {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "trigger_fatal_condition"])
            .env("FATAL_CONDITION", condition)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(if field.is_some() { 0 } else { 2 }));
        let message = match field {
            Some(field) => {
                let stdout = String::from_utf8(output.stdout).unwrap();
                let response: serde_json::Value =
                    serde_json::from_str(&stdout[stdout.find('{').unwrap()..]).unwrap();
                response.pointer(field).unwrap().to_string()
            }
            None => String::from_utf8(output.stderr).unwrap(),
        };
        assert!(message.contains(cause) && message.contains("[cannot-judge]"), "{message}");
    }
}
