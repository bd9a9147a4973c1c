import { firstPlayed, readTake } from "../cassettes/overview.js";
import type { Take } from "../cassettes/schema.js";
import { frameBytes } from "../cassettes/take.js";
import type { Turn, TurnContent } from "../cassettes/turn.js";
import type { Resolved } from "../providers/registry.js";
import type { Redactor } from "../redaction/redactor.js";
import { answerView, keysSoFar } from "./answer-view.js";
import type { DigestedAttempt } from "./conversation/digest.js";
import { readResponse } from "./reading-thread.js";
import type { Reading } from "./response-view.js";
import { earlyFinishes, tokensPerSecond } from "./rows.js";
import { sessionView } from "./socket-view.js";
import type { AnswerView, AttemptView } from "./views.js";

const BREAKAGES: Record<string, DigestedAttempt["breakage"]> = {
  close: "disconnect",
  reset: "reset",
  unfinished: "truncate",
};

export function readRecorded(
  { request, operation }: Resolved<TurnContent>,
  take: Take,
  redactor: Redactor,
): Promise<Reading> {
  const { status, headers, frames, ending } = take;
  const pieces = frames.map((frame) => ({ at: frame[0], bytes: frameBytes(frame) }));
  return readResponse(
    request,
    operation,
    { status, headers, pieces, isWhole: ending === "finish" },
    redactor,
    true,
  );
}

function endOf({ ending, status }: Take, isStream: boolean, answer: AnswerView | undefined): string[] {
  if (ending !== "finish") return [ending];
  if (status < 400 && answer?.error !== undefined) return ["failed"];
  return isStream && answer?.choices.some(({ finish }) => !finish) ? ["unfinished"] : earlyFinishes(answer);
}

export function takeView(
  id: string,
  turn: Turn,
  takes: readonly Take[],
  take: Take,
  redactor: Redactor,
): AttemptView {
  const { isStream, timings, answer: assembled } = readTake(turn.operation, take);
  const { events, tokens, firstTokenMs, totalMs } = timings;
  const plain = take.socket ? sessionView(take.socket, turn.operation) : answerView(assembled);
  const answer = redactor
    .knowing(take.ending === "finish" ? [] : keysSoFar(plain))
    .value(plain) as typeof plain;
  const kinds = [turn.isStale(take) && "stale", take.synthetic && "synthetic", take.timing].filter(
    (mark) => typeof mark === "string",
  );
  return {
    ...{ id, status: take.status, events, tokens, firstTokenMs, totalMs, answer, faults: [] },
    take: takes.indexOf(take) + 1,
    startedAt: take.recordedAt,
    marks: [...kinds, ...endOf(take, isStream, answer)],
    tokensPerSecond: tokensPerSecond(timings, totalMs),
  };
}

/** Of a file's takes, those that one run gets: the first, and after each failure the next. */
export function attemptsIn(takes: readonly AttemptView[], turn: Turn, redactor: Redactor): DigestedAttempt[] {
  const attempts = takes.map((view): DigestedAttempt => {
    const response = (): Promise<Reading> => {
      const cassette = turn.content();
      return readRecorded(cassette, cassette.takes[Number(view.take) - 1] ?? firstPlayed(cassette), redactor);
    };
    const breakage = view.marks.map((mark) => BREAKAGES[mark]).find(Boolean);
    return { view, isWithheld: false, isRefused: false, breakage, response };
  });
  const answered = attempts.findIndex(
    ({ view: { status = 200, marks }, breakage }) => status < 400 && !breakage && !marks.includes("failed"),
  );
  return answered === -1 ? attempts : attempts.slice(0, answered + 1);
}
