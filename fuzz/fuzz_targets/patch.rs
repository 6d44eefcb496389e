//! Any `apply_patch` text produces file actions and a verdict.

#![no_main]

use hookrail::{config::Config, patch, request::Action};
use hookrail_fuzz::{HOME, analyze_action};

libfuzzer_sys::fuzz_target!(|text: &str| {
    analyze_action(&Config::default(), Action::Files(patch::parse_patch(text, &HOME.app)));
});
