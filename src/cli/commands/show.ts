import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type AnswerPart, conversationOf, readTake, type TakeReading } from "../../cassettes/overview.js";
import { readCassette } from "../../cassettes/reader.js";
import { targetOf } from "../../cassettes/request.js";
import type { Take } from "../../cassettes/schema.js";
import { frameBytes } from "../../cassettes/take.js";
import { plural } from "../../core/printable.js";
import type { Prompt } from "../../core/prompt.js";
import type { StoredRequest } from "../../core/request.js";
import { framingOf } from "../../framing/index.js";
import { operationOf } from "../../providers/index.js";
import { redactFrames } from "../../redaction/frames.js";
import type { Redactor } from "../../redaction/redactor.js";
import { formatDuration } from "../terminal.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface ShownTake extends TakeReading, Omit<Take, "frames" | "headersAt"> {
  /** The body itself, where no answer can be read from it. */
  readonly body: string | undefined;
}

const LABEL_WIDTH = 11;

function shownTake(request: StoredRequest, take: Take, redactor: Redactor): ShownTake {
  const { frames, headersAt: _, ...fields } = take;
  const reading = readTake(request, take);
  let body: string | undefined;
  if (reading.answer.choices.length === 0 && reading.answer.error === undefined) {
    const bytes = Buffer.concat(
      redactFrames(
        frames.map(frameBytes),
        redactor,
        take.status >= 400,
        framingOf(take, operationOf(request).framing),
      ),
    );
    body = isUtf8(bytes) ? bytes.toString() : `(${plural(bytes.length, "byte")}, not text)`;
  }
  const answer = redactor.value(reading.answer) as TakeReading["answer"];
  return { ...fields, headers: redactor.headers(take.headers), ...reading, answer, body };
}

function labelled(label: string, text: string): string[] {
  const lines = text.trimEnd().replaceAll("\t", "    ").split(/\r?\n/);
  return lines.map((line, index) => `${(index === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`.trimEnd());
}

function partLines(part: AnswerPart): string[] {
  if (part.type === "tool") return labelled("tool call", `${part.name}(${part.arguments})`);
  return labelled(part.type === "text" ? "assistant" : part.type, part.text);
}

function* requestLines(request: StoredRequest, prompt: Prompt | undefined): Generator<string> {
  if (!prompt) {
    const { body, text, base64, parts } = request;
    const content = body === undefined ? (text ?? (base64 && "(not text)")) : JSON.stringify(body, null, 2);
    if (content) yield* labelled("request", content);
    for (const part of parts ?? [])
      yield* labelled("part", `${part.name}: ${part.filename ?? part.text ?? ""}`);
    return;
  }
  if (prompt.model) yield* labelled("model", prompt.model);
  if (prompt.tools.length > 0) yield* labelled("tools", prompt.tools.map(({ name }) => name).join(", "));
  for (const { role, text, toolCalls = [] } of prompt.turns) {
    if (text || toolCalls.length === 0) yield* labelled(role, text);
    for (const call of toolCalls) yield* partLines({ type: "tool", ...call });
  }
}

function timingLine({ timings, isStream, timing }: ShownTake): string {
  const { headersMs, firstTokenMs, totalMs, events, tokens } = timings;
  const facts = [
    `headers ${formatDuration(headersMs)}`,
    isStream && firstTokenMs !== undefined && `first token ${formatDuration(firstTokenMs)}`,
    `total ${formatDuration(totalMs)}${timing ? " (times estimated)" : ""}`,
    isStream && plural(events, "event"),
    tokens > 0 && plural(tokens, "token"),
  ];
  return facts.filter(Boolean).join(", ");
}

function* takeLines(take: ShownTake, title: string): Generator<string> {
  const { status, recordedAt, synthetic, ending, answer, body } = take;
  const facts = [`status ${status}`, recordedAt && `recorded ${recordedAt}`, synthetic && "from an emulator"];
  yield* ["", `${title}: ${facts.filter(Boolean).join(", ")}`];
  for (const [index, { parts, finish }] of answer.choices.entries()) {
    if (answer.choices.length > 1) yield* labelled("choice", String(index));
    for (const part of parts) yield* partLines(part);
    if (finish) yield* labelled("finish", finish);
  }
  if (answer.error !== undefined) yield* labelled("error", answer.error);
  if (body) yield* labelled("body", body);
  if (ending === "cut") yield* labelled("ending", "the client left early");
  else if (ending !== "finish") yield* labelled("ending", `the connection broke (${ending})`);
  yield* labelled("timing", timingLine(take));
}

export function show(given: string, flags: WorkspaceFlags): Promise<void> {
  return Workspace.run(flags, (workspace) => {
    const isInFolder = !existsSync(given) && existsSync(join(workspace.root, given));
    const file = isInFolder ? workspace.label(given) : given;
    const cassette = readCassette(file);
    const redactor = workspace.redactor.forRequest(cassette.request, {});
    const request = redactor.request(cassette.request);
    const note = cassette.note && redactor.text(cassette.note);
    const prompt = conversationOf(request);
    const takes = cassette.takes.map((take) => shownTake(request, take, redactor));
    workspace.report({ file, note, request, conversation: prompt?.turns, takes }, function* () {
      yield* [file, `${request.method} /${request.provider}${targetOf(request)}`, ""];
      if (note) yield* labelled("note", note);
      yield* requestLines(request, prompt);
      for (const [index, take] of takes.entries())
        yield* takeLines(take, `take ${index + 1} of ${takes.length}`);
    });
    return true;
  });
}
