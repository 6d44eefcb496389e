//! Delivers one payload to the matching handlers of a hook, as a host would.

use std::{cell::Cell, io, time::Duration};

use serde_json::{Map, Value};

use crate::{
    hook::{Endpoint, Handler, Hook, Launch, MatchResult},
    host::{Context, HookCall, HookResponse, Host, Outcome},
    process::{Output, Termination},
    sandbox::{HookProcess, HttpRequest, SandboxSession},
    scenario::{Event, Tool},
    text::map_json_strings,
};

/// One payload and the combined response of the handlers that received it.
pub(super) struct InvocationRecord {
    pub(super) payload: Vec<u8>,
    pub(super) response: HookResponse,
    /// The output of each handler that ran. That of the winning response is first.
    pub(super) outputs: Vec<Output>,
    /// Whether any handler matched.
    pub(super) has_fired: bool,
    /// The duration of the slowest synchronous handler, because the host runs handlers concurrently.
    pub(super) elapsed: Option<Duration>,
    /// Why a handler could not be started.
    pub(super) start_error: Option<String>,
}

pub(super) struct HookInvoker<'a> {
    pub(super) hook: &'a Hook,
    pub(super) host: Host,
    pub(super) sandbox: &'a SandboxSession<'a>,
    is_server_started: Cell<bool>,
}

impl<'a> HookInvoker<'a> {
    pub(super) fn new(hook: &'a Hook, host: Host, sandbox: &'a SandboxSession<'a>) -> Self {
        Self { hook, host, sandbox, is_server_started: Cell::new(false) }
    }

    /// Sends `call` with `overrides` merged into its payload. Returns `None` if the host has no such event or tool.
    pub(super) fn send_call(
        &self,
        call: &HookCall,
        context: &Context,
        overrides: &Map<String, Value>,
    ) -> Option<InvocationRecord> {
        let protocol = self.host.get_protocol();
        let event_name = protocol.get_event_name(call)?;
        let mut fields = protocol.build_payload(event_name, call, context)?;
        let mut overrides = Value::Object(overrides.clone());
        map_json_strings([&mut overrides], |text| self.sandbox.expand_placeholders(text));
        merge_json(&mut fields, overrides);
        Some(self.deliver_payload(
            format!("{fields}\n").into_bytes(),
            event_name,
            call.tool,
            &fields,
            context,
        ))
    }

    /// Sends the raw `payload`. Unless it names another event, it reaches the handlers of `PreToolUse`.
    pub(super) fn send_payload(&self, payload: Vec<u8>, context: &Context) -> InvocationRecord {
        let fields: Value =
            serde_json::from_str(&String::from_utf8_lossy(&payload)).unwrap_or_default();
        let event_name = fields["hook_event_name"].as_str().unwrap_or(Event::PreToolUse.name());
        let tool = fields["tool_name"].as_str().map(|name| Tool {
            name: name.into(),
            input: fields["tool_input"].as_object().cloned().unwrap_or_default(),
        });
        self.deliver_payload(payload, event_name, tool.as_ref(), &fields, context)
    }

    /// Runs one of the hook's auxiliary commands, such as its undo command.
    pub(super) fn run_command(&self, launch: &Launch, context: &Context) -> io::Result<Output> {
        self.sandbox.run_hook(self.describe_process(launch, "", b"", self.hook.timeout, context))
    }

    fn deliver_payload(
        &self,
        payload: Vec<u8>,
        event_name: &str,
        tool: Option<&Tool>,
        fields: &Value,
        context: &Context,
    ) -> InvocationRecord {
        let mut record = InvocationRecord {
            payload,
            response: HookResponse::pass(),
            outputs: Vec::new(),
            has_fired: false,
            elapsed: None,
            start_error: None,
        };
        let mut invoked: Vec<&Endpoint> = Vec::new();
        for handler in &self.hook.handlers {
            let Some(match_result) = handler.matcher.match_call(event_name, tool, fields) else {
                continue;
            };
            // The host runs a command once, however many matchers select it.
            if invoked.contains(&&handler.endpoint) {
                continue;
            }
            invoked.push(&handler.endpoint);
            record.has_fired = true;
            let result = match match_result {
                MatchResult::Unchanged => {
                    self.invoke_handler(handler, event_name, &record.payload, context)
                }
                MatchResult::RenamedToBash => {
                    let mut renamed = fields.clone();
                    renamed["tool_name"] = "Bash".into();
                    self.invoke_handler(
                        handler,
                        event_name,
                        format!("{renamed}\n").as_bytes(),
                        context,
                    )
                }
            };
            record.start_error = record.start_error.or_else(|| find_start_error(handler, &result));
            let response = match result {
                Ok(output) => {
                    let response = self.interpret_output(handler, event_name, &output);
                    record.elapsed =
                        record.elapsed.max((!handler.is_async).then_some(output.elapsed));
                    let index = if response.outcome > record.response.outcome {
                        0
                    } else {
                        record.outputs.len()
                    };
                    record.outputs.insert(index, output);
                    response
                }
                Err(cause) => HookResponse::from_error(format!("`{}`: {cause}", handler.endpoint)),
            };
            record.response = record.response.merge(response);
        }
        record
    }

    fn interpret_output(
        &self,
        handler: &Handler,
        event_name: &str,
        output: &Output,
    ) -> HookResponse {
        let Some(code) = output.exit_code() else {
            return HookResponse::from_error(output.termination.to_string());
        };
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let response = self.host.get_protocol().parse_response(event_name, code, &stdout, &stderr);
        match response.outcome {
            _ if !handler.is_async => response,
            // The host does not wait for an async handler, so only its message has an effect.
            Outcome::Error => response,
            _ if response.message.is_empty() => HookResponse::pass(),
            _ => HookResponse::new(Outcome::Warn, response.message),
        }
    }

    fn invoke_handler(
        &self,
        handler: &Handler,
        event_name: &str,
        payload: &[u8],
        context: &Context,
    ) -> io::Result<Output> {
        let timeout = handler.timeout.unwrap_or(self.hook.timeout);
        match &handler.endpoint {
            Endpoint::Command(launch) => self
                .sandbox
                .run_hook(self.describe_process(launch, event_name, payload, timeout, context)),
            Endpoint::Http(endpoint) => {
                let headers = endpoint.build_headers(|name| self.sandbox.get_variable(name));
                self.send_http(
                    HttpRequest {
                        url: endpoint.url.clone(),
                        headers,
                        body: payload.to_vec().into(),
                        timeout,
                    },
                    context,
                )
            }
        }
    }

    /// Sends `request` to the hook's server in the sandbox, which is started on first use. Without a
    /// `server` command, sends it to the machine's loopback interface.
    fn send_http(&self, request: HttpRequest, context: &Context) -> io::Result<Output> {
        let Some(server) = &self.hook.server else {
            return SandboxSession::send_http_outside(request).map_err(|cause| {
                io::Error::other(format!(
                    "{cause}; start the server, or name its command with the manifest key `server`"
                ))
            });
        };
        let log_path = self.sandbox.tmp().join("hookspec-server.log");
        if !self.is_server_started.replace(true) {
            self.sandbox.start_server(
                self.describe_process(server, "", b"", request.timeout, context),
                &log_path,
            )?;
        }
        self.sandbox.send_http_inside(request).map_err(|cause| {
            let log = self.sandbox.read_file(&log_path).unwrap_or_default();
            io::Error::other(format!("{cause}; the server printed: {}", log.trim()))
        })
    }

    fn describe_process<'b>(
        &self,
        launch: &Launch,
        event_name: &str,
        stdin: &'b [u8],
        timeout: Duration,
        context: &'b Context,
    ) -> HookProcess<'b> {
        let host_env = self.host.get_protocol().build_environment(event_name, context);
        let mut argv = launch.to_argv();
        if matches!(launch, Launch::Direct(_)) {
            // No shell expands these variables, so the host does.
            let plugin_env = ["CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"]
                .map(|name| (name, self.sandbox.get_variable(name)));
            for word in argv.iter_mut().filter(|word| word.contains("${")) {
                for (name, value) in host_env.iter().chain(&plugin_env) {
                    *word = word.replace(&format!("${{{name}}}"), value);
                }
            }
        }
        // If the agent's directory has been deleted, the hook starts in the project.
        HookProcess {
            argv,
            directories: [&context.cwd, &context.project],
            host_env,
            stdin,
            timeout,
        }
    }
}

impl Drop for HookInvoker<'_> {
    fn drop(&mut self) {
        if self.is_server_started.get() {
            // An error means that the worker has exited, which the next use of the sandbox reports.
            let _ = self.sandbox.stop_server();
        }
    }
}

fn find_start_error(handler: &Handler, result: &io::Result<Output>) -> Option<String> {
    match result {
        Err(cause) => Some(format!("`{}`: {cause}", handler.endpoint)),
        // The shell's exit codes for a program that is not executable or is missing.
        Ok(output) if matches!(output.termination, Termination::Exited(126 | 127)) => Some(
            format!("`{}`: {}: {}", handler.endpoint, output.termination, output.to_text().trim()),
        ),
        Ok(_) => None,
    }
}

/// Merges `overrides` into `target`. Objects are merged by key, and any other value replaces the old one.
fn merge_json(target: &mut Value, overrides: Value) {
    match (target, overrides) {
        (Value::Object(target), Value::Object(overrides)) => {
            for (key, value) in overrides {
                merge_json(target.entry(key).or_insert(Value::Null), value);
            }
        }
        (target, value) => *target = value,
    }
}
