import { lastUserText } from "../core/prompt.js";
import type { LogEntry } from "../log/log-entry.js";
import { meets } from "../scopes/conditions.js";
import { type Aim, fingerprintOf } from "../scopes/fault-queue.js";
import { type CleanRequest, turnOf } from "./steps.js";

type Conditions = { prompt?: string; path?: string; provider?: string };

const QUOTED_CHARACTERS = 32;

function questionOf({ call, redactor }: LogEntry): string {
  return redactor.text(call.prompt ? lastUserText(call.prompt) : "");
}

/** Conditions that the request meets, the most readable first. None holds a secret. */
function descriptionsOf(entry: LogEntry): Conditions[] {
  const { call, redactor, provider } = entry;
  const prompt = questionOf(entry);
  const start = [...prompt.slice(0, QUOTED_CHARACTERS + 1)].slice(0, -1).join("");
  const end = [...prompt.slice(-QUOTED_CHARACTERS - 1)].slice(1).join("");
  const quotes = prompt.length > QUOTED_CHARACTERS ? [start, end] : [prompt];
  const path = redactor.text(call.content.stored.path);
  return [{}, ...quotes.map((quote) => ({ prompt: quote })), { path }, { provider }].filter((when) =>
    meets(when, call),
  );
}

/**
 * How to find a request of the first clean run again in any other run.
 * Its content is what counts, since concurrent requests arrive in any order.
 */
export function aimAt(entry: LogEntry, first: readonly LogEntry[], second: readonly LogEntry[]): Aim {
  const fingerprint = fingerprintOf(entry.call);
  const twins = (run: readonly LogEntry[]): LogEntry[] =>
    run.filter(({ call }) => fingerprintOf(call) === fingerprint);
  const matches = (when: Conditions, run: readonly LogEntry[]): LogEntry[] =>
    run.filter(({ call }) => meets(when, call));
  const counted = (aim: Aim, among: readonly LogEntry[]): Aim =>
    among[0] === entry ? aim : { ...aim, nth: among.indexOf(entry) + 1 };

  const same = twins(first);
  const descriptions = descriptionsOf(entry);
  const unique = descriptions.find((when) =>
    [first, second].every((run) => matches(when, run).length === same.length),
  );
  if (unique) return counted(unique, same);
  if (twins(second).length > 0 && !entry.connection?.wasInterrupted) return counted({ fingerprint }, same);
  // Its content changes from run to run, as with a timestamp, so only its turn is left to go by.
  const loose = { provider: entry.provider };
  return counted(loose, matches(loose, first));
}

/** `POST /avey/llm/responses "What is angina?", turn 2, after search`. */
export function labelOf(entry: LogEntry, steps: readonly CleanRequest[]): string {
  const step = steps.find((one) => one.entry === entry);
  const turn = step ? turnOf(step, steps) : 1;
  const tool =
    step?.transcript.at(-1)?.kind === "result" &&
    step.transcript.findLast(({ kind }) => kind === "call")?.tool;
  const place = turn === 1 ? "" : `, turn ${turn}${tool ? `, after ${entry.redactor.text(tool)}` : ""}`;
  const { method, provider, path } = entry.call.content.stored;
  const prompt = questionOf(entry);
  const quote = prompt.length > QUOTED_CHARACTERS ? `${prompt.slice(0, QUOTED_CHARACTERS)}…` : prompt;
  return `${method} /${provider}${entry.redactor.text(path)}${quote && ` ${JSON.stringify(quote)}`}${place}`;
}
