export default function registerHookrail(pi) {
  async function sendEvent(eventName, context, fields) {
    const response = await runHook({
      client_type: "pi",
      hook_event_name: eventName,
      session_id: context.sessionManager.getSessionId(),
      cwd: context.cwd,
      ...fields,
    });
    if (response.systemMessage && context.hasUI) context.ui.notify(response.systemMessage, "warning");
    return response;
  }

  const buildCallFields = (event) => ({ tool_name: event.toolName, tool_input: event.input, tool_use_id: event.toolCallId });

  pi.on("session_start", async (_, context) => void (await sendEvent("SessionStart", context)));
  pi.on("agent_end", async (_, context) => void (await sendEvent("Stop", context)));
  pi.on("session_shutdown", async (_, context) => void (await sendEvent("SessionEnd", context)));

  pi.on("input", async (event, context) => {
    // Text that another extension injects is not the user's, so it must not approve a call.
    if (event.source === "extension") return;
    const text = applyResponse(event.text, await sendEvent("UserPromptSubmit", context, { prompt: event.text }));
    if (text !== event.text) return { action: "transform", text, images: event.images };
  });

  pi.on("tool_call", async (event, context) => {
    const response = await sendEvent("PreToolUse", context, buildCallFields(event));
    if (response.denial) return { block: true, reason: response.denial };
    const question = response.hookSpecificOutput?.permissionDecisionReason;
    if (question && !(context.hasUI && (await context.ui.confirm("Hookrail", question)))) {
      return { block: true, reason: question };
    }
  });

  pi.on("tool_result", async (event, context) => {
    const text = event.content.filter((part) => part.type === "text").map((part) => part.text).join("\n");
    const fields = { ...buildCallFields(event), tool_response: text };
    const updatedText = applyResponse(text, await sendEvent("PostToolUse", context, fields));
    if (updatedText !== text) {
      return { content: [{ type: "text", text: updatedText }, ...event.content.filter((part) => part.type !== "text")] };
    }
  });
}
