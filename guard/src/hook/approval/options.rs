//! The arguments of `hookrail allow`, on the command line and in a prompt.

use clap::Parser;
use jiff::{SignedDuration, Span, SpanRelativeTo};

/// Maximum value of `--for`.
pub(super) const MAX_DURATION: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Approve a denied call. Run it in your own terminal, or send it to the agent as a prompt
#[derive(Parser)]
#[command(
    bin_name = "hookrail allow",
    after_help = "\
Without --for, --session or --always, the approval covers one call within 24 hours.

Examples:
  hookrail allow                     Approve this worktree's last denial once
  hookrail allow 3fa9c1e --for 30m
  hookrail allow --always
  hookrail allow --rule --session
  hookrail allow --branch main
  hookrail allow --list
  hookrail allow 3fa9c1e --revoke"
)]
pub struct AllowOptions {
    /// The id of a denial, or `last` for this worktree's last denial [default: last]
    pub id: Option<String>,
    /// Approve any number of calls for this long, such as 10m, 2h or 1d
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration, group = "lifetime")]
    pub duration: Option<SignedDuration>,
    /// Approve any number of calls in the session that was denied
    #[arg(long, group = "lifetime")]
    pub session: bool,
    /// Approve permanently, by adding an [[allow]] entry to your config
    #[arg(long, group = "lifetime")]
    pub always: bool,
    /// Approve the whole rule in that repository, not only the denied targets; implies --session by default
    #[arg(long)]
    pub rule: bool,
    /// Revoke the approval
    #[arg(long, conflicts_with_all = ["duration", "session", "always", "rule"])]
    pub revoke: bool,
    /// Permanently permit commits and pushes to this protected branch in this repository
    #[arg(long, value_name = "NAME", conflicts_with_all = ["id", "duration", "session", "rule"])]
    pub branch: Option<String>,
    /// Apply the relaxing settings of this project's config files in their current version
    #[arg(long, exclusive = true)]
    pub project_config: bool,
    /// List the approvals in force
    #[arg(long, exclusive = true)]
    pub list: bool,
}

fn parse_duration(text: &str) -> Result<SignedDuration, &'static str> {
    match text
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
    {
        Ok(duration) if duration > MAX_DURATION => {
            Err("the maximum is 30d; use --always for a permanent approval")
        }
        Ok(duration) if duration.is_positive() => Ok(duration),
        _ => Err("write a duration such as 10m, 2h or 1d"),
    }
}

/// Returns the words after `hookrail` if `text` is one line that starts with `hookrail allow`.
///
/// Backticks around the line are ignored, because users copy it from Markdown, and so is the case of the first
/// letter, which some keyboards capitalize.
pub(super) fn split_allow_line(text: &str) -> Option<Vec<&str>> {
    let line = text.trim_start_matches('\u{feff}').trim().trim_matches('`').trim();
    let mut words = line.split_whitespace();
    let is_allow =
        words.next()?.eq_ignore_ascii_case("hookrail") && words.clone().next()? == "allow";
    (is_allow && !line.contains('\n')).then(|| words.collect())
}

/// Returns `true` if `text`, sent as a prompt, would be a valid `hookrail allow` command.
pub(super) fn is_allow_command(text: &str) -> bool {
    split_allow_line(text)
        .is_some_and(|words| AllowOptions::try_parse_from(words).is_ok_and(|options| !options.list))
}
