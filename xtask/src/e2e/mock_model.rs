//! A scripted mock model on loopback, independent of any client's wire format.
//!
//! Every request contains the full message history, so its number of tool results selects the next
//! action.

use std::thread;

use anyhow::{Result, anyhow};
use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

use super::{action::Action, clients::Client};

/// The HTTP server of the mock model.
pub struct MockModel {
    server: Server,
    pub url: String,
}

/// A request for a model turn.
#[derive(Default)]
pub struct TurnRequest {
    /// The result of each earlier action.
    pub tool_results: Vec<String>,
    /// The JSON body, which contains everything that the model has received.
    pub body: String,
}

impl MockModel {
    pub fn new() -> Result<Self> {
        let server = Server::http("127.0.0.1:0").map_err(|cause| anyhow!(cause))?;
        Ok(Self { url: format!("http://{}", server.server_addr()), server })
    }

    /// Serves `script` while `run_client` runs. Returns its result and the request with the most
    /// tool results.
    pub fn serve_script<T>(
        &self,
        client: &dyn Client,
        script: &[Action],
        run_client: impl FnOnce() -> Result<T>,
    ) -> Result<(T, TurnRequest)> {
        thread::scope(|scope| {
            let model = scope.spawn(|| {
                let requests = self.server.incoming_requests();
                let turns = requests.filter_map(|request| handle_request(client, script, request));
                turns.max_by_key(|turn| turn.tool_results.len()).unwrap_or_default()
            });
            let outcome = run_client();
            self.server.unblock();
            let last_turn = model.join().map_err(|_| anyhow!("the mock model panicked"))?;
            Ok((outcome?, last_turn))
        })
    }
}

/// Responds to `request`, and returns it if it requests a model turn.
fn handle_request(
    client: &dyn Client,
    script: &[Action],
    mut request: Request,
) -> Option<TurnRequest> {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let route = request.url().split('?').next().unwrap_or_default();
    if !route.ends_with(client.get_route_suffix()) {
        println!("model: no response for {route}");
        request.respond(Response::empty(404)).ok()?;
        return None;
    }
    let tool_results = client.extract_tool_results(&body);
    // A chat request without tools is a side task of the client, such as generating a title.
    let is_side_task = body["messages"].is_array() && body["tools"].is_null();
    let action = script.get(tool_results.len()).filter(|_| !is_side_task);
    let events = client.build_turn_events(tool_results.len(), action.copied());
    let stream: String = events.iter().map(format_server_sent_event).collect();
    let content_type = Header::from_bytes("Content-Type", "text/event-stream").ok()?;
    request.respond(Response::from_string(stream).with_header(content_type)).ok()?;
    Some(TurnRequest { tool_results, body: body.to_string() })
}

/// Formats `data` as one event. A JSON string is sent without quotes.
fn format_server_sent_event(data: &Value) -> String {
    let name = data["type"].as_str().map(|name| format!("event: {name}\n"));
    let data = data.as_str().map_or_else(|| data.to_string(), String::from);
    format!("{}data: {data}\n\n", name.unwrap_or_default())
}
