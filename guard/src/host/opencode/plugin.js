export const Hookrail = async ({ client, directory }) => {
  const rootSessions = new Map();

  /** Returns the id of the top-level session of `id`. A subagent has a session of its own. */
  async function findRootSession(id) {
    if (!rootSessions.has(id)) {
      const parentId = (await client.session.get({ path: { id } })).data?.parentID;
      rootSessions.set(id, parentId ? await findRootSession(parentId) : id);
    }
    return rootSessions.get(id);
  }

  async function sendEvent(eventName, sessionId, fields) {
    const rootId = await findRootSession(sessionId);
    const isSubagent = rootId !== sessionId;
    // The prompts and stops of a subagent are not the user's.
    if (isSubagent && !fields?.tool_name) return {};
    const response = await runHook({
      client_type: "opencode",
      hook_event_name: eventName,
      session_id: rootId,
      agent_id: isSubagent ? sessionId : undefined,
      cwd: directory,
      ...fields,
    });
    if (response.systemMessage) {
      // A headless run has no terminal interface.
      client.tui.showToast({ body: { message: response.systemMessage, variant: "warning" } }).catch(() => {});
    }
    return response;
  }

  const buildCallFields = (input, args) => ({ tool_name: input.tool, tool_input: args, tool_use_id: input.callID });

  return {
    async event({ event }) {
      if (event.type === "session.created") await sendEvent("SessionStart", event.properties.info.id);
      if (event.type === "session.idle") await sendEvent("Stop", event.properties.sessionID);
    },
    async "chat.message"(input, output) {
      const parts = output.parts.filter((part) => part.type === "text" && !part.synthetic);
      const response = await sendEvent("UserPromptSubmit", input.sessionID, {
        prompt: parts.map((part) => part.text).join("\n"),
      });
      if (parts.length > 0) parts.at(-1).text = applyResponse(parts.at(-1).text, response);
    },
    async "tool.execute.before"(input, output) {
      const { denial } = await sendEvent("PreToolUse", input.sessionID, buildCallFields(input, output.args));
      if (denial) throw new Error(denial);
    },
    async "tool.execute.after"(input, output) {
      // An MCP tool has content parts instead of one output text.
      const parts = output.content?.filter((part) => part.type === "text") ?? [];
      const text = output.output ?? parts.map((part) => part.text).join("\n");
      const fields = { ...buildCallFields(input, input.args), tool_response: text };
      const updatedText = applyResponse(text, await sendEvent("PostToolUse", input.sessionID, fields));
      if (updatedText === text) return;
      if (output.output !== undefined) output.output = updatedText;
      else output.content = [{ type: "text", text: updatedText }, ...(output.content ?? []).filter((part) => part.type !== "text")];
    },
  };
};
