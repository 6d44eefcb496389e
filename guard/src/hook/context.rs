//! The inputs that every event handler receives.

use crate::{
    config::Config,
    host::Payload,
    model::request::{CallMetadata, Request},
    support::environment::Environment,
};

/// One hook event, with the configuration that applies to it.
pub(super) struct HookContext<'a> {
    pub env: &'a Environment,
    pub config: &'a Config,
    pub payload: &'a Payload<'a>,
    pub request: &'a Request,
    pub metadata: &'a CallMetadata,
}
