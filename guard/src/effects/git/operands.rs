//! Default pathspecs and branch arguments that several git subcommands share.

use super::Switch;
use crate::{effects::options::Options, model::symbolic_string::SymbolicString};

/// Returns the pathspec that selects the whole worktree.
pub(super) fn build_root_pathspec() -> Vec<SymbolicString> {
    vec![SymbolicString::new(":/")]
}

/// Returns `paths`, or the working directory if `paths` is empty.
pub(super) fn default_to_cwd(paths: Vec<SymbolicString>) -> Vec<SymbolicString> {
    if paths.is_empty() { vec![SymbolicString::new(".")] } else { paths }
}

/// Parses a switch to `target`. `create` and `replace` are the options that create and reset a branch.
pub(super) fn parse_switch(
    options: &Options,
    target: Option<&SymbolicString>,
    create: &str,
    replace: &str,
) -> Switch {
    let tracked = || {
        target
            .filter(|_| options.has_any(&["-t", "--track"]))?
            .as_symbolic()
            .split_once('/')
            .map(|(_, name)| SymbolicString::new(name))
    };
    Switch {
        target: target.cloned(),
        create: [create, replace, "--orphan"]
            .iter()
            .find_map(|name| options.get_value(name))
            .cloned()
            .or_else(tracked),
        replaces: options.has(replace),
        detaches: options.has("-d"),
        merges: options.has_any(&["-m", "--conflict"]),
        no_track: options.has("--no-track"),
        forced: options.has("-f"),
    }
}
