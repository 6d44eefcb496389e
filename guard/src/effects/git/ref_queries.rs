//! Parses the git subcommands that print ref names and commit ids, which scripts pass to other git
//! commands.

use hookspec_specs::grammars;

use super::{Query, Refs, Subcommand};
use crate::{
    effects::options::Options,
    model::symbolic_string::{SymbolicString, UNKNOWN},
};

/// Options that filter or sort refs in ways that are not modeled.
const UNMODELED_OPTIONS: [&str; 7] =
    ["--contains", "--no-contains", "--points-at", "--sort", "--count", "--exclude", "--column"];

pub(super) fn parse_query(command: &mut Subcommand) -> Option<Query> {
    let (flags, operands): (Vec<&SymbolicString>, Vec<&SymbolicString>) =
        command.args.iter().partition(|word| word.as_symbolic().starts_with('-'));
    let has = |text| flags.iter().any(|word| word.equals_literal(text));
    let is_plain =
        flags.iter().all(|word| ["-q", "--quiet", "--verify"].contains(&word.as_symbolic()));
    Some(match (command.name, operands.as_slice()) {
        ("rev-parse", [of]) if has("--abbrev-ref") || has("--symbolic-full-name") => {
            Query::Name { of: (*of).clone(), short: has("--abbrev-ref") }
        }
        ("symbolic-ref", [of]) if !has("-d") && !has("--delete") => {
            Query::Name { of: (*of).clone(), short: has("--short") }
        }
        ("rev-parse", [_]) | ("merge-base", [_, _]) if is_plain => Query::Commit(
            command.args.iter().filter(|word| operands.contains(word)).cloned().collect(),
        ),
        ("describe", []) if has("--tags") && has("--abbrev=0") && flags.len() == 2 => {
            Query::NearestTag
        }
        ("remote", [verb, remote]) if verb.equals_literal("show") && flags.is_empty() => {
            Query::RemoteHead {
                remote: (*remote).clone(),
                before: format!(
                    "* remote {}\n  Fetch URL: {UNKNOWN}\n  HEAD branch: ",
                    remote.as_symbolic()
                ),
                after: "\n".into(),
                prints_url: true,
            }
        }
        ("ls-remote", [remote, head]) if has("--symref") && head.equals_literal("HEAD") => {
            Query::RemoteHead {
                remote: (*remote).clone(),
                before: "ref: refs/heads/".into(),
                after: "\tHEAD\n".into(),
                prints_url: false,
            }
        }
        ("for-each-ref", _) => {
            parse_for_each_ref(&command.parse_options(&grammars::GIT_FOR_EACH_REF))
        }
        _ => return None,
    })
}

fn parse_for_each_ref(options: &Options) -> Query {
    let prefixes = options
        .operands
        .iter()
        .map(|word| Some(format!("{}/", word.as_literal()?.trim_end_matches(['*', '/']))));
    let merged = [("--merged", true), ("--no-merged", false)]
        .into_iter()
        .filter_map(|(name, is_merged)| Some((options.get_value(name)?.clone(), is_merged)));
    match (prefixes.collect::<Option<Vec<_>>>(), options.get_value("--format")) {
        (Some(prefixes), Some(format))
            if !prefixes.is_empty()
                && !prefixes.iter().any(|prefix| prefix.contains(['*', '?', '[']))
                && !options.has_any(&UNMODELED_OPTIONS) =>
        {
            let format = format.as_symbolic().into();
            Query::Refs(Refs { prefixes, patterns: Vec::new(), merged: merged.collect(), format })
        }
        _ => Query::Other,
    }
}

/// Returns the query for a `branch` command that lists branches.
pub(super) fn parse_branch_listing(options: &Options) -> Query {
    let prefixes: &[&str] = if options.has("-a") {
        &["refs/heads/", "refs/remotes/"]
    } else if options.has("-r") {
        &["refs/remotes/"]
    } else {
        &["refs/heads/"]
    };
    let name = if options.has("-a") { "%(listed)" } else { "%(refname:short)" };
    let format = match options.count_occurrences("-v") {
        0 => format!("%(mark) {name}"),
        1 => format!("%(mark) {name} %(objectname:short) %(upstream:track) %(subject)"),
        _ => format!("%(mark) {name} %(objectname:short) %(following) %(subject)"),
    };
    if options.has_any(&UNMODELED_OPTIONS) {
        Query::Other
    } else {
        build_ref_listing(options, prefixes, format)
    }
}

/// Returns the query for a `tag` command that lists tags. The sort order is not modeled, as it
/// rarely affects a verdict.
pub(super) fn parse_tag_listing(options: &Options) -> Query {
    if options.has_any(&["-n", "-v", "--contains", "--points-at", "--merged"]) {
        return Query::Other;
    }
    build_ref_listing(options, &["refs/tags/"], "%(refname:short)".into())
}

fn build_ref_listing(options: &Options, prefixes: &[&str], format: String) -> Query {
    let mut operands = options.operands.iter();
    let merged = [("--merged", true), ("--no-merged", false)]
        .into_iter()
        .filter(|(name, _)| options.has(name))
        .map(|(name, is_merged)| {
            let value = options.get_value(name).or_else(|| operands.next());
            (value.cloned().unwrap_or_else(|| SymbolicString::new("HEAD")), is_merged)
        })
        .collect();
    let patterns: Option<Vec<String>> =
        operands.map(|word| word.as_literal().map(Into::into)).collect();
    patterns.map_or(Query::Other, |patterns| {
        Query::Refs(Refs {
            prefixes: prefixes.iter().copied().map(Into::into).collect(),
            patterns,
            merged,
            format: options
                .get_value("--format")
                .map_or(format, |value| value.as_symbolic().into()),
        })
    })
}
