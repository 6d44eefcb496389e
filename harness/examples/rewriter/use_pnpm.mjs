// A PreToolUse rewriter: runs pnpm when the agent calls npm.
import { json } from "node:stream/consumers";

const { tool_input: input } = await json(process.stdin);
const command = input.command.replace(/^npm /, "pnpm ");
if (command !== input.command) {
  const updatedInput = { ...input, command };
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }));
}
