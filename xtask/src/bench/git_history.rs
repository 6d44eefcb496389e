//! Benchmarks git verdicts and the Stop event in a repository with a deep history and many refs.

use std::{
    fs,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use super::{
    fixture::{self, BenchFixture},
    table::{Goal, Table},
    verdicts::DENIED,
};

const COMMIT_COUNT: usize = 100_000;
const REF_COUNT: usize = 25_000;

/// The name of the runner that answers the same question as the verdict.
const GIT: &str = "git";
const GOAL: Goal = Goal::Sum(&[(2.0, GIT), (10.0, "true")]);

/// A command, whether the hook denies it, and the arguments of the equivalent git query.
const ROWS: [(&str, bool, &str); 9] = [
    (
        "git reset --soft HEAD~1",
        false,
        "rev-list HEAD --not HEAD~1 --exclude=feature --branches --tags --remotes",
    ),
    (
        "git branch -D unmerged",
        true,
        "rev-list unmerged --not --exclude=unmerged --branches --tags --remotes",
    ),
    ("git branch -D squashed", false, "rev-list --cherry-mark --right-only main...squashed"),
    (
        "git tag -d v50000",
        false,
        "rev-list v50000 --not --exclude=v50000 --tags --branches --remotes",
    ),
    (
        "git push origin :b50004",
        false,
        "rev-list origin/b50004 --not --exclude=origin/b50004 --remotes --branches --tags",
    ),
    ("git push --force", true, "rev-list origin/feature --not feature"),
    ("git branch -f main v50000", true, "merge-base --is-ancestor v50000 main"),
    ("git switch b50004", false, "for-each-ref refs/remotes/*/b50004"),
    ("git reflog expire --expire=now --all", true, "rev-list --reflog --not --all"),
];

pub fn measure_git_history(fixture: &BenchFixture, table: &Table) -> anyhow::Result<()> {
    for (variant, has_commit_graph) in [("no commit-graph", false), ("with a commit-graph", true)] {
        table.print_heading(&format!("100,000 commits, 25,000 refs, {variant}"));
        let root = create_history(fixture, has_commit_graph)?;
        let build_baselines = |query: &str| {
            let git = fixture.build_program_runner(&root, GIT, &Vec::from_iter(query.split(' ')));
            git.into_iter().chain(fixture.build_program_runner(&root, "true", &[]))
        };
        for (command, is_denied, query) in ROWS {
            let hook = fixture.build_hook_runner(&root, command);
            let hook = if is_denied { hook.with_exit_codes(DENIED) } else { hook };
            table.measure_row(&format!("`{command}`"), hook, build_baselines(query), &[GOAL])?;
        }
        let mut payload = fixture::build_event_payload(&root, "Stop");
        payload["session_id"] = variant.into();
        let stop = fixture.build_hookrail_runner(&root, &["hook"]).with_payload(payload);
        // Without `gh` on PATH, Stop does not look for a pull request.
        let stop = stop.with_variable("PATH", "/nonexistent".as_ref());
        table.measure_row(
            "Stop",
            stop,
            build_baselines("rev-list --count HEAD --not --remotes"),
            &[GOAL],
        )?;
    }
    Ok(())
}

/// Creates the repository, with the branch `feature` checked out one commit ahead of its upstream.
fn create_history(fixture: &BenchFixture, has_commit_graph: bool) -> anyhow::Result<PathBuf> {
    let (plain, with_graph) =
        (fixture.home().join("history"), fixture.home().join("history-graph"));
    if !plain.exists() {
        fs::create_dir(&plain)?;
        write_import_stream(&fixture.home().join("history.stream"))?;
        fixture.run_shell(
            &plain,
            "git init -q -b main; git fast-import --quiet < ../history.stream; git pack-refs --all
             git remote add origin https://git.example.invalid/app.git
             git update-ref refs/remotes/origin/main main; git update-ref refs/remotes/origin/feature main
             git reset -q --hard; git switch -qc feature --track origin/feature
             echo notes > notes.txt; git add notes.txt; git commit -qm notes; sleep 1; git status",
        )?;
    }
    if has_commit_graph && !with_graph.exists() {
        fixture.run_shell(
            fixture.home(),
            "git clone -q --mirror history history-graph/.git; cd history-graph; cp ../history/.git/config .git/
             git reset -q --hard; git commit-graph write --reachable; sleep 1; git status",
        )?;
    }
    Ok(if has_commit_graph { with_graph } else { plain })
}

/// Writes a `git fast-import` stream in which each commit of `main` changes one of 400 files.
///
/// Every fourth commit has a ref: a fifth are annotated tags, a fifth local and the rest remote-tracking branches.
/// `unmerged` forks near the tip. `squashed` forks halfway, and `main` repeats its change 50 commits later.
fn write_import_stream(path: &Path) -> anyhow::Result<()> {
    let mut stream = BufWriter::new(fs::File::create(path)?);
    let squash_fork = COMMIT_COUNT / 2;
    let get_identity =
        |number: usize| format!("Bench <bench@example.com> {} +0000", 1_500_000_000 + number * 600);
    let format_commit = |branch: &str, number: usize, header: &str, file: &str, content: &str| {
        let (identity, length) = (get_identity(number), content.len());
        let (mark, parent) = if header.starts_with("mark") { (header, "") } else { ("", header) };
        format!(
            "commit refs/heads/{branch}\n{mark}committer {identity}\ndata 7\nchange\n{parent}\
             M 100644 inline {file}\ndata {length}\n{content}\n"
        )
    };
    for number in 1..=COMMIT_COUNT {
        let (file, content) = if number == squash_fork + 50 {
            ("squashed.txt".into(), "squashed\n".into())
        } else {
            (
                format!("src/module{}/file{}.rs", number % 20, number / 20 % 20),
                format!("{number}\n"),
            )
        };
        stream.write_all(
            format_commit("main", number, &format!("mark :{number}\n"), &file, &content).as_bytes(),
        )?;
        let step = COMMIT_COUNT / REF_COUNT;
        match (number % step, number / step % 5) {
            (0, 0) => writeln!(
                stream,
                "tag v{number}\nfrom :{number}\ntagger {}\ndata 0",
                get_identity(number)
            )?,
            (0, 4) => writeln!(stream, "reset refs/heads/local{number}\nfrom :{number}")?,
            (0, _) => writeln!(stream, "reset refs/remotes/origin/b{number}\nfrom :{number}")?,
            _ => {}
        }
    }
    for (branch, fork) in [("squashed", squash_fork), ("unmerged", COMMIT_COUNT - 100)] {
        let (parent, file) = (format!("from :{fork}\n"), format!("{branch}.txt"));
        stream.write_all(
            format_commit(branch, fork + 1, &parent, &file, &format!("{branch}\n")).as_bytes(),
        )?;
    }
    Ok(stream.flush()?)
}
