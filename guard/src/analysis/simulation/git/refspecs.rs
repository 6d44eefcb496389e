//! Computes which refs a push changes, and on which remote, from its arguments and the config.

use super::{operation::RefUpdate, state::Head, view::RepositoryView};
use crate::{
    analysis::queries::error::QueryResult,
    effects::git::{Force, Push},
    model::symbolic_string::UNKNOWN,
};

/// Returns the name or URL of the remote that `push` updates.
pub(super) fn find_push_remote(view: &RepositoryView, push: &Push) -> String {
    let explicit = push.remote.as_ref().map(|remote| remote.as_symbolic().to_owned());
    explicit
        .or_else(|| get_branch_config(view, "pushRemote"))
        .or_else(|| view.get_config("remote.pushDefault"))
        .or_else(|| get_branch_config(view, "remote"))
        .unwrap_or_else(|| "origin".into())
}

/// Returns the refs of `remote` that `push` changes. If local refs cannot be listed, the destination is unknown.
pub(super) fn list_ref_updates(
    view: &RepositoryView,
    push: &Push,
    remote: &str,
    is_mirror: bool,
) -> Vec<RefUpdate> {
    let configured = view.get_config_values(&format!("remote.{remote}.push"));
    let refspecs: Vec<String> = if is_mirror {
        vec!["refs/heads/*:refs/heads/*".into()]
    } else if !push.refspecs.is_empty() {
        let refspecs = push.refspecs.iter();
        refspecs.map(|refspec| add_destination(view, refspec.as_symbolic(), &configured)).collect()
    } else if !configured.is_empty() {
        configured
    } else {
        get_default_refspec(view, remote).into_iter().collect()
    };
    let tracking_prefix = format!("refs/remotes/{remote}/");
    let expand_or_widen = |refspec: &String| {
        let (is_forced, refspec) = (
            refspec.starts_with('+') || is_mirror || push.force == Force::Yes,
            refspec.trim_start_matches('+'),
        );
        let expanded = expand_refspec(view, &tracking_prefix, refspec, is_mirror || push.prune)
            .unwrap_or_else(|_| vec![(Some(UNKNOWN.into()), format!("refs/heads/{UNKNOWN}"))]);
        expanded.into_iter().map(move |(source, destination)| RefUpdate {
            source,
            destination,
            is_forced,
        })
    };
    refspecs.iter().flat_map(expand_or_widen).collect()
}

fn get_branch_config(view: &RepositoryView, variable: &str) -> Option<String> {
    view.get_config(&format!("branch.{}.{variable}", view.get_current_branch()?))
}

/// Adds the destination that the config gives `refspec`, if it consists of only a branch name.
fn add_destination(view: &RepositoryView, refspec: &str, configured: &[String]) -> String {
    let branch = refspec.trim_start_matches('+').trim_prefix("refs/heads/");
    if refspec.contains(':') || view.find_branch(branch).is_none() {
        return refspec.into();
    }
    let mapped = configured.iter().find_map(|mapping| {
        let (source, destination) = mapping.trim_start_matches('+').split_once(':')?;
        [branch, "*"]
            .contains(&source.trim_prefix("refs/heads/"))
            .then(|| destination.replace('*', branch))
    });
    let destination = mapped.or_else(|| match view.get_config("push.default")?.as_str() {
        "upstream" | "tracking" => view.get_config(&format!("branch.{branch}.merge")),
        _ => None,
    });
    destination.map_or(refspec.into(), |destination| format!("{refspec}:{destination}"))
}

/// Returns the refspec that `push.default` implies for a push without one.
fn get_default_refspec(view: &RepositoryView, remote: &str) -> Option<String> {
    let is_upstream_remote = get_branch_config(view, "remote").is_none_or(|name| name == remote);
    let upstream = get_branch_config(view, "merge").filter(|_| is_upstream_remote);
    match view.get_config("push.default").as_deref() {
        Some("nothing") => None,
        Some("matching") => Some(":".into()),
        Some("upstream" | "tracking") => {
            Some(upstream.map_or("HEAD".into(), |name| format!("HEAD:{name}")))
        }
        Some("current") => Some("HEAD".into()),
        // `simple` rejects a push to an upstream with another name.
        _ => upstream
            .is_none_or(|name| view.get_current_branch() == name.strip_prefix("refs/heads/"))
            .then(|| "HEAD".into()),
    }
}

/// Returns the source and the full destination of each ref that `refspec` selects.
fn expand_refspec(
    view: &RepositoryView,
    tracking_prefix: &str,
    refspec: &str,
    prunes: bool,
) -> QueryResult<Vec<(Option<String>, String)>> {
    let (source, destination) = refspec.rsplit_once(':').unwrap_or((refspec, refspec));
    let list_remote_branches = || -> QueryResult<_> {
        let refs = view.list_refs(tracking_prefix)?.into_iter();
        Ok(refs.map(|(name, _)| format!("refs/heads/{}", name.trim_prefix(tracking_prefix))))
    };
    if refspec == ":" {
        let local = view.list_refs("refs/heads/")?;
        let is_local =
            |name: &String| local.binary_search_by_key(&name.as_str(), |(name, _)| name).is_ok();
        return Ok(list_remote_branches()?
            .filter(is_local)
            .map(|name| (Some(name.clone()), name))
            .collect());
    }
    let Some((prefix, suffix)) = source.split_once('*') else {
        return Ok(resolve_literal_refspec(view, tracking_prefix, source, destination)
            .into_iter()
            .collect());
    };
    let match_wildcard =
        |name: &str| Some(name.strip_prefix(prefix)?.strip_suffix(suffix)?.to_owned());
    let mut updates: Vec<_> = view
        .list_refs(prefix)?
        .into_iter()
        .filter_map(|(name, _)| {
            Some((Some(name.into()), destination.replace('*', &match_wildcard(name)?)))
        })
        .collect();
    if prunes {
        let is_stale = |name: &String| match_wildcard(name).is_some() && !view.has_ref(name);
        updates.extend(list_remote_branches()?.filter(is_stale).map(|name| (None, name)));
    }
    if view.repository.is_none() && prefix == "refs/heads/" {
        updates.push((Some("HEAD".into()), "refs/heads/main".into()));
    }
    Ok(updates)
}

/// Resolves a refspec without wildcards. Returns `None` if `destination` is a detached HEAD.
fn resolve_literal_refspec(
    view: &RepositoryView,
    tracking_prefix: &str,
    source: &str,
    destination: &str,
) -> Option<(Option<String>, String)> {
    let resolve_head = |name: &str| match (name, view.get_head()) {
        ("HEAD" | "@", Head::Branch(branch)) => Some(branch.clone()),
        ("HEAD" | "@", Head::Detached(_)) => None,
        ("HEAD" | "@", Head::Unknown) => Some(UNKNOWN.into()),
        _ => Some(name.to_owned()),
    };
    let name = resolve_head(destination)?;
    let destination = if name.starts_with("refs/") {
        name
    } else if name.starts_with("heads/") || name.starts_with("tags/") {
        format!("refs/{name}")
    } else if is_tag(view, &name, source.is_empty())
        && !view.has_ref(&format!("{tracking_prefix}{name}"))
    {
        format!("refs/tags/{name}")
    } else {
        format!("refs/heads/{name}")
    };
    Some((
        (!source.is_empty()).then(|| resolve_head(source).unwrap_or_else(|| source.into())),
        destination,
    ))
}

/// Returns whether the short `name` denotes a tag.
///
/// A tag is usually deleted locally first. For a deletion, only a name like a version number then distinguishes it
/// from a branch that was never fetched.
fn is_tag(view: &RepositoryView, name: &str, is_deletion: bool) -> bool {
    let full_name = format!("refs/tags/{name}");
    let version = name.strip_prefix('v').or_else(|| name.contains('.').then_some(name));
    let is_version = version.and_then(|text| text.split('.').next()?.parse::<u32>().ok()).is_some();
    view.find_branch(name).is_none()
        && (view.has_ref(&full_name)
            || (is_deletion && (is_version || view.get_changed_ref(&full_name).is_some())))
}
