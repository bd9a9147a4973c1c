import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatCassette } from "../../src/cassettes/file.js";
import { cassetteName } from "../../src/cassettes/names.js";
import type { Cassette } from "../../src/cassettes/schema.js";
import type { Answer } from "../../src/core/answer.js";
import { sse } from "../../src/framing/sse.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { CODECS } from "../../src/protocols/index.js";

/** Made-up Chat exchanges, which every contender is given in its own format. */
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

/** Begins the answer to request `index`, so that a wrong answer shows. */
export const markOf = (index: number): string => `#${String(index).padStart(6, "0")} `;
export const questionOf = (index: number): string => `Question ${markOf(index)}about the tides?`;

export function requestOf({ events, promptBytes }: Workload, index: number): Record<string, unknown> {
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

export function cassetteFor(workload: Workload, index: number): Cassette {
  const body = requestOf(workload, index);
  const answer: Answer = {
    id: "x".repeat(24),
    model: "gpt-4o",
    created: 1_700_000_000,
    choices: [{ parts: [{ type: "text", pieces: piecesOf(workload, index) }], finish: "stop" }],
    usage: { input: 20, output: 40, reasoning: 0 },
  };
  const context = { dialect: STANDARD_DIALECT, request: body };
  const texts = workload.events
    ? [...CODECS.chat.encodeStream(answer, context)].map(sse.encode)
    : [CODECS.chat.encodePlain(answer, context)];
  const headers = { "content-type": workload.events ? "text/event-stream" : "application/json" };
  const frames = texts.map((text, position): [number, string] => [
    (position + 1) * (workload.gapMs ?? 0),
    text,
  ]);
  return {
    version: 1,
    request: { provider: "openai", method: "POST", path: PATH, body },
    takes: [{ synthetic: true, status: 200, headers, headersAt: 0, ending: "finish", frames }],
  };
}

/** One file a request, as each of the three recorders writes them. */
function writeFiles({ count }: Workload, fileOf: (index: number) => [string, string]): string {
  const folder = join(newFolder(), "files");
  mkdirSync(folder);
  for (let index = 0; index < count; index++) {
    const [name, text] = fileOf(index);
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export function writeCassettes(workload: Workload): string {
  return writeFiles(workload, (index) => {
    const cassette = cassetteFor(workload, index);
    return [cassetteName(cassette.request), formatCassette(cassette)];
  });
}

export function writeAimockFixtures(workload: Workload, extra: object = {}): string {
  return writeFiles(workload, (index) => {
    const fixture = {
      match: { userMessage: questionOf(index) },
      response: { content: piecesOf(workload, index).join("") },
      chunkSize: PIECE_LENGTH,
      latency: workload.gapMs,
      ...extra,
    };
    return [`${index}.json`, JSON.stringify({ fixtures: [fixture] })];
  });
}

export function writeTalkbackTapes(workload: Workload): string {
  return writeFiles(workload, (index) => {
    const { request, takes } = cassetteFor(workload, index);
    const type = { "content-type": "application/json" };
    const tape = {
      meta: { reqHumanReadable: true, resHumanReadable: true },
      req: { url: PATH, method: "POST", headers: type, body: request.body },
      res: {
        status: 200,
        headers: takes[0]?.headers,
        body: takes[0]?.frames.map(([, text]) => text).join(""),
      },
    };
    return [`${index}.json5`, JSON.stringify(tape)];
  });
}
