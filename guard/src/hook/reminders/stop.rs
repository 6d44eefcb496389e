//! Reports unfinished work to the user at the Stop event. Never blocks, and repeats only after the
//! repository changes.

use std::{fs, path::PathBuf, process::Command, time::Duration};

use serde::Deserialize;

use crate::{
    analysis::queries::git::branches,
    config::Config,
    git::{
        self, FileStatus,
        repository::{Ref, Repository},
    },
    hook::approval::trunk,
    model::request::Request,
    session::sent_notices::SentNotice,
    support::{digest, environment::Environment, platform, process, sanitize},
};

const GH_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_LISTED_PATHS: usize = 3;
const MAX_COUNTED_COMMITS: usize = 1000;

/// Returns the warning for `request`, unless there is none or the session has already received it.
pub fn check_unfinished_work(
    env: &Environment,
    config: &Config,
    request: &Request,
) -> Option<String> {
    let repo = Repository::discover(&request.cwd)?;
    let branch = repo.read_current_branch().ok().flatten();
    let protected = branch.as_ref().is_some_and(|name| branches::is_protected(config, &repo, name));
    let branch_label =
        branch.as_deref().map_or("the detached HEAD".into(), sanitize::format_excerpt);

    let mut parts = Vec::new();
    let unfinished = repo.find_unfinished_operation().ok().flatten();
    let changed = list_changed_files(&repo);
    if !changed.is_empty() {
        parts.push(format!("uncommitted changes in {}", format_file_list(&changed)));
        // git refuses to switch in the middle of a merge.
        if protected
            && unfinished.is_none()
            && branch.as_ref().is_some_and(|name| trunk::is_commit_stopped(config, &repo, name))
        {
            parts[0] += &format!(
                " on the protected branch {branch_label} (`git switch -c NAME` moves them)"
            );
        }
    }
    if let Some(count @ 1..) = count_unpushed_commits(&repo, branch.is_none()) {
        let more = if count == MAX_COUNTED_COMMITS { " or more" } else { "" };
        parts.push(format!(
            "{count}{more} unpushed commit{} on {branch_label}",
            get_plural_suffix(count)
        ));
    }
    if branch.is_some() && !protected {
        parts.extend(
            find_open_pull_request(env, &repo)
                .map(|number| format!("open PR #{number} for {branch_label}")),
        );
    }
    let mut lines = Vec::from_iter((!parts.is_empty()).then(|| format!("{}.", parts.join("; "))));
    lines.extend(
        unfinished.map(|name| {
            format!("A {name} is unfinished: continue it, or run `git {name} --abort`.")
        }),
    );

    let root = repo.root().to_string_lossy();
    let notice = SentNotice::new(env, request.session.as_ref(), &["stop", &root]);
    if lines.is_empty() {
        notice.clear_value();
        return None;
    }
    let head = repo.resolve_ref("HEAD").ok().flatten();
    let fingerprints = changed.iter().map(|path| {
        let fingerprint = fs::symlink_metadata(repo.root().join(path))
            .map(|file| (file.len(), file.modified().ok()));
        format!("{path:?} {:?}", fingerprint.ok())
    });
    let state = digest::hash_to_file_name(
        lines.iter().cloned().chain([format!("{head:?}")]).chain(fingerprints),
    );
    if notice.has_value(&state) {
        return None;
    }
    // If the write fails, the warning is repeated at the next Stop event.
    let _ = notice.set_value(&state);
    Some(format!(
        "Hookrail: loose ends in {}: {}",
        sanitize::format_path(env, repo.root()),
        lines.join("\n")
    ))
}

fn list_changed_files(repo: &Repository) -> Vec<PathBuf> {
    let entries = git::compute_status(repo, &[]).unwrap_or_default().into_iter();
    let changed = entries
        .filter(|entry| !matches!(entry.state, FileStatus::Ignored | FileStatus::Repository));
    let mut paths: Vec<PathBuf> = changed.map(|entry| entry.path).collect();
    paths.sort();
    paths
}

fn format_file_list(paths: &[PathBuf]) -> String {
    let names = paths
        .iter()
        .take(MAX_LISTED_PATHS)
        .map(|path| sanitize::format_excerpt(&path.to_string_lossy()));
    let rest = if paths.len() > MAX_LISTED_PATHS { ", …" } else { "" };
    format!(
        "{} file{} ({}{rest})",
        paths.len(),
        get_plural_suffix(paths.len()),
        names.collect::<Vec<_>>().join(", ")
    )
}

fn get_plural_suffix(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// Counts the commits of HEAD that no remote has. Returns `None` if there is no remote or a query fails.
fn count_unpushed_commits(repo: &Repository, is_detached: bool) -> Option<usize> {
    if repo.list_remotes().ok()?.is_empty() {
        return None;
    }
    let head = repo.resolve_ref("HEAD").ok()??;
    // A release that is checked out by its tag may be on no branch.
    let tags = if is_detached { repo.list_refs("refs/tags/").ok()? } else { &[] };
    let pushed = repo.list_refs("refs/remotes/").ok()?.iter().chain(tags);
    let pushed = pushed.filter_map(Ref::as_object_id);
    Some(repo.list_unique_commits(&[head], pushed, MAX_COUNTED_COMMITS).ok()?.len())
}

/// Returns the number of the current branch's open pull request, or `None` if `gh` is missing,
/// fails or times out.
fn find_open_pull_request(env: &Environment, repo: &Repository) -> Option<u64> {
    #[derive(Deserialize)]
    struct PullRequestJson {
        number: u64,
        state: String,
    }
    let mut gh = Command::new(platform::find_program(env, "gh")?);
    gh.args(["pr", "view", "--json", "number,state"]).current_dir(repo.root());
    gh.envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("CLICOLOR_FORCE", "0")]);
    let view: PullRequestJson =
        serde_json::from_slice(&process::run_with_timeout(gh, "", GH_TIMEOUT).ok()?.stdout).ok()?;
    (view.state == "OPEN").then_some(view.number)
}
