//! Version 1 stores migrate with all checkpoints and their numbers, also after a kill.
//!
//! `version-1-home.tar.gz` is a home directory that Hookrail 0.1.0 wrote at `/home/dev`. The main
//! worktree `app` has four checkpoints, between which `b` changed from `one` to `four`. The commit
//! of the first was amended, so only a pin ref keeps its `amended` file. The worktree `topic` has two.

use std::time::{Duration, Instant};

use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::{crash_injector::CrashInjector, project::Project};

const ARCHIVE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/checkpoints/version-1-home.tar.gz");

fn extract_version_1_home() -> Project {
    let project = Project::without_repository();
    project.run_script(&format!(
        r#"tar xzf '{ARCHIVE}' -C ~ --no-same-owner; sed -i "s|/home/dev|$HOME|" ~/topic/.git .git/worktrees/topic/gitdir"#
    ));
    project
}

fn assert_store_is_migrated(project: &Project) {
    let numbers: Vec<u64> =
        project.list_checkpoints().into_iter().map(|(number, _)| number).collect();
    assert_eq!(numbers[..4], [1, 2, 3, 4]);
    project.run_script(
        r#"test ! -e .git/hookrail -a -z "$(git for-each-ref refs/hookrail)"
        git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling"#,
    );
    for (number, expected) in [(2, "two"), (4, "four"), (3, "three"), (1, "one")] {
        project.restore_checkpoint(number);
        assert_eq!(project.run_script("cat b").trim(), expected);
    }
    assert_eq!(
        project.run_script("cat amended; readlink link; stat -c %a private"),
        "pinned\nb\n600\n"
    );
    assert_eq!(
        project.run_script(r#"cd ~/topic; "$HOOKRAIL" undo 1 > /dev/null; cat draft"#),
        "first\n"
    );
}

#[test]
fn version_1_checkpoints_keep_their_numbers_and_content() {
    let project = extract_version_1_home();
    project.run_script("git pack-refs --all");
    assert_store_is_migrated(&project);
}

#[test]
fn undo_reverts_a_call_from_before_the_migration() {
    let project = extract_version_1_home();
    project.run_hookrail("undo");
    assert_eq!(project.run_script("cat b"), "three\n");
}

#[test]
fn killed_migration_resumes() {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let (project, start) = (extract_version_1_home(), Instant::now());
    project.list_checkpoints();
    let mut injector = CrashInjector::new(start.elapsed().max(Duration::from_millis(5)));
    while injector.kill_count < 10 {
        let project = extract_version_1_home();
        injector.kill_after_random_delay(project.spawn_hookrail("list"), &mut rng);
        assert_store_is_migrated(&project);
    }
}
