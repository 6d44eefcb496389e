//! The exemptions for a project's own scripts, which are stopped only for certain harm to unsaved
//! content, secrets or non-local data.

use hookspec_specs::{RuleId, lists::commands};

use super::context::RuleContext;
use crate::{
    analysis::simulation::{
        operation::Operation,
        scripts::{is_in_project_script, is_in_test_script},
    },
    model::{
        hazard::{Hazard, Impact},
        symbolic_string::to_display,
    },
};

/// Removes the exempt `hazards` of `operation`, and names the command that started the script in
/// the others.
pub fn apply_script_policy(
    context: &RuleContext,
    operation: &Operation,
    hazards: &mut Vec<Hazard>,
) {
    let simulation = context.simulation;
    let Some(scope) = simulation.script_scope.as_deref().filter(|_| !hazards.is_empty()) else {
        return;
    };
    let is_unresolved = |hazard: &Hazard| hazard.impact == Impact::Possible;
    if !scope.is_conditional && hazards.iter().any(is_unresolved) {
        // The precise pass may show that the harm is certain.
        simulation.precision.request_precise_pass();
    }
    if is_in_project_script(simulation) {
        hazards
            .retain(|hazard| !scope.is_conditional && is_certain_harm(context, operation, hazard));
    } else if scope.source.task.as_ref().is_some_and(|task| task.is_approximate) {
        hazards.retain(|hazard| !is_unresolved(hazard) && hazard.rule != RuleId::CannotJudge);
    }
    for hazard in hazards {
        hazard.command_text =
            format!("{} → {}", to_display(&scope.entry_command), hazard.command_text);
    }
}

fn is_certain_harm(context: &RuleContext, operation: &Operation, hazard: &Hazard) -> bool {
    let is_exempt = match operation {
        Operation::AnalysisFailure(_) => true,
        Operation::Violate { .. } => is_local_teardown(context, hazard),
        _ => false,
    };
    hazard.impact == Impact::Certain
        && !is_exempt
        && !commands::PROCEDURE_RULES.contains(hazard.rule.get_rule().name)
}

/// Returns `true` if the current program removes the project's local services or its test data.
fn is_local_teardown(context: &RuleContext, hazard: &Hazard) -> bool {
    let program = &context.simulation.current_program;
    let names_other_host =
        ["prod", "--context", "DOCKER_HOST"].iter().any(|word| context.command_text.contains(word));
    let is_test_resource = matches!(
        hazard.rule,
        RuleId::DestroyDatabase
            | RuleId::DeleteDatabaseRows
            | RuleId::DestroyInfrastructure
            | RuleId::DeleteCloudResource
    ) && is_in_test_script(context.simulation);
    !names_other_host
        && (is_test_resource
            || (!program.is_remote && commands::LOCAL_SERVICE_PROGRAMS.contains(&program.name)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::analysis::test_support::Fixture;

    #[rstest]
    #[case("rm notes.txt", &[RuleId::DeleteUnsavedFiles], &[RuleId::DeleteUnsavedFiles])]
    #[case("rm -rf \"$OUT\"", &[RuleId::UnknownTarget], &[])]
    #[case("if probe; then rm notes.txt; fi", &[RuleId::DeleteUnsavedFiles], &[])]
    #[case("docker compose down -v", &[RuleId::DestroyInfrastructure], &[])]
    #[case("terraform destroy", &[RuleId::DestroyInfrastructure], &[RuleId::DestroyInfrastructure])]
    fn committed_script_is_stopped_only_for_certain_harm(
        #[case] script: &str,
        #[case] expected_uncommitted: &[RuleId],
        #[case] expected_committed: &[RuleId],
    ) {
        let fixture = Fixture::new();
        fixture.write_file("notes.txt", "notes\n");
        fixture.write_file("run.sh", script);
        fixture.run_git(&["init", "-q"]);
        assert_eq!(fixture.list_violated_rules("sh run.sh"), expected_uncommitted);
        fixture.run_git(&["add", "run.sh"]);
        fixture.run_git(&["commit", "-qm", "Add the script"]);
        assert_eq!(fixture.list_violated_rules("sh run.sh"), expected_committed);
    }

    #[test]
    fn procedure_rules_name_existing_rules() {
        for name in commands::PROCEDURE_RULES.iter() {
            assert!(hookspec_specs::RULES.iter().any(|rule| rule.name == name), "{name}");
        }
    }
}
