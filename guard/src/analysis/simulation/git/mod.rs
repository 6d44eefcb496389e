//! Simulates git commands on the repositories on disk and the changes that earlier steps made to them.

mod commits;
mod discard;
mod discovery;
mod dispatch;
mod external_subcommand;
mod fetch;
pub mod operation;
mod output;
mod patches;
pub mod protection;
mod push;
mod refs;
mod refspecs;
mod reset;
mod sparse_checkout;
mod staging;
mod stash;
pub mod state;
mod status;
mod switch;
mod transition;
pub mod unpushed_history;
pub mod upstream;
pub mod view;
mod working_tree;
mod worktrees;

pub use self::{dispatch::simulate_git, worktrees::discard_worktree};
