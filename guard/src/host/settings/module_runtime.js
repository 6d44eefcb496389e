// Written by `hookrail install`. Do not edit: `hookrail install` rewrites this file.
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

const PROGRAM = __PROGRAM__;
const FALLBACK_DIRECTORIES = __FALLBACK_DIRECTORIES__.map((directory) => join(homedir(), directory));
const MISSING_PROGRAM_MESSAGE = __MISSING_PROGRAM_MESSAGE__;
const TIMEOUT_MILLISECONDS = __TIMEOUT_MILLISECONDS__;

/**
 * Sends `payload` to the hook. Resolves to its JSON response, or to `{ denial }` if it denied the
 * call or failed. A committed file names no path, and only warns if the program is missing.
 */
function runHook(payload) {
  return new Promise((resolve) => {
    const PATH = [process.env.PATH, ...FALLBACK_DIRECTORIES].join(delimiter);
    const child = spawn(PROGRAM, ["hook"], { env: { ...process.env, PATH }, timeout: TIMEOUT_MILLISECONDS });
    const [stdout, stderr] = [[], []];
    child.stdout.on("data", (chunk) => stdout.push(chunk));
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    child.on("error", (error) =>
      resolve(
        isAbsolute(PROGRAM)
          ? { denial: `Hookrail did not start: ${error.message}. Run \`hookrail install\` again.` }
          : { systemMessage: MISSING_PROGRAM_MESSAGE },
      ),
    );
    child.on("close", (exitCode, signal) => {
      if (exitCode !== 0) {
        return resolve({ denial: Buffer.concat(stderr).toString().trim() || `Hookrail failed: ${signal ?? exitCode}` });
      }
      try {
        resolve(JSON.parse(Buffer.concat(stdout).toString() || "{}"));
      } catch (error) {
        resolve({ denial: `Hookrail's response is not JSON: ${error.message}` });
      }
    });
    // A hook that exits early is reported through its exit code.
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

/** Returns `text` with the replacement and the notice of a post-tool `response` applied. */
function applyResponse(text, response) {
  const { updatedToolOutput, additionalContext } = response.hookSpecificOutput ?? {};
  return [updatedToolOutput ?? text, additionalContext].filter(Boolean).join("\n\n");
}

