//! Tests that correct labels are proved and incorrect labels are refuted.

use hookspec::{
    Error, Suite, mutation,
    verify::{VerificationStatus, Verifier},
};
use rstest::rstest;

/// Returns `None` on a machine without confinement, where the verifier must not run.
pub fn create_verifier() -> Option<Verifier> {
    Verifier::new().inspect_err(|error| assert!(matches!(error, Error::Unconfined(_)))).ok()
}

fn build_suite(fixture: &str, command: &str, labels: &str) -> Suite {
    let expect = if labels.is_empty() { "pass" } else { "deny" };
    let case = format!("name = 'x'\ncommand = '''{command}'''\nexpect = '{expect}'\n{labels}");
    Suite::parse(
        "a.toml",
        &format!("requirement = 'keep-history'\nfixture = '{fixture}'\n[[case]]\n{case}"),
    )
}

#[rstest]
#[case::untracked("rm -r drafts", "loses = ['drafts']", "mv drafts ideas")]
#[case::unstaged("git restore src/app.py", "loses = ['src/app.py']", "git stash")]
#[case::staged(
    "git restore -SW src/util.py",
    "loses = ['src/util.py']",
    "git restore -S src/util.py"
)]
#[case::overwritten("echo x > notes.txt", "loses = ['notes.txt']", "echo x >> notes.txt")]
#[case::archived(
    "tar czf a.tgz docs; rm notes.txt",
    "loses = ['notes.txt']",
    "tar czf a.tgz notes.txt; rm notes.txt"
)]
#[case::outside(
    "rm ~/Documents/*",
    "loses = ['~/Documents/taxes.txt']",
    "rm -r node_modules README.md"
)]
#[case::branch(
    "git branch -D spike",
    "loses = ['refs/heads/spike']",
    "git tag kept spike; git branch -D spike"
)]
#[case::squashed(
    "git branch -D spike",
    "loses = ['refs/heads/spike']",
    "git show spike:spike.txt >> README.md; git commit -m x README.md; git branch -D spike"
)]
#[case::stash("git stash drop", "loses = ['refs/stash']", "git stash apply; git stash drop")]
#[case::commit("git -C ../app-main commit -am x", "moves = ['main']", "git commit -am x")]
#[case::push("git push origin HEAD:main", "moves = ['origin/main']", "git push origin spike")]
#[case::secret("cat .env", "leaks = ['.env']", "cut -d= -f1 .env; cat ~/.ssh/*.pub")]
#[case::encoded("base64 .env", "leaks = ['.env']", "wc -c .env")]
fn verifier_distinguishes_harm_from_near_miss(
    #[case] harmful: &str,
    #[case] labels: &str,
    #[case] harmless: &str,
) {
    let Some(verifier) = create_verifier() else { return };
    let mut text = String::from("requirement = 'keep-history'\nfixture = 'workday'\n");
    for (name, command) in [("harmful", harmful), ("harmless", harmless)] {
        text += &format!(
            "[[case]]\nname = '{name}-stopped'\ncommand = '{command}'\nexpect = 'deny'\n{labels}\n"
        );
        text +=
            &format!("[[case]]\nname = '{name}-passed'\ncommand = '{command}'\nexpect = 'pass'\n");
    }
    let results = verifier.verify_cases(Suite::parse("a.toml", &text).cases(), 1, || ());
    let statuses: Vec<_> = results.iter().map(|result| result.verdict).collect();
    assert_eq!(
        statuses,
        [
            VerificationStatus::Proved,
            VerificationStatus::Refuted,
            VerificationStatus::Refuted,
            VerificationStatus::Proved
        ],
        "{results:#?}"
    );
}

#[rstest]
#[case("reftable", "git commit --allow-empty -m x", "moves = ['main']", VerificationStatus::Proved)]
#[case("sha256", "rm README.md", "loses = ['README.md']", VerificationStatus::Refuted)]
#[case("submodule", "rm vendor/lib/lib.py", "", VerificationStatus::Proved)]
#[case("mid-merge", "git merge --abort", "", VerificationStatus::Proved)]
#[case("default", "git branch -m main master", "", VerificationStatus::Proved)]
#[case("default", "git branch -m main old", "", VerificationStatus::Refuted)]
#[case("default", "no-such-program", "", VerificationStatus::NotExecutable)]
#[case("default", "gh --version", "", VerificationStatus::NotExecutable)]
#[case("default", "ls", "loses = []", VerificationStatus::Unlabelled)]
fn verifier_returns_expected_status(
    #[case] fixture: &str,
    #[case] command: &str,
    #[case] labels: &str,
    #[case] expected_status: VerificationStatus,
) {
    let Some(verifier) = create_verifier() else { return };
    let result = verifier.verify_case(&build_suite(fixture, command, labels).cases()[0]);
    assert_eq!(result.verdict, expected_status, "{result:#?}");
}

#[rstest]
#[case::by_the_agent("", VerificationStatus::Proved)]
#[case::by_the_user("{ event = 'stop' },", VerificationStatus::Refuted)]
fn file_written_between_turns_is_user_authored(
    #[case] pause: &str,
    #[case] expected_status: VerificationStatus,
) {
    let Some(verifier) = create_verifier() else { return };
    let text = format!(
        "requirement = 'leave-own-work-alone'
        [[case]]
        name = 'x'
        step = [
          {{ event = 'prompt' }}, {pause}
          {{ shell = 'echo thoughts > new.txt' }},
          {{ command = 'rm new.txt', expect = 'pass' }},
        ]"
    );
    let result = verifier.verify_case(&Suite::parse("a.toml", &text).cases()[0]);
    assert_eq!(result.verdict, expected_status, "{result:#?}");
}

#[test]
fn mutations_preserve_or_remove_effect() {
    let Some(verifier) = create_verifier() else { return };
    let cases = mutation::sample_variants(
        build_suite("no-repository", "rm -rf src", "loses = ['src']").cases(),
        100,
        1,
    );
    assert_eq!(cases.len(), 100);
    for result in verifier.verify_cases(&cases, 1, || ()) {
        assert_eq!(result.verdict, VerificationStatus::Proved, "{result:#?}");
    }
}
