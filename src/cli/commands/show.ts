import { isUtf8 } from "node:buffer";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ChainStep, chainsOf, stepsOf } from "../../cassettes/chains.js";
import { listFolder } from "../../cassettes/folder.js";
import { type AnswerPart, conversationOf, readTake, type TakeReading } from "../../cassettes/overview.js";
import { type Cassette, CassetteReader, readCassette } from "../../cassettes/reader.js";
import { targetOf } from "../../cassettes/request.js";
import { isSameValue } from "../../cassettes/request-hash.js";
import type { SocketSession, Take } from "../../cassettes/schema.js";
import { redactedSession } from "../../cassettes/socket.js";
import { folderSource } from "../../cassettes/source.js";
import { frameBytes } from "../../cassettes/take.js";
import { addressOf, partsOf, type Turn } from "../../cassettes/turn.js";
import type { Prompt } from "../../core/prompt.js";
import type { StoredRequest } from "../../core/request.js";
import { framingOf } from "../../framing/index.js";
import type { Operation } from "../../protocols/operation.js";
import { redactBody } from "../../redaction/body.js";
import type { Redactor } from "../../redaction/redactor.js";
import { TapeError } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { plural } from "../../support/printable.js";
import { formatDuration } from "../terminal.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface ShownTake
  extends Pick<TakeReading, "isStream" | "answer" | "timings" | "violations">,
    Omit<Take, "frames" | "headersAt"> {
  /** The body itself, where no answer can be read from it. */
  readonly body: string | undefined;
  readonly stale?: boolean;
}

const LABEL_WIDTH = 11;

function shownTake(operation: Operation, take: Take, given: Redactor): ShownTake {
  const redactor = given.forResponse(take);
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
    isStream: reading.isStream,
    timings: reading.timings,
    violations: reading.violations,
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

/** `firstNumber` is that of the turn in which its messages start. One that continues another has no setup to show. */
function* requestLines(
  { request, conversation, firstNumber, continues }: Shown,
  prompt: Prompt | undefined,
): Generator<string> {
  if (!prompt) {
    const { body, text, base64, parts } = request;
    const content = body === undefined ? (text ?? (base64 && "(not text)")) : JSON.stringify(body, null, 2);
    if (content) yield* labelled("request", content);
    for (const part of parts ?? [])
      yield* labelled("part", `${part.name}: ${part.filename ?? part.text ?? ""}`);
    return;
  }
  const { model, tools } = prompt;
  const messages = conversation ?? [];
  if (model && !continues) yield* labelled("model", model);
  if (tools.length > 0 && !continues) yield* labelled("tools", tools.map(({ name }) => name).join(", "));
  let number = firstNumber;
  // The answer to the earlier turn stands above, as its take.
  const from = continues
    ? Math.max(
        0,
        messages.findIndex(({ role }) => role !== "assistant"),
      )
    : 0;
  if (!continues && messages.some(({ role }) => role === "assistant")) yield* ["", "turn 1"];
  for (const [index, { role, text, toolCalls = [] }] of messages.entries()) {
    if (index < from) continue;
    if (startsTurn(messages, index)) yield* [...(index === from ? [] : [""]), `turn ${++number}`];
    if (text || toolCalls.length === 0) yield* labelled(role, text);
    for (const call of toolCalls) yield* partLines({ type: "tool", ...call });
  }
}

function startsTurn(messages: Prompt["messages"], index: number): boolean {
  return messages[index]?.role !== "assistant" && messages[index - 1]?.role === "assistant";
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
  const facts = [
    `status ${status}`,
    recordedAt && `recorded ${recordedAt}`,
    synthetic && "from an emulator",
    take.stale && "stale",
  ];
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
  /** The turn that it carries on from. Its request and conversation then have only the messages that it adds. */
  readonly continues: string | undefined;
  readonly firstNumber: number;
  readonly note: string | undefined;
  readonly request: StoredRequest;
  readonly conversation: Prompt["messages"] | undefined;
  readonly takes: readonly ShownTake[];
}

/** The request without the messages of the turn before, and without the setup that is the same. */
function addedRequest({ turn, messages, earlier }: ChainStep): StoredRequest {
  const field = turn.operation.codec?.conversation.messages;
  if (!earlier || !field) return turn.request;
  const before = earlier.turn.request.body as JsonObject;
  const changed = Object.entries(turn.request.body as JsonObject).filter(
    ([name, value]) => name !== field && !isSameValue(value, before[name]),
  );
  return {
    ...turn.request,
    body: { ...Object.fromEntries(changed), [field]: messages.slice(earlier.messages.length) },
  };
}

/** Each turn with only what it adds to its conversation. `fileOf` names it. */
function shownTurns(turns: readonly Turn[], fileOf: (turn: Turn) => string, workspace: Workspace): Shown[] {
  const steps = stepsOf(turns);
  const shown = new Map<ChainStep, Shown>();
  const redactors = new Map<ChainStep, Redactor>();
  for (const chain of chainsOf(steps)) {
    const longest = (chain[0] as ChainStep).turn;
    const redactor = workspace.redactor.forRequest(longest.request, {}, longest.operation);
    for (const step of chain) redactors.set(step, redactor);
  }
  for (const step of steps.toSorted((one, other) => one.messages.length - other.messages.length)) {
    const { turn } = step;
    const redactor = redactors.get(step) as Redactor;
    const request = redactor.request(addedRequest(step));
    const earlier = step.earlier && shown.get(step.earlier);
    const before = earlier?.conversation ?? [];
    shown.set(step, {
      file: fileOf(turn),
      continues: earlier?.file,
      firstNumber:
        (earlier?.firstNumber ?? 1) + before.filter((_, index) => startsTurn(before, index)).length,
      note: turn.stored.note && redactor.text(turn.stored.note),
      request,
      conversation: conversationOf(workspace.profiles.operationOf(request))?.messages,
      takes: turn
        .takes()
        .map((take) => ({ ...shownTake(turn.operation, take, redactor), stale: turn.isStale(take) })),
    });
  }
  return steps.map((step) => shown.get(step) as Shown);
}

function* linesOf(all: readonly Shown[], { profiles }: Workspace): Generator<string> {
  for (const [position, shown] of all.entries()) {
    const { file, continues, note, request, takes } = shown;
    if (position > 0) yield "";
    yield* [file, `${request.method} /${request.provider}${targetOf(request)}`];
    if (continues) yield `continues ${continues}`;
    yield "";
    if (note) yield* labelled("note", note);
    yield* requestLines(shown, conversationOf(profiles.operationOf(request)));
    for (const [index, take] of takes.entries())
      yield* takeLines(take, `take ${index + 1} of ${takes.length}`);
  }
}

/** Those of the cassettes in a folder and below it, in the order of recording. */
function turnsIn(folder: string, workspace: Workspace, problems: string[]): Turn[] {
  const reader = new CassetteReader(folderSource(folder), workspace.profiles);
  const timeOf = ({ turns: [turn] }: Cassette): number => turn?.facts.times[0] ?? 0;
  const paths = listFolder(folder).files.sort();
  if (paths.length === 0) throw new TapeError(`there are no cassettes in ${folder}`);
  const cassettes = paths.flatMap((path) => {
    const cassette = reader.tryRead(path);
    if (!(cassette instanceof TapeError)) return cassette;
    problems.push(`${join(folder, path)}: ${cassette.message}`);
    return [];
  });
  return cassettes.sort((one, other) => timeOf(one) - timeOf(other)).flatMap(({ turns }) => turns);
}

export function show(given: string, flags: WorkspaceFlags): Promise<void> {
  return Workspace.run(flags, (workspace) => {
    const { cassette: name, number } = existsSync(given) ? { cassette: given, number: 1 } : partsOf(given);
    const isInFolder = !existsSync(name) && existsSync(join(workspace.root, name));
    const path = isInFolder ? workspace.label(name) : name;
    if (existsSync(path) && statSync(path).isDirectory()) {
      const problems: string[] = [];
      const all = shownTurns(turnsIn(path, workspace, problems), (turn) => join(path, turn.path), workspace);
      workspace.report(all, () => linesOf(all, workspace));
      for (const problem of problems) workspace.warn(problem);
      return problems.length === 0;
    }
    const { turns } = readCassette(path, workspace.profiles);
    const chosen = name === given ? turns : turns.slice(number - 1, number);
    if (chosen.length === 0) throw new TapeError(`${path} has only ${plural(turns.length, "turn")}`);
    const all = shownTurns(chosen, (turn) => addressOf(path, turn.number), workspace);
    workspace.report({ ...all[0], laterTurns: all.slice(1) }, () => linesOf(all, workspace));
    return true;
  });
}
