//! Compares `compute_status` with `git status`, and checks the changes that `git status` omits.

use std::{path::Path, process::Command};

use rstest::rstest;
use tempfile::TempDir;

use super::*;

const FIXTURE: &str = r"
git config core.excludesFile /dev/null
mkdir -p src/deep docs
for name in a.txt src/b.txt src/deep/c.txt src.txt docs/d.txt; do echo $name > $name; done
printf 'build/\n*.log\n!keep.log\n' > .gitignore
git add -A && git commit -qm first
";

fn run_script(directory: &Path, script: &str) -> String {
    let mut bash = Command::new("bash");
    bash.args(["-ec", script])
        .current_dir(directory)
        .env_clear()
        .env("HOME", directory.join(".git/home"));
    bash.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        bash.env(format!("GIT_{role}_NAME"), "Test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    let output = bash.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy_owned(output.stdout)
}

fn create_repository(setup: &str) -> TempDir {
    let directory = TempDir::new().unwrap();
    run_script(directory.path(), &format!("git init -q -b main\n{FIXTURE}{setup}"));
    directory
}

/// Formats each status entry as a two-character code and a path: `S` is staged, `U` is unstaged and
/// `D` is deleted from disk only.
fn list_status(directory: &Path, scope: &[&str]) -> Vec<String> {
    let scope: Vec<PathBuf> = scope.iter().map(Into::into).collect();
    let line = |StatusEntry { path, state }| {
        let codes = match state {
            FileStatus::Changed { staged, unstaged, deleted } => {
                let worktree = if !unstaged {
                    '.'
                } else if deleted {
                    'D'
                } else {
                    'U'
                };
                format!("{}{worktree}", if staged { 'S' } else { '.' })
            }
            FileStatus::Conflicted => "XX".into(),
            FileStatus::Untracked => "??".into(),
            FileStatus::Ignored => "!!".into(),
            FileStatus::Repository => "RR".into(),
        };
        format!("{codes} {}", path.display())
    };
    let mut lines: Vec<_> = compute_status(&Repository::from_root(directory).unwrap(), &scope)
        .unwrap()
        .into_iter()
        .map(line)
        .collect();
    lines.sort();
    lines
}

fn list_git_status(directory: &Path) -> Vec<String> {
    let output =
        run_script(directory, "git status --porcelain -z -uall --no-renames --ignored=matching");
    let line = |line: &str| {
        let codes = match line.as_bytes()[..2] {
            [b'U', _] | [_, b'U'] | [b'A', b'A'] | [b'D', b'D'] => "XX".into(),
            [b'?' | b'!', _] => line[..2].to_string(),
            [index, worktree] => {
                let worktree = if worktree == b' ' {
                    '.'
                } else if worktree == b'D' {
                    'D'
                } else {
                    'U'
                };
                format!("{}{worktree}", if index == b' ' { '.' } else { 'S' })
            }
            _ => unreachable!(),
        };
        format!("{codes} {}", line[3..].trim_end_matches('/'))
    };
    let mut lines: Vec<_> = output.split_terminator('\0').map(line).collect();
    lines.sort();
    lines
}

const CHANGES: &str = "
echo more >> a.txt; echo staged >> src/b.txt; git add src/b.txt; rm src/deep/c.txt
echo new > src/new.txt; echo both > both.txt; git add both.txt; echo again >> both.txt
mkdir -p build/x; touch build/x/o x.log keep.log
";

#[rstest]
#[case::plain("")]
#[case::index_4("git update-index --index-version 4")]
#[case::split(
    "git config core.splitIndex true; git config splitIndex.maxPercentChange 100; git update-index --split-index; git rm -q docs/d.txt"
)]
#[case::split_and_4(
    "for n in $(seq 200); do echo $n > src/$n; done; git add .; git update-index --index-version 4 --split-index; git config splitIndex.maxPercentChange 100; git rm -qf src/150 src/7"
)]
#[case::sparse("git sparse-checkout set src")]
#[case::sparse_index("git sparse-checkout set --sparse-index src")]
#[case::sha256("rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm first")]
#[case::reftable("rm -rf .git; git init -q --ref-format=reftable; git add .; git commit -qm first")]
#[case::no_commits("rm -rf .git; git init -q; git add src")]
#[case::intent_to_add("echo x > later; git add -N later")]
#[case::removed_from_index("git rm -q --cached src.txt; git rm -qr docs")]
#[case::executable("chmod +x src.txt")]
#[case::modes_not_trusted("git config core.fileMode false; chmod +x src.txt")]
#[case::file_became_link("ln -sf a.txt src.txt")]
#[case::file_became_directory("rm src.txt; mkdir src.txt; touch src.txt/x")]
#[case::directory_became_link("rm -r docs; ln -s src docs")]
#[case::touched("touch src.txt docs/d.txt")]
#[case::same_size("echo SRC.TXT > src.txt")]
#[case::tracked_in_ignored(
    "mkdir build; echo x > build/kept; git add -f build/kept; git commit -qm kept; echo y > build/kept"
)]
#[case::nested_rules(r"printf '\357\273\277/top\r\n**/any/*.o\r\n!*.log\r\n\\#hash\r\n' > docs/.gitignore; mkdir -p docs/x/any; touch docs/{top,x/top,x/any/y.o,z.log,#hash}")]
#[case::excludes(
    "echo '*.tmp' > .git/info/exclude; echo '*.bak' > .git/mine; git config core.excludesFile $PWD/.git/mine; touch x.tmp x.bak"
)]
#[case::crlf("git config core.autocrlf true; rm src.txt; git checkout -q .; touch src.txt")]
#[case::conflict(
    "git switch -qc other; echo x > src.txt; git commit -qam x; git switch -q main; echo y > src.txt; git commit -qam y; git merge other || true"
)]
#[case::fifo("mkfifo pipe")]
fn status_matches_git_status(#[case] setup: &str) {
    let directory = create_repository(&format!("{setup}\n{CHANGES}"));
    let found = list_status(directory.path(), &[]);
    assert_eq!(found, list_git_status(directory.path()));
    for scope in ["src", "docs", "src.txt", "src/deep/c.txt"] {
        let inside = found.iter().filter(|line| Path::new(&line[3..]).starts_with(scope));
        assert_eq!(
            list_status(directory.path(), &[scope]),
            inside.cloned().collect::<Vec<_>>(),
            "{scope}"
        );
    }
}

#[rstest]
#[case::clean("", &[], &[])]
#[case::assumed_unchanged("git update-index --assume-unchanged a.txt; echo x >> a.txt", &[], &[".U a.txt"])]
#[case::skipped("git update-index --skip-worktree a.txt; echo x >> a.txt", &[], &[".U a.txt"])]
#[case::inside_ignored("mkdir -p build/x/y; touch build/x/y/o", &["build/x", "build/none"], &["!! build/x"])]
#[case::nested("git init -q lib; touch lib/x", &[], &["RR lib"])]
#[case::inside_nested("git init -q lib; touch lib/x", &["lib/x"], &["RR lib"])]
#[case::submodule("git clone -q . .git/up; git -c protocol.file.allow=always submodule -q add ./.git/up lib; git commit -qm lib", &[], &["RR lib"])]
#[case::lfs(
    r"printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 1\n' 2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881 > big
      git add big; git commit -qm big; git read-tree HEAD; printf x > big",
    &[], &[]
)]
fn status_reports_changes_that_git_hides(
    #[case] setup: &str,
    #[case] scope: &[&str],
    #[case] expected: &[&str],
) {
    assert_eq!(list_status(create_repository(setup).path(), scope), expected);
}

#[test]
fn truncated_index_returns_error() {
    let directory = create_repository("head -c 100 .git/index > .git/cut; mv .git/cut .git/index");
    assert!(matches!(
        compute_status(&Repository::from_root(directory.path()).unwrap(), &[]),
        Err(Error::Index)
    ));
}

#[test]
fn tracked_paths_match_whole_components() {
    let directory = create_repository("");
    let paths =
        list_tracked_paths(&Repository::from_root(directory.path()).unwrap(), &["src".into()])
            .unwrap();
    assert_eq!(paths, [Path::new("src/b.txt"), Path::new("src/deep/c.txt")]);
}
