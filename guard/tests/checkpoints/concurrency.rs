//! Concurrent hooks, git commands, readers and editors lose nothing and do not block one another.

use std::{fs, path::Path, thread};

use rstest::rstest;
use serde_json::json;

use crate::project::{Project, wait_for_success};

const SESSION_COUNT: usize = 16;
const ITERATION_COUNT: usize = 3;

#[rstest]
#[case::files("true")]
#[case::reftable("rm -rf .git; git init -q --ref-format=reftable; git add .; git commit -qm first")]
fn concurrent_sessions_revert_only_their_own_files(#[case] setup: &str) {
    let project = Project::new();
    project.run_script(setup);
    (0..SESSION_COUNT).for_each(|index| project.write_file(&format!("file-{index}"), "initial"));
    // A failure of a git command ends the loop with an error.
    let script = "n=0; until [ -e ~/done ]; do n=$((n + 1)); echo $n > ~/next; mv ~/next b; git add b src; sleep 0.01; done";
    let git = project.build_command("bash").args(["-ec", script]).spawn().unwrap();
    let run_session = |index: usize| {
        let (session, name) = (format!("session-{index}-id"), format!("file-{index}"));
        for iteration in 0..ITERATION_COUNT {
            project.send_event(&session, "UserPromptSubmit", "");
            let command = format!("echo {iteration} >> {name}");
            assert_eq!(project.send_event(&session, "PreToolUse", &command), "");
            project.run_script(&command);
            assert_eq!(project.send_event(&session, "PostToolUse", &command), "");
        }
    };
    let results: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            (0..SESSION_COUNT).map(|index| scope.spawn(move || run_session(index))).collect();
        threads.into_iter().map(|thread| thread.join()).collect()
    });
    project.run_script("touch ~/done");
    wait_for_success(git);
    assert!(results.iter().all(Result::is_ok));

    let numbers: Vec<u64> =
        project.list_checkpoints().into_iter().map(|(number, _)| number).collect();
    assert_eq!(numbers, (1..=numbers.len() as u64).collect::<Vec<_>>());
    let mut expected = project.read_files();
    for index in 0..SESSION_COUNT {
        project.run_hookrail(&format!("undo --session session-{index}-id"));
        expected.get_mut(Path::new(&format!("file-{index}"))).unwrap().1 = b"initial".into();
        assert_eq!(project.read_files(), expected);
    }
}

#[test]
fn parallel_calls_of_one_session_keep_their_changes() {
    let project = Project::new();
    let send_event = |event: &str, id: &str, command: &str| {
        let mut payload = project.build_payload("session", event, command);
        payload["tool_use_id"] = json!(id);
        wait_for_success(project.spawn_hook(&payload))
    };
    let before = project.read_files();
    send_event("PreToolUse", "first", "project-tool");
    send_event("PreToolUse", "second", "ls");
    project.run_script("echo early >> b");
    send_event("PreToolUse", "third", "mkdir -p src && touch src");
    send_event("PostToolUse", "third", "mkdir -p src && touch src");
    project.run_script("echo late >> src/a");
    send_event("PostToolUse", "first", "project-tool");
    project.run_hookrail("undo --session");
    assert_eq!(project.read_files(), before);
}

#[test]
fn file_saved_during_an_undo_is_not_overwritten() {
    let project = Project::new();
    project.run_script("for n in $(seq -w 0 999); do echo 0 > f$n; done; echo 0 > z");
    project.save_checkpoint("project-tool");
    project.run_script("for name in f??? z; do echo agent >> $name; done");
    let mut undo = project.spawn_hookrail("undo");
    let is_unrestored = || fs::read(project.root.join("f000")).unwrap() != b"0\n";
    while is_unrestored() && undo.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
    project.run_script("echo editor >> z");
    undo.wait_with_output().unwrap();
    assert_eq!(project.run_script("cat f999; tail -n 1 z"), "0\neditor\n");
}

#[test]
fn blocked_reader_of_diff_holds_no_lock() {
    let project = Project::new();
    project.save_checkpoint("project-tool");
    project.run_script("seq 100000 > b");
    // The output exceeds the pipe's capacity, so the process stays blocked after its first byte.
    let mut diff = project.spawn_hookrail("diff 1");
    std::io::Read::read_exact(diff.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    project.save_checkpoint("project-tool");
    assert!(wait_for_success(diff).contains("+100000"));
}
