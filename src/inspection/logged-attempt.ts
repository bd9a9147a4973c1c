import { JSON_TYPE } from "../core/reply.js";
import type { LogEntry } from "../log/log-entry.js";
import type { DigestedAttempt } from "./conversation/digest.js";
import { readResponse } from "./reading-thread.js";
import type { Reading } from "./response-view.js";
import { earlyFinishes, tokensPerSecond } from "./rows.js";
import type { AnswerView } from "./views.js";

export function elapsedOf({ timings: { totalMs, startedAt } }: LogEntry): number {
  return totalMs ?? Date.now() - Date.parse(startedAt);
}

/** All that the client has been sent so far. */
export function readEntry(entry: LogEntry, withFrames: boolean): Promise<Reading> {
  const { call, redactor, deliveries, status = 200, responseHeaders: headers = {}, outcome } = entry;
  const seen = { status, headers, pieces: deliveries ?? [], isWhole: outcome === "completed" };
  return readResponse(call.content.stored, call.operation, seen, redactor, withFrames);
}

function readUnfaulted(entry: LogEntry): Promise<Reading> {
  const { call, redactor, unfaulted, status = 200, responseHeaders: headers = {}, isWithheld } = entry;
  if (!unfaulted) return readEntry(entry, true);
  // A fault may have put an HTTP error in the answer's place.
  const head = isWithheld
    ? { status: 200, headers: { "content-type": call.operation.framing?.contentType ?? JSON_TYPE } }
    : { status, headers };
  const seen = { ...head, pieces: unfaulted.map((bytes) => ({ at: 0, bytes })), isWhole: !isWithheld };
  return readResponse(call.content.stored, call.operation, seen, redactor, true);
}

/** The log calls an error that was sent whole "completed". To the client it is no success. */
function endOf({ source, outcome, status = 200 }: LogEntry, answer: AnswerView | undefined): string {
  if (source === "miss") return source;
  if (outcome !== "completed") return outcome;
  if (status >= 400) return status < 500 ? "refused" : "failed";
  return answer?.error === undefined ? outcome : "failed";
}

export function attemptOf(entry: LogEntry, answer: AnswerView | undefined): DigestedAttempt {
  const { id, source, status, outcome, events, tokens, isWithheld, rawMessage } = entry;
  const { startedAt, firstTokenMs, totalMs } = entry.timings;
  return {
    view: {
      ...{ id: String(id), source, status, events, tokens, startedAt, firstTokenMs, totalMs, answer },
      marks: [endOf(entry, answer), ...earlyFinishes(answer), ...(entry.stale ? ["stale"] : [])],
      tokensPerSecond: tokensPerSecond({ tokens, firstTokenMs }, elapsedOf(entry)),
      faults: entry.faults,
    },
    isWithheld,
    // A rate limit is a setting, which a test has only if it is told to.
    isRefused: (source === "miss" || rawMessage !== undefined) && status !== 429,
    breakage: outcome === "faulted" ? "disconnect" : undefined,
    response: () => readUnfaulted(entry),
  };
}
