//! A full disk stops no call, is reported once, and costs no acknowledged checkpoint.

use crate::project::{Project, wait_for_success};

/// Each file size limit truncates another write: an object, the cache, the ledger or the change log.
#[test]
fn truncated_writes_lose_no_acknowledged_checkpoint() {
    let project = Project::new();
    let payload = project.build_payload("session", "PreToolUse", "truncated").to_string();
    let mut saved = Vec::new();
    for kibibytes in 0..12 {
        project.write_file("b", kibibytes.to_string().repeat(kibibytes % 3 * 3000));
        project.write_file("src/a", kibibytes.to_string());
        let script =
            format!(r#"trap '' XFSZ; ulimit -f {kibibytes}; echo "$0" | "$HOOKRAIL" hook"#);
        let response = wait_for_success(
            project.build_command("bash").args(["-ec", &script, &payload]).spawn().unwrap(),
        );
        assert_eq!(response.contains("could not save"), kibibytes == 0, "{response}");
        project.save_checkpoint("complete");
        saved.push((project.list_checkpoints().last().unwrap().0, project.read_files()));
    }
    for (number, files) in saved {
        assert_eq!(project.restore_checkpoint(number), files);
    }
}

/// The store is on a small file system of its own, so git's objects are copied instead of linked.
const FULL_DISK_SCRIPT: &str = r#"
hook() { echo "$0" | "$HOOKRAIL" hook; }
echo saved > b; test -z "$(hook)"
"$HOOKRAIL" status | grep -q 'cannot be hard-linked'
echo unsaved > b
cat /dev/zero > ~/.local/share/filler || true
hook | grep -q 'No space left'
test -z "$(hook)"
"$HOOKRAIL" list | grep -q '^#1 '
if "$HOOKRAIL" undo; then exit 1; fi
grep -qx unsaved b
rm ~/.local/share/filler
"$HOOKRAIL" undo; grep -qx saved b
"$HOOKRAIL" redo; grep -qx unsaved b
test -z "$(hook)"; rm -rf .git src
"$HOOKRAIL" undo; git fsck; git diff --quiet src
"#;

#[test]
fn undo_works_again_after_the_disk_was_full() {
    let project = Project::new();
    let payload = project.build_payload("session", "PreToolUse", "project-tool").to_string();
    let spawn_with_small_disk = |script: &str| {
        let (mut bwrap, home) = (project.build_command("bwrap"), project.root.parent().unwrap());
        bwrap.args(["--ro-bind", "/", "/", "--dev", "/dev", "--bind"]).args([home, home]);
        bwrap.args(["--size", "1048576", "--tmpfs"]).arg(home.join(".local/share"));
        bwrap.arg("--chdir").arg(&project.root).args(["bash", "-exc", script, &payload]).spawn()
    };
    if spawn_with_small_disk("true")
        .and_then(|mut probe| probe.wait())
        .is_ok_and(|status| status.success())
    {
        wait_for_success(spawn_with_small_disk(FULL_DISK_SCRIPT).unwrap());
    } else {
        eprintln!("skipped: bubblewrap cannot mount a small file system here");
    }
}
