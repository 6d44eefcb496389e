//! The repository and the assertions that the unit tests of the git rules share.

use hookspec_specs::RuleId;

use crate::{analysis::test_support::Fixture, model::hazard::Impact};

/// Creates a repository in which `main` has two pushed commits, and the checked-out `topic` has one more.
pub fn create_history() -> Fixture {
    let fixture = Fixture::new();
    let commit_file = |name: &str| {
        fixture.write_file(name, &format!("content of {name}\n"));
        fixture.run_git(&["add", name]);
        fixture.run_git(&["commit", "-qm", name]);
    };
    fixture.run_git(&["checkout", "-qB", "main"]);
    commit_file("a.txt");
    commit_file("b.txt");
    fixture.run_git(&["remote", "add", "origin", "https://git.example.invalid/app.git"]);
    fixture.run_git(&["update-ref", "refs/remotes/origin/main", "main"]);
    fixture.run_git(&["switch", "-qc", "topic"]);
    commit_file("c.txt");
    fixture
}

/// Returns the greatest impact among the hazards of `rule` that the analysis of `command` reports.
pub fn find_impact(fixture: &Fixture, command: &str, rule: RuleId) -> Option<Impact> {
    let hazards = fixture.analyze_command(command);
    hazards.iter().filter(|hazard| hazard.rule == rule).map(|hazard| hazard.impact).max()
}
