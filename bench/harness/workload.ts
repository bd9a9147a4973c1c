import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatCassette } from "../../src/cassettes/format/cassette-text.js";
import { packTake } from "../../src/cassettes/format/packed-take.js";
import { cassetteName } from "../../src/cassettes/names.js";
import { requestKey } from "../../src/cassettes/request.js";
import { Turn, type TurnContent } from "../../src/cassettes/turn.js";
import type { Answer, Part } from "../../src/core/answer.js";
import { sse } from "../../src/framing/sse.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { CODECS } from "../../src/protocols/index.js";
import { Registry } from "../../src/providers/registry.js";
import type { JsonObject } from "../../src/support/json.js";

export const profiles = new Registry();

/** One made-up Chat exchange, which every contender is given in its own format. */
export interface Stub {
  readonly body: JsonObject;
  /** What its last message holds, and no earlier request does. */
  readonly last: { readonly userMessage: string } | { readonly toolCallId: string };
  readonly text: string;
  readonly toolCalls: readonly { readonly id: string; readonly name: string; readonly arguments: string }[];
  /** The response's events, or its one JSON text. */
  frames(): string[];
}

/** Short exchanges of one turn. */
export interface Workload {
  /** How many distinct requests there are. */
  readonly count: number;
  /** Events in each stream, `[DONE]` included. 0 is plain JSON. */
  readonly events: number;
  readonly promptBytes?: number;
  readonly gapMs?: number;
}

export const PATH = "/v1/chat/completions";
export const PIECE_LENGTH = 8;
/** The role chunk, the finish chunk and `[DONE]`. */
const EVENTS_WITHOUT_TEXT = 3;

const scratch = mkdtempSync(join(tmpdir(), "tokentape-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function newFolder(): string {
  return mkdtempSync(join(scratch, "f"));
}

/** A new folder, with a file for each item. */
export function writeFiles<Item>(
  items: Iterable<Item>,
  fileOf: (item: Item, index: number) => [name: string, text: string],
  folder = join(newFolder(), "files"),
): string {
  mkdirSync(folder);
  let index = 0;
  for (const item of items) {
    const [name, text] = fileOf(item, index++);
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export function chatFrames(request: JsonObject, parts: readonly Part[]): string[] {
  const answer: Answer = {
    id: "x".repeat(24),
    model: "gpt-4o",
    created: 1_700_000_000,
    choices: [{ parts, finish: parts.at(-1)?.type === "tool" ? "tool_calls" : "stop" }],
    usage: { input: 20, output: 40, reasoning: 0 },
  };
  const context = { dialect: STANDARD_DIALECT, request };
  return request.stream
    ? [...CODECS.chat.encodeStream(answer, context)].map(sse.encode)
    : [CODECS.chat.encodePlain(answer, context)];
}

export function headersOf({ body }: Stub): { "content-type": string } {
  return { "content-type": body.stream ? "text/event-stream" : "application/json" };
}

/** Begins the answer to request `index`, so that a wrong answer shows. */
export const markOf = (index: number): string => `#${String(index).padStart(6, "0")} `;
export const questionOf = (index: number): string => `Question ${markOf(index)}about the tides?`;

export function requestOf({ events, promptBytes }: Workload, index: number): JsonObject {
  const system = 'Answer briefly, and say "unknown" if unsure.\n'.repeat((promptBytes ?? 46) / 46);
  const messages = [
    { role: "system", content: system },
    { role: "user", content: questionOf(index) },
  ];
  return { model: "gpt-4o", messages, stream: events > 0 };
}

export function piecesOf({ events }: Workload, index: number): string[] {
  return [markOf(index), ...Array<string>(events ? events - EVENTS_WITHOUT_TEXT - 1 : 20).fill("lorem a ")];
}

export function stubOf(workload: Workload, index: number): Stub {
  const body = requestOf(workload, index);
  const pieces = piecesOf(workload, index);
  const frames = (): string[] => chatFrames(body, [{ type: "text", pieces }]);
  return { body, last: { userMessage: questionOf(index) }, text: pieces.join(""), toolCalls: [], frames };
}

export function stubsIn(workload: Workload): Stub[] {
  return Array.from({ length: workload.count }, (_, index) => stubOf(workload, index));
}

export function cassetteFor(stub: Stub, gapMs = 0): TurnContent {
  const frames = stub.frames().map((text, position): [number, string] => [(position + 1) * gapMs, text]);
  return {
    request: { provider: "openai", method: "POST", path: PATH, body: stub.body },
    takes: [
      { synthetic: true, status: 200, headers: headersOf(stub), headersAt: 0, ending: "finish", frames },
    ],
  };
}

/** The name and the text of a file with this one turn. */
export function fileFor(content: TurnContent): [string, string] {
  const turn = new Turn("", 1, { ...content, takes: content.takes.map(packTake) }, profiles);
  return [cassetteName(turn.request, turn.operation), formatCassette([turn])];
}

export function writeCassettes(workload: Workload, stubs: Iterable<Stub> = stubsIn(workload)): string {
  return writeFiles(stubs, (stub) => fileFor(cassetteFor(stub, workload.gapMs)));
}

/** In format 1, which every release reads. */
export function writeFirstFormat(workload: Workload): string {
  return writeFiles(stubsIn(workload), (stub) => {
    const content = cassetteFor(stub, workload.gapMs);
    return [
      `openai.question.${requestKey(content.request)}.json`,
      JSON.stringify({ version: 1, ...content }),
    ];
  });
}
