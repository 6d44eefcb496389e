//! Detects from environment variables whether the process was started by an agent's tool call.

use super::registry::Host;
use crate::{model::request::SessionId, support::environment::Environment};

/// Returns `true` if `env` has a variable that a host sets for the agent's commands.
pub(crate) fn has_agent_variable(env: &Environment) -> bool {
    let mut names = Host::ALL.into_iter().flat_map(|host| host.settings().agent_variables);
    names.any(|name| env.var(name).is_some_and(|value| !value.is_empty()))
}

/// Returns the session of the agent that started this process, on hosts that export its id.
pub(crate) fn find_agent_session(env: &Environment) -> Option<SessionId> {
    let names = Host::ALL.into_iter().filter_map(|host| host.settings().session_variable);
    names.filter_map(|name| env.var(name)).find(|id| !id.is_empty()).map(SessionId)
}
