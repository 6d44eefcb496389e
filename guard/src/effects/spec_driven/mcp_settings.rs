//! Detects the credentials that `claude mcp get` and `claude mcp list` print from a server's settings.

use serde_json::Value;

use super::call::Call;
use crate::{
    effects::Effect, model::symbolic_string::SymbolicString, support::credentials::is_secret_name,
};

/// Returns the effect of printing the server that the second operand names, or the arguments of every server.
pub(super) fn find_printed_credential(call: &Call) -> Option<Effect> {
    let server_name = call.operands().get(1).and_then(SymbolicString::as_literal);
    let home = call.context.get_variable("HOME")?;
    let cwd = call.invocation.cwd.as_deref()?.to_string_lossy();
    let files = [format!("{}/.claude.json", home.as_symbolic()), ".mcp.json".into()];
    let texts = files.into_iter().filter_map(|file| call.read_file(&SymbolicString::new(file)));
    let documents: Vec<Value> = texts.filter_map(|text| serde_json::from_str(&text).ok()).collect();
    let scopes = documents.iter().flat_map(|document| [document, &document["projects"][&*cwd]]);
    let mut servers = scopes.filter_map(|scope| scope["mcpServers"].as_object()).flatten();
    let (name, _) = servers.find(|(name, server)| {
        let arguments = server["args"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it.as_str()?.split_once('='));
        let tables =
            ["env", "headers"].into_iter().filter_map(|key| server[key].as_object()).flatten();
        let entries = tables
            .filter(|_| server_name.is_some())
            .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
        // `${NAME}` refers to a variable.
        let is_credential = |(key, value): (&str, &str)| {
            is_secret_name(key) && !value.is_empty() && !value.contains("${")
        };
        server_name.is_none_or(|it| it == *name) && arguments.chain(entries).any(is_credential)
    })?;
    Some(Effect::PrintCredential(format!("the settings of the MCP server {name}")))
}
