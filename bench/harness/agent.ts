import type { Part } from "../../src/core/answer.js";
import { Random } from "../../src/support/random.js";
import { chatFrames, PIECE_LENGTH, type Stub } from "./workload.js";

/** Made-up conversations of a coding agent in Chat: 8 tools, a 3 KB system prompt, and a file read in each turn. */
export interface Suite {
  readonly conversations: number;
  readonly turns: number;
  /** About how many events each answer has. */
  readonly events: number;
  readonly resultBytes: number;
}

/** What differs between the machine that records and the one that replays. */
export interface Place {
  /** The system prompt states it, and every tool call and tool result names a file in it. */
  readonly folder?: string;
  /** The system prompt and every tool result hold it. */
  readonly secret?: string;
}

const WORDS =
  `the a of to and in is that for it with as on be this file test function value return error request list user
  order cache number string change check result should when which each from before after client server total`.split(
    /\s+/,
  );
const TOOLS = ["read_file", "write_file", "list_folder", "search", "run_tests", "format", "commit", "ask"];

function prose(random: Random, length: number): string {
  let text = "";
  while (text.length < length) text += random.pick(WORDS) + (random.next() < 0.08 ? ".\n" : " ");
  return text.slice(0, length);
}

/** It has the quotes, line ends and odd dash that real files have, which JSON must escape or decode. */
function sourceCode(random: Random, length: number): string {
  const word = (): string => random.pick(WORDS);
  let text = `// ${word()} — ${word()}\n`;
  while (text.length < length)
    text += `  const ${word()}_${word()} = ${word()}("${word()} ${word()}", ${random.integer(0, 999)});\n`;
  return text;
}

function toolOf(name: string): object {
  const random = new Random(name);
  const field = (type: string): object => ({ type, description: prose(random, 60) });
  const properties = { path: field("string"), limit: field("integer"), force: field("boolean") };
  const parameters = { type: "object", properties, required: ["path"], additionalProperties: false };
  return { type: "function", function: { name, description: prose(random, 200), parameters } };
}

const piecesOf = (text: string): string[] => text.match(new RegExp(`[^]{1,${PIECE_LENGTH}}`, "g")) ?? [];

/** One conversation's turns. Each is made when asked for, as together they can be hundreds of megabytes. */
export function* turnsOf(suite: Suite, number: number, { folder, secret }: Place): Generator<Stub> {
  const random = new Random(number);
  const facts = (folder ? `Working directory: ${folder}\n` : "") + (secret ? `GITHUB_TOKEN=${secret}\n` : "");
  const question = `Task ${random.id(8)}: ${prose(random, 200)}`;
  const messages: object[] = [
    { role: "system", content: `${facts}${prose(new Random("system"), 3000)}` },
    { role: "user", content: question },
  ];
  const tools = TOOLS.map(toolOf);
  let last: Stub["last"] = { userMessage: question.slice(0, 13) };
  for (let turn = 1; turn <= suite.turns; turn++) {
    const text = prose(random, (suite.events - 10) * PIECE_LENGTH);
    const path = `${folder ?? "."}/src/${random.pick(WORDS)}.ts`;
    const call = { id: `call_${random.id()}`, name: "read_file", arguments: JSON.stringify({ path }) };
    const toolCalls = turn < suite.turns ? [call] : [];
    const parts: Part[] = [
      { type: "text", pieces: piecesOf(text) },
      ...toolCalls.map((one): Part => ({ type: "tool", ...one, pieces: piecesOf(one.arguments) })),
    ];
    const body = { model: "gpt-4o", messages: [...messages], tools, stream: true };
    yield { body, last, text, toolCalls, frames: () => chatFrames(body, parts) };
    const { id, ...called } = call;
    const result = `${path}\n${secret ? `GITHUB_TOKEN=${secret}\n` : ""}${sourceCode(random, suite.resultBytes)}`;
    messages.push(
      { role: "assistant", content: text, tool_calls: [{ id, type: "function", function: called }] },
      { role: "tool", tool_call_id: id, content: result },
    );
    last = { toolCallId: id };
  }
}

export function* stubsOf(suite: Suite, place: Place): Generator<Stub> {
  for (let number = 0; number < suite.conversations; number++) yield* turnsOf(suite, number, place);
}
