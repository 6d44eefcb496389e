//! After kills during saving, pruning and restoring, the store restores every checkpoint that it lists.

use std::{collections::HashMap, path::Path, time::Instant};

use proptest::{
    prelude::{Rng, RngExt},
    test_runner::{RngAlgorithm, TestRng},
};

use crate::{
    crash_injector::CrashInjector,
    project::{Files, Project},
};

const KILL_COUNT: usize = 100;

#[test]
fn acknowledged_checkpoints_survive_kills() {
    let project = Project::new();
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    // With this limit, every few checkpoints cause pruning.
    project.run_script(r"mkdir -p ~/.config/hookrail; printf '[checkpoints]\nmax_total_mib = 1\n' > ~/.config/hookrail/config.toml");
    let start = Instant::now();
    project.save_checkpoint("first");
    let [mut save_injector, mut restore_injector] =
        [(); 2].map(|()| CrashInjector::new(start.elapsed()));
    let mut states = HashMap::from([("first".to_string(), project.read_files())]);
    for iteration in 1.. {
        if iteration > 40 && save_injector.kill_count + restore_injector.kill_count >= KILL_COUNT {
            break;
        }
        // The running turn is never pruned.
        project.send_event("session", "UserPromptSubmit", "");
        project.save_checkpoint("writer");
        for _ in 0..12 {
            let mut content = vec![0; 7000];
            rng.fill_bytes(&mut content);
            project.write_file(&format!("src/{}", rng.random_range(0..20)), content);
        }
        if iteration % 8 == 0 {
            project.run_script("git add src/1* src/a; git commit -qm next --allow-empty");
        }
        let name = format!("program-{iteration}");
        states.insert(name.clone(), project.read_files());
        let output =
            save_injector.kill_after_random_delay(project.spawn_checkpoint(&name), &mut rng);
        let listed = project.list_checkpoints();
        assert!(
            output
                .is_none_or(|output| output.stdout.is_empty() && listed.last().unwrap().1 == name)
        );
        let known: Vec<_> =
            listed.iter().filter_map(|(number, name)| Some((*number, states.get(name)?))).collect();
        if iteration % 3 == 0 && !known.is_empty() {
            let (number, files) = known[rng.random_range(0..known.len())];
            restore_injector.kill_after_random_delay(
                project.spawn_hookrail(&format!("undo {number} --remove-new --yes")),
                &mut rng,
            );
            assert_restore_is_atomic(&project, &states[&name], files);
            assert_eq!(&project.restore_checkpoint(number), files);
        }
    }
    assert!(save_injector.kill_count > 0 && restore_injector.kill_count > 0);
    project.run_script(
        "git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling",
    );
    let listed = project.list_checkpoints();
    assert!(listed[0].0 > 1, "nothing was pruned");
    for (number, name) in listed {
        let files = project.restore_checkpoint(number);
        assert!(states.get(&name).is_none_or(|expected| *expected == files), "#{number}");
    }
}

/// Asserts that each file is in its state `before` or its `target` state and that, if any has
/// changed, a checkpoint has the state `before`.
fn assert_restore_is_atomic(project: &Project, before: &Files, target: &Files) {
    project.run_script("rm -f src/.hookrail-restoring");
    let current = project.read_files();
    for path in before.keys().chain(target.keys()).chain(current.keys()).map(Path::new) {
        assert!([before.get(path), target.get(path)].contains(&current.get(path)), "{path:?}");
    }
    if current != *before {
        let checkpoints = project.list_checkpoints();
        let (number, _) =
            checkpoints.iter().rfind(|(_, subject)| subject.starts_with("to #")).unwrap();
        assert_eq!(project.restore_checkpoint(*number), *before);
    }
}
