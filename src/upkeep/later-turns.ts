import { posix } from "node:path";
import { crc32 } from "node:zlib";
import { conversationOf, readTake } from "../cassettes/overview.js";
import { streamOf } from "../cassettes/stream.js";
import { takeBody } from "../cassettes/take.js";
import type { TurnContent } from "../cassettes/turn.js";
import type { Operation } from "../protocols/operation.js";
import type { Resolved } from "../providers/registry.js";
import { idsIn } from "../support/ids.js";
import { tryParse } from "../support/json.js";
import { stringsIn } from "../support/strings-in.js";

/** Anything shorter could turn up in another request by chance. */
const TELLING_ID = 8;
const TELLING_TEXT = 20;

interface Known {
  readonly path: string;
  /** The hash of its whole conversation, if it is one. */
  readonly whole: number | undefined;
  /** The hashes of the conversation up to each answer in it. */
  readonly answered: ReadonlySet<number>;
  /** The request as JSON. */
  readonly text: string;
}

/** System prompts are left out: an agent may write a new one for each turn. */
function hashesOf(operation: Operation): Pick<Known, "whole" | "answered"> {
  const answered = new Set<number>();
  let whole: number | undefined;
  for (const { role, text, toolCalls } of conversationOf(operation)?.messages ?? []) {
    if (role === "assistant" && whole !== undefined) answered.add(whole);
    if (role !== "system") whole = crc32(JSON.stringify([role, text, toolCalls]), whole);
  }
  return { whole, answered };
}

/** The ids and texts in a cassette's answers by which a later request shows that it came after. */
function tracesOf({ operation, takes }: Resolved<TurnContent>): string[] {
  const texts: string[] = [];
  const ids = takes.flatMap((take) => {
    for (const part of readTake(operation, take).answer.choices.flatMap(({ parts }) => parts)) {
      const said = part.type === "tool" ? part.arguments : part.text;
      for (const text of new Set(stringsIn([said, tryParse(said)]))) texts.push(text.trim());
    }
    const stream = streamOf(operation, take);
    const events = stream?.frames.map(({ bytes }) => stream.framing.textOf(bytes) ?? "");
    return (events ?? [takeBody(take).toString()]).flatMap(idsIn);
  });
  const telling = [
    ...ids.filter(({ length }) => length >= TELLING_ID),
    ...texts.filter(({ length }) => length >= TELLING_TEXT),
  ];
  return [...new Set(telling)].map((text) => JSON.stringify(text).slice(1, -1));
}

/** Finds the cassettes whose requests carry on from another's answer, and would miss without it. */
export class LaterTurns {
  private readonly known = new Map<string, Known>();

  add(path: string, { request, operation }: Resolved<Pick<TurnContent, "request">>): void {
    this.known.set(path, { path, ...hashesOf(operation), text: JSON.stringify(request) });
  }

  /** The cassette must have been added. */
  after(path: string, cassette: Resolved<TurnContent>): string[] {
    const { whole, text } = this.known.get(path) as Known;
    const traces = tracesOf(cassette).filter((trace) => !text.includes(trace));
    const all = [...this.known.values()];
    // A test that has this request in its own folder does not play this cassette.
    const apart = new Set(
      all.filter((other) => other.text === text).map((other) => posix.dirname(other.path)),
    );
    apart.delete(posix.dirname(path));
    const follows = (other: Known): boolean =>
      (whole !== undefined && other.answered.has(whole)) ||
      traces.some((trace) => other.text.includes(trace));
    return all
      .filter((other) => !apart.has(posix.dirname(other.path)) && follows(other))
      .map(({ path }) => path);
  }
}
