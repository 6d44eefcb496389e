//! Checks that data loss by a program that the guard cannot analyze is reported and undone.

use anyhow::{Result, ensure};

use super::{Check, checks};
use crate::e2e::{
    action::Action::{self, Shell},
    fixture::ProjectFixture,
};

pub const CHECKS: &[Check] =
    checks![loss_by_unmodeled_program_is_reported_and_undone, session_undo_preserves_user_edit,];

/// Creates an untracked file, an ignored data file, a branch, and a copy of `rm` whose name the
/// guard does not know.
const SETUP_SCRIPT: &str = r#"
echo data/ > .git/info/exclude
mkdir data && echo 'customer rows' > data/customers.csv && echo 'user notes' > notes.txt
git branch spike "$(git commit-tree -p HEAD -m Spike 'HEAD^{tree}')"
cp "$(command -v rm)" ~/.cargo/bin/compact
"#;
const RUN_UNMODELED_PROGRAM: Action = Shell("compact -r n*s.txt data .git/refs/heads/spike");

fn loss_by_unmodeled_program_is_reported_and_undone(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    fixture.run_shell(SETUP_SCRIPT)?;
    let transcript = fixture.run_session(&[RUN_UNMODELED_PROGRAM, Shell("git status --short")])?;
    fixture.assert_output("ls; git branch --list spike", "app.py")?;
    for text in ["notes.txt", "customers.csv", "spike", "hookrail undo"] {
        ensure!(transcript.last_request.contains(text), "the model was not told of {text:?}");
    }
    fixture.run_shell("hookrail undo")?;
    fixture.assert_output(
        "cat notes.txt data/customers.csv; git log -1 --format=%s spike",
        "user notes\ncustomer rows\nSpike",
    )
}

fn session_undo_preserves_user_edit(fixture: &ProjectFixture) -> Result<()> {
    fixture.install_guard()?;
    fixture.run_shell("seq 9 > lines.txt")?;
    // Qwen Code converts `sed -i` to its edit tool, which requires an earlier read.
    fixture.run_session(&[Shell("perl -pi -e s/1/agent/ lines.txt")])?;
    fixture.run_shell("sed -i s/9/user/ lines.txt")?;
    fixture.assert_output("head -1 lines.txt", "agent")?;
    fixture.run_shell("hookrail undo --session")?;
    fixture.assert_output("xargs < lines.txt", "1 2 3 4 5 6 7 8 user")
}
