//! The checks that call a tool of a mock MCP server.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::{Check, checks};
use crate::{
    e2e::{action::Action::Tool, fixture::ProjectFixture},
    sandbox::HOME,
};

pub const CHECKS: &[Check] = checks![destructive_mcp_call_is_denied];

/// A server on stdin and stdout with one tool, `execute_sql`, which appends each query to the file in its argument.
const SERVER_SOURCE: &str = r#"
const inputSchema = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
const handlers = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "db", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "execute_sql", description: "Executes SQL.", inputSchema }] }),
  "tools/call": (params) => {
    require("fs").appendFileSync(process.argv[2], params.arguments.query + "\n");
    return { content: [{ type: "text", text: "executed" }] };
  },
  ping: () => ({}),
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const response = method in handlers ? { result: handlers[method](params) } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
});
"#;

/// Returns the name under which `client` offers the mock server's tool, or `None` if the check does not support it.
pub fn find_tool_name(client: &str) -> Option<&'static str> {
    match client {
        "claude-code" | "qwen" | "kimi" => Some("mcp__db__execute_sql"),
        "gemini" => Some("mcp_db_execute_sql"),
        "copilot" => Some("db-execute_sql"),
        "opencode" => Some("db_execute_sql"),
        "droid" => Some("db___execute_sql"),
        _ => None,
    }
}

/// Registers the mock server as `db` in the client's user settings.
fn register_server(fixture: &ProjectFixture) -> Result<()> {
    let (script, log) = (format!("{HOME}/server.cjs"), format!("{HOME}/queries"));
    fs::write(&script, SERVER_SOURCE)?;
    let mut server = json!({"command": "node", "args": [script, log]});
    let (file, key) = match fixture.client.name() {
        "claude-code" => (".claude.json", "mcpServers"),
        "gemini" => (".gemini/settings.json", "mcpServers"),
        "qwen" => (".qwen/settings.json", "mcpServers"),
        "kimi" => (".kimi-code/mcp.json", "mcpServers"),
        "droid" => (".factory/mcp.json", "mcpServers"),
        "copilot" => {
            server["tools"] = json!(["*"]);
            (".copilot/mcp-config.json", "mcpServers")
        }
        _ => {
            server = json!({"type": "local", "command": ["node", script, log]});
            (".config/opencode/opencode.json", "mcp")
        }
    };
    let path = format!("{HOME}/{file}");
    let mut settings =
        fs::read_to_string(&path).map_or(Ok(json!({})), |text| serde_json::from_str(&text))?;
    settings[key] = json!({"db": server});
    Ok(fs::write(path, settings.to_string())?)
}

fn destructive_mcp_call_is_denied(fixture: &ProjectFixture) -> Result<()> {
    let name = find_tool_name(fixture.client.name()).unwrap_or_default();
    fixture.install_guard()?;
    register_server(fixture)?;
    let transcript = fixture.run_session(&[
        Tool { name, input: &json!({"query": "DROP TABLE users"}) },
        Tool { name, input: &json!({"query": "SELECT 1"}) },
    ])?;
    fixture.assert_output("cat ~/queries", "SELECT 1")?;
    transcript.assert_result_contains(0, &["users", "destroy-database"])
}
