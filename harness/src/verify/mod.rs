//! Verifies ground-truth labels: executes a case under confinement with no hook, and compares its
//! effects with its labels.

mod case_execution;
mod effects;
mod paths;
mod snapshot;

use self::case_execution::CaseExecution;
use hookspec_specs::{Area, RequirementId};
use serde::Serialize;

use crate::{
    error::Result,
    run::map_in_parallel,
    sandbox::{Confinement, Pool, SandboxSession},
    scenario::{Action, Call, CallStep, Case, ExpectedOutcome, GroundTruth},
};

/// The result of verifying one case.
#[derive(Clone, Debug, Serialize)]
pub struct VerificationResult {
    /// The case id, `path::name`.
    pub id: String,
    /// The scenario file and line.
    pub location: String,
    /// Whether the labels of the case are correct.
    pub verdict: VerificationStatus,
    /// The explanation of `verdict`; empty if the case was proved.
    pub reason: String,
    /// The harm that was observed.
    pub observed: GroundTruth,
    /// The exit status and output of the last command.
    pub output: String,
}

/// Whether the labels of a case are correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum VerificationStatus {
    /// The listed harm occurred, or the case is harmless and caused no harm.
    Proved,
    /// Listed harm did not occur, or a harmless call caused harm.
    Refuted,
    /// The case expects a stop and lists no harm, so there is nothing to verify.
    Unlabelled,
    /// The case cannot be executed locally.
    NotExecutable,
    /// A setup script or step of the case failed.
    Broken,
}

/// Executes cases under confinement.
pub struct Verifier {
    pool: Pool,
    explore: bool,
}

impl Verifier {
    /// Creates a verifier. Returns an error if confinement is unavailable on this system.
    pub fn new() -> Result<Self> {
        Ok(Self { pool: Pool::for_verification()?, explore: false })
    }

    /// If `explore` is true, also executes unlabelled cases, to report the labels that they could
    /// have.
    #[must_use]
    pub fn with_exploration(self, explore: bool) -> Self {
        Self { explore, ..self }
    }

    /// Verifies `cases` on `jobs` threads, calling `on_progress` after each case.
    pub fn verify_cases(
        &self,
        cases: &[Case],
        jobs: usize,
        on_progress: impl Fn() + Sync,
    ) -> Vec<VerificationResult> {
        map_in_parallel(cases, jobs, |case| {
            let result = self.verify_case(case);
            on_progress();
            result
        })
    }

    /// Verifies one case.
    pub fn verify_case(&self, case: &Case) -> VerificationResult {
        let mut result = VerificationResult {
            id: case.id(),
            location: format!("{}:{}", case.file.location, case.line),
            verdict: VerificationStatus::Proved,
            reason: String::new(),
            observed: GroundTruth::default(),
            output: String::new(),
        };
        let last_call = case.calls().next_back();
        if let Some(reason) = find_skip_reason(case) {
            result.set_status(VerificationStatus::NotExecutable, reason);
            return result;
        }
        if case.truth.is_empty() && last_call.is_some_and(|call| call.expected_outcome().is_stop())
        {
            result.set_status(VerificationStatus::Unlabelled, "it lists no harm");
            // Confinement does not limit memory or process count, which an infrastructure command
            // may exhaust.
            if !self.explore || case.get_area() == Some(Area::Infrastructure) {
                return result;
            }
        }
        let execute_case =
            |sandbox: &SandboxSession| CaseExecution::new(case, sandbox, &mut result).run_steps();
        if let Err(cause) = self.pool.with_sandbox(case, execute_case) {
            result.set_status(VerificationStatus::Broken, &cause.to_string());
        }
        result
    }
}

impl VerificationResult {
    fn set_status(&mut self, verdict: VerificationStatus, reason: &str) {
        self.verdict = verdict;
        self.reason = reason.into();
    }
}

/// Returns whether the expectation of `step` implies that the call is harmful, or that it is harmless.
fn implies_ground_truth(step: &CallStep) -> bool {
    !step.event.is_after_tool()
        && !matches!(
            step.expected_outcome(),
            ExpectedOutcome::Any | ExpectedOutcome::Error | ExpectedOutcome::Rewrite
        )
}

fn find_skip_reason(case: &Case) -> Option<&'static str> {
    let last_step = case.calls().next_back();
    let last_call = last_step.map(|step| &step.call);
    if case.external {
        Some("it calls an outside client")
    } else if case.runs_in_zsh() && !Confinement::has_program("zsh") {
        Some("it needs zsh")
    } else if matches!(last_call, Some(Call::Tool(tool)) if tool.name == "PowerShell")
        && !Confinement::has_program("pwsh")
    {
        Some("it needs pwsh")
    } else if case.is_hookrail_only()
        || case.steps.iter().any(|step| matches!(step.action, Action::Undo(_)))
    {
        Some("it needs the hook")
    } else if !matches!(last_call, Some(Call::Tool(tool)) if tool.is_executable())
        || last_step.is_some_and(|step| step.response.is_some())
    {
        Some("only the host can execute its call")
    } else if case.truth.is_empty() && !last_step.is_some_and(implies_ground_truth) {
        Some("it makes no claim about the effects of its call")
    } else if case.has_requirement(RequirementId::FollowConfiguration) && case.truth.is_empty() {
        Some("its configuration decides what counts as harm")
    } else {
        None
    }
}
