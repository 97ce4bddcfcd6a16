// Tells a failed call from one that worked, so that only a failure starts a process. Most failures are not flagged.
const START_CHARS = 2000;
const END_CHARS = 2000;
const CRASH_LINES = 6;
const MAX_JSON_CHARS = 20_000;
const FAILED_STATUS = /^(?:error|fail\w*|forbidden|timeout|[45]\d\d)$/;
const SUCCESS_CODES = ["0", "200", "201", "ok", "success"];
const SHELLS = ["exec", "bash", "shell", "process", "powershell"];
// What these return may tell of any failure, and not be one.
const READERS = ["read", "web_fetch", "memory_get"];
const LOOKS = /^\s*(?:cd|cat|head|tail|grep|rg|echo|ls|journalctl|docker logs|git (?:log|show|diff)|get-content)\b/i;
const COMMAND_SEPARATOR = /&&|[|;\n]+/;
const CRASHES = Object.values({
  exitCode: [/(?:exited with|^exit) code:? -?[1-9]/i],
  exception: [/^[\w.]*(?:Error|Exception)(?: \[\w+\])?: /, /^(?:panic:|exception in thread|unhandled exception)/i],
  givingUp: [/^(?:error|fatal|failed|错误) ?[:：[]/i, /^(?:\[ERROR\]|npm (?:ERR!|error)) /, /失败[:：]/],
  shell: [/command not found|: not found$|is not recognized as|FullyQualifiedErrorId|未找到命令|不是内部或外部命令/],
  system: [/permission denied|access denied|no space left|segmentation fault|connection refused|could not resolve host/i],
}).flat();

/** The start and the end of a failed call's output, or "" if the call worked. */
export function failureIn({ toolName, args, isError, result }) {
  const details = result.details ?? {};
  const texts = result.content.filter((block) => block.type === "text").map((block) => block.text);
  const output = texts.join("\n").trim();
  const error = typeof details.error === "string" ? details.error : "";
  const isFlagged = isError || error || details.exitCode || FAILED_STATUS.test(details.status);
  if (!isFlagged && !showsFailure(toolName.toLowerCase(), args?.command ?? "", output)) return "";
  return bothEnds(output.includes(error) ? output : `${error}\n${output}`);
}

function showsFailure(tool, command, output) {
  const onlyLooks = command.split(COMMAND_SEPARATOR).every((part) => LOOKS.test(part));
  if (READERS.includes(tool) || onlyLooks) return false;
  if (statesError(output)) return true;
  if (!SHELLS.includes(tool)) return false;
  const lastLines = output.slice(-END_CHARS).split("\n").slice(-CRASH_LINES);
  return lastLines.some((line) => CRASHES.some((crash) => crash.test(line.trim())));
}

function statesError(output) {
  if (!output.startsWith("{") || output.length > MAX_JSON_CHARS) return false;
  let fields;
  try {
    fields = JSON.parse(output);
  } catch {
    return false;
  }
  if (fields.error || fields.errors?.length || fields.ok === false || fields.success === false) return true;
  if (FAILED_STATUS.test(fields.status)) return true;
  // Without a message, a code may be anything, such as a country's.
  const message = fields.errmsg ?? fields.msg ?? fields.message;
  const code = fields.errcode ?? fields.code ?? 0;
  return Boolean(message) && !SUCCESS_CODES.includes(String(code).toLowerCase());
}

function bothEnds(output) {
  if (output.length <= START_CHARS + END_CHARS) return output;
  return `${output.slice(0, START_CHARS)}\n${output.slice(-END_CHARS)}`.toWellFormed();
}
