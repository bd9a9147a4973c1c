import type { Reply } from "../core/reply.js";
import { Refusal } from "../support/errors.js";
import { type CallFacts, type Injection, PLACED_STAGES, STAGES, type Target } from "./kind.js";
import { Locator } from "./position.js";
import { type Fault, kindOf } from "./schema.js";

interface FaultContext extends CallFacts {
  /** Called once for each fault that fires, before the client can see its effect. */
  fired(fault: Fault): void;
}

/** These work on the bytes between events, and a WebSocket's client is only ever given whole messages. */
const BYTE_FAULTS: readonly Fault["type"][] = ["cut", "split", "coalesce", "reframe", "gzip"];

function objectionTo(fault: Fault, target: Target): string | undefined {
  if (target.isSocket && BYTE_FAULTS.includes(fault.type))
    return "works on a body's bytes, and a WebSocket carries whole messages";
  return target.isLive && (afterOf(fault) ?? 0) < 0
    ? "cannot count from the end of a live reply; give an `after` of 0 or more"
    : kindOf(fault).objection?.(target, fault);
}

/** Whether every one of the faults can work on this request. */
export function suits(faults: readonly Fault[], target: Target): boolean {
  return faults.every((fault) => !objectionTo(fault, target));
}

/** Refuses a fault that cannot work on this request, before anything is spent on it. */
export function checkFaults(faults: readonly Fault[], target: Target): void {
  for (const fault of faults) {
    const objection = objectionTo(fault, target);
    if (objection) throw new Refusal(400, `The fault "${fault.type}" ${objection}.`);
  }
}

/** False if the reply is replaced whatever it holds, so that it need not be fetched. */
export function needsSource(faults: readonly Fault[]): boolean {
  return !faults.some((fault) => kindOf(fault).stage === "replace");
}

/** Whether a correct client still gets the whole answer, unchanged, if it waits. */
export function isHarmless(fault: Fault): boolean {
  return kindOf(fault).isHarmless === true;
}

export function withholdsAnswer(fault: Fault): boolean {
  return kindOf(fault).withholds?.(fault) ?? false;
}

export function applyFaults(source: Reply, faults: readonly Fault[], context: FaultContext): Reply {
  if (faults.length === 0) return source;
  const isReplaced = !needsSource(faults);
  let reply = source;
  for (const stage of STAGES) {
    const due = faults.filter((fault) => kindOf(fault).stage === stage);
    if (stage === "placed") {
      // Positions are places in the answer, and a replaced reply holds none.
      if (due.length > 0 && !isReplaced) reply = applyPlaced(reply, due, context);
      continue;
    }
    for (const fault of stage === "replace" ? due.slice(0, 1) : due) {
      const kind = kindOf(fault);
      if (kind.stage !== "placed" && suitsReply(fault, reply, context)) {
        reply = kind.apply(reply, injectionOf(fault, context), fault);
      }
    }
  }
  return reply;
}

/** From the start of the body onwards, so that each fault counts what the client really gets. */
function applyPlaced(source: Reply, faults: readonly Fault[], context: FaultContext): Reply {
  const locator = new Locator(source, context);
  const placed = faults.flatMap((fault) => {
    const kind = kindOf(fault);
    if (kind.stage !== "placed" || !suitsReply(fault, source, context)) return [];
    const position = locator.locate(afterOf(fault));
    return position === undefined ? [] : [{ fault, kind, position, rank: PLACED_STAGES.indexOf(kind.role) }];
  });
  // Reversed, so that among equals the first one given lands first.
  placed.reverse().sort((a, b) => a.position - b.position || a.rank - b.rank);
  let { reply } = locator;
  for (const { fault, kind, position } of placed) {
    reply = kind.apply(reply, { ...injectionOf(fault, context), position }, fault);
    const isAnotherReply = reply.headers !== source.headers;
    if (isAnotherReply) break;
  }
  return reply;
}

/** A live provider may answer a request for a stream with a plain error, so the check is made again. */
function suitsReply(
  fault: Fault,
  { framing, isLive = false }: Reply,
  { operation: { format } }: CallFacts,
): boolean {
  return !kindOf(fault).objection?.({ format, isStream: framing !== undefined, isLive }, fault);
}

function afterOf(fault: Fault): number | undefined {
  return "after" in fault ? fault.after : undefined;
}

function injectionOf(fault: Fault, context: FaultContext): Injection {
  const { profile, operation, headers } = context;
  let hasFired = false;
  const reached = (): void => {
    if (hasFired) return;
    hasFired = true;
    context.fired(fault);
  };
  return { profile, operation, headers, reached };
}
