import { isUtf8 } from "node:buffer";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type AnswerPart, conversationOf, readTake, type TakeReading } from "../../cassettes/overview.js";
import { type Cassette, CassetteReader, readCassette } from "../../cassettes/reader.js";
import { targetOf } from "../../cassettes/request.js";
import type { SocketSession, Take } from "../../cassettes/schema.js";
import { redactedSession } from "../../cassettes/socket.js";
import { folderSource } from "../../cassettes/source.js";
import { frameBytes } from "../../cassettes/take.js";
import { addressOf, partsOf, type Turn } from "../../cassettes/turn.js";
import { TapeError } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import type { Prompt } from "../../core/prompt.js";
import type { StoredRequest } from "../../core/request.js";
import { framingOf } from "../../framing/index.js";
import type { Operation } from "../../protocols/operation.js";
import { redactBody } from "../../redaction/body.js";
import type { Redactor } from "../../redaction/redactor.js";
import { formatDuration } from "../terminal.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface ShownTake extends TakeReading, Omit<Take, "frames" | "headersAt"> {
  /** The body itself, where no answer can be read from it. */
  readonly body: string | undefined;
}

const LABEL_WIDTH = 11;

function shownTake(operation: Operation, take: Take, redactor: Redactor): ShownTake {
  const { frames, socket, headersAt: _, ...fields } = take;
  const reading = readTake(operation, take);
  let body: string | undefined;
  if (reading.answer.choices.length === 0 && reading.answer.error === undefined) {
    const bytes = Buffer.concat(
      redactBody(frames.map(frameBytes), redactor, take.status >= 400, framingOf(take, operation.framing)),
    );
    body = isUtf8(bytes) ? bytes.toString() : `(${plural(bytes.length, "byte")}, not text)`;
  }
  const answer = redactor.value(reading.answer) as TakeReading["answer"];
  return {
    ...fields,
    socket: socket && redactedSession(socket, redactor),
    headers: redactor.headers(take.headers),
    ...reading,
    answer,
    body,
  };
}

function labelled(label: string, text: string): string[] {
  const lines = text.trimEnd().replaceAll("\t", "    ").split(/\r?\n/);
  return lines.map((line, index) => `${(index === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`.trimEnd());
}

function partLines(part: AnswerPart): string[] {
  if (part.type === "tool") return labelled("tool call", `${part.name}(${part.arguments})`);
  return labelled(part.type === "text" ? "assistant" : part.type, part.text);
}

/** `printed` is how many of its messages an earlier turn has shown. */
function* requestLines(request: StoredRequest, prompt: Prompt | undefined, printed = 0): Generator<string> {
  if (!prompt) {
    const { body, text, base64, parts } = request;
    const content = body === undefined ? (text ?? (base64 && "(not text)")) : JSON.stringify(body, null, 2);
    if (content) yield* labelled("request", content);
    for (const part of parts ?? [])
      yield* labelled("part", `${part.name}: ${part.filename ?? part.text ?? ""}`);
    return;
  }
  const { model, tools, turns } = prompt;
  if (model && !printed) yield* labelled("model", model);
  if (tools.length > 0 && !printed) yield* labelled("tools", tools.map(({ name }) => name).join(", "));
  let number = 1;
  // The answer to the earlier turn stands above, as its take.
  const from = printed && turns.findIndex(({ role }, index) => index >= printed && role !== "assistant");
  if (!printed && turns.some(({ role }) => role === "assistant")) yield* ["", "turn 1"];
  for (const [index, { role, text, toolCalls = [] }] of turns.entries()) {
    const startsTurn = role !== "assistant" && turns[index - 1]?.role === "assistant";
    if (startsTurn) number++;
    if (index < (from === -1 ? printed : from)) continue;
    if (startsTurn) yield* [...(index === from ? [] : [""]), `turn ${number}`];
    if (text || toolCalls.length === 0) yield* labelled(role, text);
    for (const call of toolCalls) yield* partLines({ type: "tool", ...call });
  }
}

function* socketLines({ protocol, messages, close }: SocketSession): Generator<string> {
  if (protocol) yield* labelled("protocol", protocol);
  for (const [, from, content] of messages) {
    const isText = typeof content === "string";
    yield* labelled(
      from,
      isText ? content : `(${plural(Buffer.byteLength(content.base64, "base64"), "byte")}, binary)`,
    );
  }
  if (close) yield* labelled("closed", `by the ${close.by}, with ${close.code} ${close.reason}`);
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
  if (take.socket) yield* socketLines(take.socket);
  if (ending === "cut") yield* labelled("ending", "the client left early");
  else if (ending !== "finish") yield* labelled("ending", `the connection broke (${ending})`);
  yield* labelled("timing", timingLine(take));
}

interface Shown {
  readonly file: string;
  readonly note: string | undefined;
  readonly request: StoredRequest;
  readonly conversation: Prompt["turns"] | undefined;
  readonly takes: readonly ShownTake[];
}

function shown(file: string, turn: Turn, workspace: Workspace): Shown {
  const cassette = turn.content();
  const redactor = workspace.redactor.forRequest(cassette.request, {});
  const request = redactor.request(cassette.request);
  const operation = workspace.profiles.operationOf(request);
  const note = cassette.note && redactor.text(cassette.note);
  const takes = cassette.takes.map((take) => shownTake(operation, take, redactor));
  return { file, note, request, conversation: conversationOf(operation)?.turns, takes };
}

function* cassetteLines(
  { file, note, request, takes }: Shown,
  { profiles }: Workspace,
  earlier?: Shown,
): Generator<string> {
  yield* [file, `${request.method} /${request.provider}${targetOf(request)}`];
  if (earlier) yield `continues ${earlier.file}`;
  yield "";
  if (note) yield* labelled("note", note);
  yield* requestLines(request, conversationOf(profiles.operationOf(request)), earlier?.conversation?.length);
  for (const [index, take] of takes.entries()) yield* takeLines(take, `take ${index + 1} of ${takes.length}`);
}

/** Whether a request's conversation is that of another, and more. */
function continues({ conversation: own = [] }: Shown, { conversation: earlier = [] }: Shown): boolean {
  return (
    earlier.length > 0 &&
    earlier.length < own.length &&
    isDeepStrictEqual(own.slice(0, earlier.length), earlier)
  );
}

function turnsIn(folder: string, workspace: Workspace): Shown[] {
  const reader = new CassetteReader(folderSource(folder), workspace.profiles);
  const timeOf = ({ turns: [turn] }: Cassette): number => turn?.facts.times[0] ?? 0;
  const cassettes = reader.source.list("").map((path) => {
    const cassette = reader.tryRead(path);
    if (cassette instanceof TapeError) throw new TapeError(`${join(folder, path)}: ${cassette.message}`);
    return cassette;
  });
  if (cassettes.length === 0) throw new TapeError(`there are no cassettes directly in ${folder}`);
  return cassettes
    .sort((one, other) => timeOf(one) - timeOf(other))
    .flatMap(({ turns }) => turns.map((turn) => shown(join(folder, turn.path), turn, workspace)));
}

/** Each turn with only what it adds to its conversation. */
function showAll(all: Shown[], data: unknown, workspace: Workspace): void {
  workspace.report(data, function* () {
    for (const [index, cassette] of all.entries()) {
      if (index > 0) yield "";
      yield* cassetteLines(
        cassette,
        workspace,
        all.slice(0, index).findLast((other) => continues(cassette, other)),
      );
    }
  });
}

export function show(given: string, flags: WorkspaceFlags): Promise<void> {
  return Workspace.run(flags, (workspace) => {
    const { cassette: name, number } = existsSync(given) ? { cassette: given, number: 1 } : partsOf(given);
    const isInFolder = !existsSync(name) && existsSync(join(workspace.root, name));
    const path = isInFolder ? workspace.label(name) : name;
    if (existsSync(path) && statSync(path).isDirectory()) {
      const all = turnsIn(path, workspace);
      showAll(all, all, workspace);
      return true;
    }
    const { turns } = readCassette(path, workspace.profiles);
    const chosen = name === given ? turns : turns.slice(number - 1, number);
    if (chosen.length === 0) throw new TapeError(`${path} has only ${plural(turns.length, "turn")}`);
    const all = chosen.map((turn) => shown(addressOf(path, turn.number), turn, workspace));
    showAll(all, { ...all[0], laterTurns: all.slice(1) }, workspace);
    return true;
  });
}
