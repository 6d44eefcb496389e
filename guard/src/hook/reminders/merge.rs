//! Denies the first merge of each pull request in a session. Identifies pull requests without
//! network access.

use hookspec_specs::{Decision, RuleId};

use crate::{
    config::Config,
    effects::PullRequest,
    git::repository::Repository,
    model::{
        hazard::{AffectedItem, Hazard, Impact},
        request::Request,
        symbolic_string::SymbolicString,
        verdict::Verdict,
    },
    policy,
    session::sent_notices::SentNotice,
    support::environment::Environment,
};

/// Returns the verdict on the `merges` that the session has had no reminder for, and records the
/// reminders as sent.
pub fn check_merges(
    env: &Environment,
    config: &Config,
    request: &Request,
    merges: &[(PullRequest, String)],
) -> Verdict {
    let (mut notices, mut items, mut first_command_text) = (Vec::new(), Vec::new(), None);
    for (pull_request, command_text) in merges {
        let PullRequestKey { repository, name } = PullRequestKey::new(pull_request, command_text);
        let notice = SentNotice::new(env, request.session.as_ref(), &["merge", &repository, &name]);
        let item = AffectedItem::PullRequest(name);
        if !notice.has_value("") {
            notices.push(notice);
            items.push(item);
            first_command_text.get_or_insert(command_text);
        }
    }
    let Some(command_text) = first_command_text.cloned() else { return Verdict::default() };
    let hazard = Hazard {
        rule: RuleId::MergeWithoutChecks,
        impact: Impact::Certain,
        command_text,
        items,
        location: Repository::discover(&request.cwd).map(|repo| repo.root().into()),
        operation: None,
    };
    let mut verdict = policy::decide_verdict(config, vec![hazard]);
    // If the reminder cannot be recorded, a denial would repeat on every retry, so ask instead.
    if !verdict.findings.is_empty() && notices.iter().any(|notice| notice.set_value("").is_err()) {
        for finding in &mut verdict.findings {
            finding.decision = finding.decision.min(Decision::Ask);
        }
    }
    verdict
}

/// Identifies a pull request, whether it was selected by number, URL or branch.
#[derive(Debug, PartialEq, Eq)]
struct PullRequestKey {
    /// `owner/name` in lower case, or the local git directory if there is no remote.
    repository: String,
    /// The number, such as `#7`, or a branch name.
    name: String,
}

impl PullRequestKey {
    fn new(pull_request: &PullRequest, command_text: &str) -> Self {
        let selector = pull_request.selector.as_ref();
        if let Some((repository, rest)) = selector
            .and_then(SymbolicString::as_literal)
            .filter(|url| url.contains("://"))
            .and_then(|url| url.split_once("/pull/"))
        {
            let number = rest.split(['/', '#', '?']).next().unwrap_or(rest);
            return Self {
                repository: parse_repository_name(repository),
                name: normalize_selector(number),
            };
        }
        let repo = pull_request.cwd.as_deref().and_then(Repository::discover);
        let name = match selector {
            Some(selector) => selector.as_literal().map(normalize_selector),
            None => repo.as_ref().and_then(|repo| repo.read_current_branch().ok()?),
        };
        let repository = match &pull_request.repository {
            Some(repository) => parse_repository_name(repository),
            None => repo.as_ref().map_or_default(find_default_repository),
        };
        Self { repository, name: name.unwrap_or_else(|| format!("of `{command_text}`")) }
    }
}

fn normalize_selector(selector: &str) -> String {
    match selector.trim_start_matches('#').parse::<u64>() {
        Ok(number) => format!("#{number}"),
        Err(_) => selector.into(),
    }
}

/// Returns `owner/name` in lower case from a URL, an scp-style address or `[HOST/]OWNER/REPO`.
fn parse_repository_name(url: &str) -> String {
    let url = url.trim_end_matches('/').trim_end_matches(".git");
    let mut segments = url.rsplit(['/', ':']);
    let (name, owner) = (segments.next().unwrap_or_default(), segments.next().unwrap_or_default());
    format!("{owner}/{name}").to_lowercase()
}

/// Returns the repository that `gh` uses: the configured default, or else the remote with the
/// highest-ranked name.
fn find_default_repository(repo: &Repository) -> String {
    let from_remotes = || {
        let (config, remotes) = (repo.read_config().ok()?, repo.list_remotes().ok()?);
        let get_remote_config =
            |remote: &str, key| config.get_string(&format!("remote.{remote}.{key}"));
        let remote = remotes.iter().map(String::as_str).min_by_key(|remote| {
            let rank = ["upstream", "github", "origin"].iter().position(|name| name == remote);
            (get_remote_config(remote, "gh-resolved").is_none(), rank.unwrap_or(usize::MAX))
        })?;
        let resolved =
            get_remote_config(remote, "gh-resolved").filter(|resolved| resolved != "base");
        Some(parse_repository_name(&resolved.or_else(|| get_remote_config(remote, "url"))?))
    };
    from_remotes().unwrap_or_else(|| repo.common_dir().display().to_string())
}
