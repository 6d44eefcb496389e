//! Compares refs and graph queries with git's own results on generated histories.

use std::{collections::BTreeSet, fmt::Write as _, fs, path::Path, process::Command};

use gix_hash::ObjectId;
use rstest::rstest;
use tempfile::TempDir;

use super::{Ref, RefValue, Repository};

const COMMIT_COUNT: usize = 60;

fn run_git(directory: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(directory).args(args).env_clear();
    git.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.env("GIT_COMMITTER_NAME", "Test").env("GIT_COMMITTER_EMAIL", "test@example.invalid");
    if args[0] == "fast-import" {
        git.stdin(fs::File::open(directory.join("stream")).unwrap());
    }
    let output = git.output().unwrap();
    assert!(output.stderr.is_empty(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn parse_ids(output: &str) -> Vec<ObjectId> {
    output.lines().map(|hex| hex.parse().unwrap()).collect()
}

/// Creates a history with forks and merges, in which `refs/heads/cN` is commit N and times increase by `time_step`.
fn create_history(init_option: &str, time_step: usize) -> TempDir {
    let directory = TempDir::new().unwrap();
    run_git(directory.path(), &["init", "-q", "-b", "c1", init_option]);
    let mut stream = String::new();
    for number in 1..=COMMIT_COUNT {
        let time = 1_500_000_000 + number * time_step;
        writeln!(stream, "commit refs/heads/c{number}\nmark :{number}").unwrap();
        writeln!(stream, "committer T <t@e> {time} +0000\ndata 2\n{number:02}").unwrap();
        let (first_distance, second_distance) = (1 + number * 7 % 4, 5 + number % 6);
        if number > first_distance {
            writeln!(stream, "from :{}", number - first_distance).unwrap();
        }
        if number % 3 == 0 && number > second_distance {
            writeln!(stream, "merge :{}", number - second_distance).unwrap();
        }
    }
    fs::write(directory.path().join("stream"), stream).unwrap();
    run_git(directory.path(), &["fast-import", "--quiet"]);
    directory
}

#[rstest]
#[case::objects_only("--object-format=sha1", 60, None)]
#[case::equal_times("--object-format=sha1", 0, None)]
#[case::commit_graph("--object-format=sha1", 60, Some(COMMIT_COUNT))]
#[case::outdated_commit_graph("--object-format=sha256", 0, Some(COMMIT_COUNT / 2))]
fn graph_queries_match_git(
    #[case] init_option: &str,
    #[case] time_step: usize,
    #[case] commits_in_graph_file: Option<usize>,
) {
    let directory = create_history(init_option, time_step);
    let root = directory.path();
    let names: Vec<String> = (1..=COMMIT_COUNT).map(|number| format!("c{number}")).collect();
    let args: Vec<&str> =
        ["rev-parse"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let ids = parse_ids(&run_git(root, &args));
    if let Some(count) = commits_in_graph_file {
        names[count..].iter().for_each(|name| drop(run_git(root, &["branch", "-qD", name])));
        run_git(root, &["commit-graph", "write", "--reachable", "--no-progress"]);
    }
    let list_ancestors = |id: &ObjectId| -> BTreeSet<ObjectId> {
        parse_ids(&run_git(root, &["rev-list", &id.to_string()])).into_iter().collect()
    };
    let ancestors: Vec<_> = ids.iter().map(list_ancestors).collect();
    let repository = Repository::from_root(root).unwrap();

    for (left, left_ancestors) in ids.iter().zip(&ancestors) {
        let descendants = ids.iter().zip(&ancestors).filter(|(_, set)| set.contains(left));
        assert_eq!(
            repository.filter_descendants(*left, ids.clone(), usize::MAX).unwrap(),
            descendants.map(|(id, _)| *id).collect::<Vec<_>>()
        );
        for (right, right_ancestors) in ids.iter().zip(&ancestors) {
            assert_eq!(
                repository.is_ancestor(*left, *right).unwrap(),
                right_ancestors.contains(left)
            );

            let expected = left_ancestors - right_ancestors;
            let actual = repository.list_unique_commits(&[*left], [*right], usize::MAX).unwrap();
            assert_eq!(BTreeSet::from_iter(actual), expected);
            let limited = repository.list_unique_commits(&[*left], [*right], 2).unwrap();
            assert_eq!(limited.len(), expected.len().min(2));
            assert!(limited.iter().all(|id| expected.contains(id)));

            let common = left_ancestors & right_ancestors;
            let merge_base = repository.find_merge_base(*left, *right).unwrap();
            assert_eq!(merge_base.is_some(), !common.is_empty());
            if let Some(merge_base) = merge_base {
                let mut others = ids.iter().zip(&ancestors).filter(|(id, _)| **id != merge_base);
                assert!(common.contains(&merge_base));
                assert!(!others.any(|(id, set)| common.contains(id) && set.contains(&merge_base)));
            }
        }
    }
}

#[test]
fn loose_ref_overrides_packed_ref() {
    let directory = create_history("--object-format=sha1", 60);
    let root = directory.path();
    run_git(root, &["tag", "-m", "release", "v1", "c9"]);
    run_git(root, &["pack-refs", "--all"]);
    run_git(root, &["branch", "-f", "c2", "c7"]);
    run_git(root, &["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk"]);
    let find_id = |revision| parse_ids(&run_git(root, &["rev-parse", revision]))[0];

    let repository = Repository::from_root(root).unwrap();
    assert_eq!(repository.resolve_ref("refs/heads/c2").unwrap(), Some(find_id("c7")));
    assert_eq!(repository.resolve_ref("HEAD").unwrap(), Some(find_id("c1")));
    assert_eq!(repository.find_ref("refs/heads/c").unwrap(), None);
    assert_eq!(repository.list_remote_default_branches(), ["trunk"]);
    let listing = repository.list_refs("refs/heads/c2").unwrap();
    assert_eq!(listing.len(), 11);
    assert_eq!(
        listing[0],
        Ref { name: "refs/heads/c2".into(), value: RefValue::Object(find_id("c7")) }
    );
    let tag = repository.resolve_ref("refs/tags/v1").unwrap().unwrap();
    assert_eq!(repository.peel_to_commit(tag).unwrap(), Some(find_id("c9")));
}

#[test]
fn corrupt_ref_is_an_error() {
    let directory = create_history("--object-format=sha1", 60);
    fs::write(directory.path().join(".git/refs/heads/c2"), "").unwrap();
    assert!(Repository::from_root(directory.path()).unwrap().find_ref("refs/heads/c2").is_err());
}

#[test]
fn walk_ends_at_shallow_boundary() {
    let directory = create_history("--object-format=sha1", 60);
    let url = format!("file://{}", directory.path().display());
    run_git(directory.path(), &["clone", "-q", "--depth=1", "-b", "c50", &url, "clone"]);
    let repository = Repository::from_root(&directory.path().join("clone")).unwrap();
    let head = repository.resolve_ref("HEAD").unwrap().unwrap();
    assert_eq!(repository.list_unique_commits(&[head], [], usize::MAX).unwrap(), [head]);
}

#[rstest]
#[case("partialClone", "origin")]
#[case("noop-v1", "true")]
fn repository_with_harmless_extension_opens(#[case] name: &str, #[case] value: &str) {
    let directory = create_history("--object-format=sha1", 60);
    run_git(directory.path(), &["config", "core.repositoryFormatVersion", "1"]);
    run_git(directory.path(), &["config", &format!("extensions.{name}"), value]);
    let repository = Repository::from_root(directory.path()).unwrap();
    assert!(repository.resolve_revision("c5~1").unwrap().is_some());
}
