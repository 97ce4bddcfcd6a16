// Passes OpenClaw's hooks, tool calls and chat command on to `automemory hook openclaw`, which makes every decision.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { failureIn } from "./failures.js";

const TOOLS = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));
const CONTEXT = [
  "agentId", "sessionKey", "sessionId", "trigger", "inputProvenance", "senderId", "requesterSenderId", "senderIsOwner",
  "isAuthorizedSender", "gatewayClientScopes", "from", "to",
];
const HOOK_MS = 10_000;
const TOOL_MS = 60_000;
const NO_ANSWER = "Error: automemory did not answer. `automemory doctor` says why.";
const FIX_MS = 5_000;
const FIX_BLOCK = /^<automemory-recall>\n[^]{1,10000}\n<\/automemory-recall>$/;
const MAX_RESULT_BLOCKS = 200; // The host discards a result that has more.
const ENVELOPE_CHARS = 8000;
const MAX_TURNS = 500;

// The host does not say for whom a tool ran, so each conversation's latest turn is kept, by its key.
// The host may load this module once for hooks and once more for tools' results.
const turns = (globalThis[Symbol.for("automemory.turns")] ??= new Map());

function noteTurn(prompt, ctx) {
  turns.delete(ctx?.sessionKey);
  turns.set(ctx?.sessionKey, { envelope: prompt?.slice(0, ENVELOPE_CHARS), ctx: { ...toldOf(ctx), runId: ctx?.runId } });
  if (turns.size > MAX_TURNS) turns.delete(turns.keys().next().value);
}

/** The turn in which a tool ran, if we saw it begin. */
function turnOf({ sessionKey, runId }) {
  const turn = sessionKey ? turns.get(sessionKey) : undefined;
  const isAnotherRun = runId && turn?.ctx.runId && runId !== turn.ctx.runId;
  return isAnotherRun ? undefined : turn;
}

function toldOf(ctx) {
  return Object.fromEntries(CONTEXT.map((name) => [name, ctx?.[name]]));
}

/** An older release tells a command neither its agent nor its conversation, so its router is asked. */
function agentOf(api, { agentId, sessionKey, config, channel, accountId, senderId }) {
  if (agentId || sessionKey) return agentId;
  const peer = { kind: "direct", id: senderId };
  return api.runtime?.channel?.routing?.resolveAgentRoute({ cfg: config, channel, accountId, peer }).agentId;
}

export default {
  id: "automemory",
  register(api) {
    const { command = ["automemory"], autoRecall = true, autoCapture = true, teamTools = false } = api.pluginConfig ?? {};

    const call = (hook, event, ctx, timeout = HOOK_MS) =>
      new Promise((resolve) => {
        const limits = { timeout, killSignal: "SIGKILL" };
        const child = execFile(command[0], [...command.slice(1), "hook", "openclaw"], limits, (error, output) => {
          try {
            if (error) throw error;
            resolve(output ? JSON.parse(output) : undefined);
          } catch (cause) {
            api.logger.warn(`automemory: ${hook} failed: ${cause.message}`);
            resolve(undefined);
          }
        });
        child.stdin.on("error", () => {}).end(JSON.stringify({ hook, event, ctx: toldOf(ctx), capture: autoCapture }));
      });

    // If this throws, or returns what the host cannot read, the host discards the tool's output.
    const addKnownFix = async (event, ctx) => {
      try {
        const turn = turnOf(ctx);
        const failure = turn && failureIn(event);
        const { content } = event.result;
        if (!failure || content.length >= MAX_RESULT_BLOCKS) return undefined;
        const reply = await call("tool_result", { prompt: turn.envelope, failure }, turn.ctx, FIX_MS);
        if (typeof reply?.text !== "string" || !FIX_BLOCK.test(reply.text)) return undefined;
        return { result: { ...event.result, content: [...content, { type: "text", text: reply.text }] } };
      } catch (cause) {
        api.logger.warn(`automemory: tool_result failed: ${cause.message}`);
        return undefined;
      }
    };

    if (autoRecall) {
      api.on("before_prompt_build", (event, ctx) => {
        noteTurn(event.prompt, ctx);
        return call("before_prompt_build", { prompt: event.prompt }, ctx);
      });
      api.registerAgentToolResultMiddleware?.(addKnownFix, { runtimes: ["openclaw"] }); // Older releases lack it.
    }
    for (const hook of ["before_reset", "after_compaction", ...(autoCapture ? ["agent_end"] : [])]) {
      api.on(hook, (_event, ctx) => void call(hook, {}, ctx));
    }
    api.registerCommand?.({
      name: "memory",
      description: "See, review, pin and forget what is remembered",
      acceptsArgs: true,
      requiredScopes: ["operator.admin"], // Older releases ignore this, so automemory checks the sender too.
      handler: async (ctx) => {
        const reply = await call("command", { args: ctx.args }, { ...ctx, agentId: agentOf(api, ctx) }, TOOL_MS);
        return { text: reply?.text ?? NO_ANSWER };
      },
    });
    for (const { name, description, parameters } of TOOLS.filter((tool) => teamTools || !tool.team)) {
      const tool = (ctx) => ({
        name,
        label: name,
        description,
        parameters,
        execute: async (_id, params) => {
          const reply = await call("tool", { name, params }, ctx, TOOL_MS);
          const text = reply?.text ?? NO_ANSWER;
          return { content: [{ type: "text", text }], details: {} };
        },
      });
      api.registerTool(tool, { name });
    }
  },
};
