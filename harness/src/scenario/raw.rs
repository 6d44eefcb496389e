//! The TOML structure of a scenario file, before validation.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};
use toml::Spanned;

use super::{call::Transcript, definitions::ReferenceHook, expectation::ExpectedOutcome};
use crate::host::Host;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawFile {
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    pub(super) requirement: Option<Spanned<String>>,
    pub(super) policy: Option<Spanned<String>>,
    pub(super) source: Option<String>,
    pub(super) fixture: Option<Spanned<String>>,
    pub(super) cwd: Option<Spanned<String>>,
    pub(super) setup: Option<Spanned<String>>,
    pub(super) only: Option<ReferenceHook>,
    #[serde(default)]
    pub(super) env: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) stubs: BTreeMap<Spanned<String>, String>,
    pub(super) case: Vec<Spanned<RawTable>>,
}

/// Defines the table of a case or a step. The parser takes the keys that it uses and rejects the rest.
macro_rules! define_table {
    ($($key:ident: $kind:ty),+ $(,)?) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct RawTable { $(pub(super) $key: Option<Spanned<$kind>>),+ }

        impl RawTable {
            /// Returns the name and offset of a key that has not been taken.
            pub(super) fn find_unused_key(&self) -> Option<(&'static str, usize)> {
                None$(.or(self.$key.as_ref().map(|value| (stringify!($key), value.span().start))))+
            }
        }
    };
}

define_table! {
    name: String, source: String, requirement: String, policy: String, cwd: String, setup: String,
    env: BTreeMap<String, String>, step: Vec<Spanned<RawTable>>,
    command: String, tool: String, input: Map<String, Value>, payload: String, payload_hex: String,
    event: String, prompt: String, fields: Map<String, Value>, response: Value, transcript: Transcript,
    session: String, agent: String, run: bool,
    shell: String, undo: bool, cli: Vec<String>, check: String,
    expect: ExpectedOutcome, fires: bool, exit: i32, rule: String, message: Vec<String>, absent: Vec<String>,
    stdout: Vec<String>, stderr: Vec<String>, json: BTreeMap<String, Value>, safer: String,
    loses: Vec<String>, moves: Vec<String>, leaks: Vec<String>, external: bool,
    hosts: Vec<Host>,
}

/// Takes the value of `key`, which marks the key as used.
pub(super) fn take_value<T>(key: &mut Option<Spanned<T>>) -> Option<T> {
    key.take().map(Spanned::into_inner)
}
