// Passes OpenClaw's hooks and tool calls on to `automemory hook openclaw`, which makes every decision.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

const TOOLS = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));
const CONTEXT = [
  "agentId", "sessionKey", "sessionId", "trigger", "inputProvenance", "senderId", "requesterSenderId", "senderIsOwner",
];
const HOOK_MS = 10_000;
const TOOL_MS = 60_000;

export default {
  id: "automemory",
  register(api) {
    const { command = ["automemory"], autoRecall = true, autoCapture = true, teamTools = false } = api.pluginConfig ?? {};

    const call = (hook, event, ctx, timeout = HOOK_MS) =>
      new Promise((resolve) => {
        const child = execFile(command[0], [...command.slice(1), "hook", "openclaw"], { timeout }, (error, output) => {
          try {
            if (error) throw error;
            resolve(output ? JSON.parse(output) : undefined);
          } catch (cause) {
            api.logger.warn(`automemory: ${hook} failed: ${cause.message}`);
            resolve(undefined);
          }
        });
        const told = Object.fromEntries(CONTEXT.map((name) => [name, ctx?.[name]]));
        child.stdin.on("error", () => {}).end(JSON.stringify({ hook, event, ctx: told, capture: autoCapture }));
      });

    if (autoRecall) api.on("before_prompt_build", (event, ctx) => call("before_prompt_build", { prompt: event.prompt }, ctx));
    for (const hook of ["before_reset", "after_compaction", ...(autoCapture ? ["agent_end"] : [])]) {
      api.on(hook, (_event, ctx) => void call(hook, {}, ctx));
    }
    for (const { name, description, parameters } of TOOLS.filter((tool) => teamTools || !tool.team)) {
      const tool = (ctx) => ({
        name,
        label: name,
        description,
        parameters,
        execute: async (_id, params) => {
          const reply = await call("tool", { name, params }, ctx, TOOL_MS);
          const text = reply?.text ?? "Error: automemory did not answer. `automemory doctor` says why.";
          return { content: [{ type: "text", text }], details: {} };
        },
      });
      api.registerTool(tool, { name });
    }
  },
};
