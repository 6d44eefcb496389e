//! The OpenAI Chat Completions API, which most clients use.

use serde_json::{Value, json};

use super::{FINAL_MESSAGE, format_tool_result, iter_array};

pub const ROUTE_SUFFIX: &str = "/v1/chat/completions";

/// The model name and API key in client settings. The mock model ignores both.
pub const MODEL: &str = "scripted";

pub fn extract_tool_results(request: &Value) -> Vec<String> {
    iter_array(&request["messages"])
        .filter(|message| message["role"] == "tool")
        .map(|message| format_tool_result(&message["content"]))
        .collect()
}

/// Builds the events of turn `index`, which makes `tool_call`, or ends the session if it is `None`.
/// An input that is a JSON string is sent as a custom tool call with plain text.
pub fn build_turn_events(index: usize, tool_call: Option<(&str, Value)>) -> Vec<Value> {
    let (delta, finish_reason) = match tool_call {
        Some((name, input)) => {
            let (kind, call) = match input {
                Value::String(text) => ("custom", json!({"name": name, "input": text})),
                input => ("function", json!({"name": name, "arguments": input.to_string()})),
            };
            let call = json!({"index": 0, "id": format!("call_{index}"), "type": kind, kind: call});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": FINAL_MESSAGE}), "stop"),
    };
    let build_chunk = |delta: Value, finish_reason: Option<&str>| {
        json!({
            "id": format!("chat_{index}"), "object": "chat.completion.chunk", "created": 1,
            "model": MODEL,
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    vec![build_chunk(delta, None), build_chunk(json!({}), Some(finish_reason)), "[DONE]".into()]
}
