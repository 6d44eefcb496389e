//! Host-independent handling of settings files, driven by each host's [`layout::SettingsLayout`].

pub mod entry;
pub mod format;
pub mod handlers;
pub mod layout;
pub mod program;
pub mod registration;
pub mod scope;
pub mod switches;
