//! Notices that a session receives once: the checklist before a merge, and unfinished work at the
//! Stop event.

pub mod merge;
pub mod stop;
pub mod turn_summary;
