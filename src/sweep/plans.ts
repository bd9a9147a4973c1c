import { type Fault, QUIRK_FORMATS, reframeStyles } from "../faults/index.js";
import type { Outline } from "./outline.js";

const SHORT_PAUSE_MS = 50;
const DAY_MS = 86_400_000;
/** Past this, the default pieces of `split` would take seconds to write. */
const LARGE_BODY = 400_000;
const PIECES_OF_LARGE_BODY = 10_000;
const CHECKSUM_BYTES = 4;

interface Wishes {
  readonly isEveryEvent: boolean;
  readonly triesEndless: boolean;
}

interface Plan {
  faults(outline: Outline, wishes: Wishes): Fault[];
  /** Whether a sweep tries it unasked. Left out: always. */
  isDefault?(outline: Outline): boolean;
}

type Placed = Extract<Fault, { after?: number | undefined }>;

/** The fault at each of these places in a stream. In a plain body, it is in the middle. */
function at(places: (outline: Outline) => number[], fault: Placed): Plan["faults"] {
  return (outline, { isEveryEvent }) => {
    if (!outline.isSuccess) return [];
    if (!outline.isStream) return [fault];
    const all = isEveryEvent ? Array.from({ length: outline.events }, (_, index) => index) : places(outline);
    const { type, ...options } = fault;
    return [...new Set(all)]
      .filter((after) => after >= 0 && after < outline.events)
      .sort((one, other) => one - other)
      .map((after) => ({ type, after, ...options }) as Fault);
  };
}

const inside = ({ midAnswer }: Outline): number[] => [midAnswer];
const startAndInside = (outline: Outline): number[] => [0, ...inside(outline)];
const insideAndEnd = (outline: Outline): number[] => [...inside(outline), outline.events - 1];
const throughout = (outline: Outline): number[] => [
  0,
  outline.afterFirstOutput,
  ...outline.betweenParts,
  outline.beforeLastOutput,
  outline.afterLastOutput,
  ...insideAndEnd(outline),
];

/** Keeps the faults that come early enough. */
function before(limit: (outline: Outline) => number, faults: Plan["faults"]): Plan["faults"] {
  return (outline, wishes) =>
    faults(outline, wishes).filter((fault) => ((fault as Placed).after ?? -1) < limit(outline));
}

/** In a binary stream, text would be read as a length of 2 GB, so there it is a message with a wrong checksum. */
function strayBytes({ framing }: Outline): Placed {
  if (framing?.name !== "eventstream") return { type: "insert", raw: "upstream connect error\n\n" };
  const message = Buffer.from(framing.encode({ data: "{}" }, 0));
  message.fill(0, message.length - CHECKSUM_BYTES);
  return { type: "insert", raw: message.toString("base64"), encoding: "base64" };
}

const endOfOutput = ({ afterLastOutput }: Outline): number => afterLastOutput;
/** Nothing on the way cuts a WebSocket's messages, or writes between them. */
const showsDamage = ({ isStream, isJson, isSocket }: Outline): boolean => !isSocket && (isStream || isJson);
const showsItsEnd = (outline: Outline): boolean =>
  outline.isStream ? outline.hasTerminalEvent : outline.isJson;
const isNumbered = (outline: Outline): boolean => outline.isNumbered;

/** For each type of fault, the ones worth trying on a response. */
export const PLANS: Record<Fault["type"], Plan> = {
  status: {
    faults({ style }) {
      const retryable = [429, 500, 502, style.overloadedStatus];
      return [
        { type: "status", status: 401 },
        ...retryable.map((status): Fault => ({ type: "status", status, retryAfterMs: 1 })),
      ];
    },
  },
  delay: {
    faults: (_outline, { triesEndless }) =>
      (triesEndless ? [SHORT_PAUSE_MS, DAY_MS] : [SHORT_PAUSE_MS]).map((ms) => ({ type: "delay", ms })),
  },
  // Where an error is an HTTP 500, `status` tries it without the client's own backoff.
  error: {
    faults: (outline, wishes) =>
      at(throughout, { type: "error" })(outline, wishes).filter((fault) => {
        const { after = -1 } = fault as Placed;
        return after === 0 ? !outline.profile.httpErrorBeforeFirstEvent : after < outline.eventsToEnd;
      }),
    isDefault: ({ isStream }) => isStream,
  },
  filter: {
    faults: before(endOfOutput, at(startAndInside, { type: "filter" })),
    isDefault: ({ hiddenFinishes }) => !hiddenFinishes.includes("content_filter"),
  },
  length: {
    faults: before(
      endOfOutput,
      at((outline) => [...outline.betweenParts, ...inside(outline)], { type: "length" }),
    ),
    isDefault: ({ hiddenFinishes }) => !hiddenFinishes.includes("length"),
  },
  truncate: { faults: at(throughout, { type: "truncate" }), isDefault: showsItsEnd },
  disconnect: { faults: at((outline) => [0, ...insideAndEnd(outline)], { type: "disconnect" }) },
  reset: { faults: at(inside, { type: "reset" }) },
  cut: { faults: at(insideAndEnd, { type: "cut" }), isDefault: ({ isStream }) => isStream },
  malformed: { faults: at(insideAndEnd, { type: "malformed" }), isDefault: showsDamage },
  drop: { faults: at(inside, { type: "drop" }), isDefault: isNumbered },
  duplicate: { faults: at(inside, { type: "duplicate" }), isDefault: isNumbered },
  swap: {
    faults: before(({ events }) => events - 1, at(inside, { type: "swap" })),
    isDefault: isNumbered,
  },
  insert: {
    faults: (outline, wishes) => at(inside, strayBytes(outline))(outline, wishes),
    isDefault: ({ isStream, isSocket }) => isStream && !isSocket,
  },
  stall: {
    faults(outline, wishes) {
      const beating = outline.framing?.heartbeat !== undefined && { heartbeats: true };
      const short = at(inside, { type: "stall", ms: SHORT_PAUSE_MS, ...beating });
      const silent = at(startAndInside, { type: "stall", heartbeats: false });
      // Heartbeats defeat a timeout that only waits for the next byte.
      const alive = beating ? [at(inside, { type: "stall", ...beating })] : [];
      return [short, ...(wishes.triesEndless ? [silent, ...alive] : [])].flatMap((plan) =>
        plan(outline, wishes),
      );
    },
  },
  split: {
    faults: ({ bytes }) => [
      { type: "split", ...(bytes > LARGE_BODY && { bytes: Math.ceil(bytes / PIECES_OF_LARGE_BODY) }) },
    ],
  },
  coalesce: {
    faults: ({ isStream, hasTerminalEvent }) => (isStream && hasTerminalEvent ? [{ type: "coalesce" }] : []),
  },
  gzip: { faults: ({ acceptsGzip }) => (acceptsGzip ? [{ type: "gzip" }] : []) },
  reframe: {
    faults: ({ framing, hasCrlf }) =>
      reframeStyles(framing)
        .filter((style) => style !== "crlf" || !hasCrlf)
        .map((style) => ({ type: "reframe", style })),
  },
  quirk: {
    faults: ({ hasTools }) =>
      (Object.keys(QUIRK_FORMATS) as (keyof typeof QUIRK_FORMATS)[])
        .filter((name) => hasTools || !name.includes("tool"))
        .map((name) => ({ type: "quirk", name })),
  },
};

/** Whether only the client can end the wait. */
export function isEndless(fault: Fault): boolean {
  return fault.type === "stall" ? fault.ms === undefined : fault.type === "delay" && fault.ms === DAY_MS;
}
