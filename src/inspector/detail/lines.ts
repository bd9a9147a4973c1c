import type { FrameView, ResponseView } from "../../inspection/views.js";

/** A frame, or a fault in the place where it struck. */
export interface Line extends Omit<FrameView, "kind"> {
  readonly kind: FrameView["kind"] | "fault";
  /** An event's number, from 1. */
  readonly event?: number;
  readonly fault?: string;
}

interface Gap {
  readonly from: number;
  readonly to: number;
}

const SHORTEST_GAP_MS = 100;
/** Every answer waits for its first token, so that wait must be much longer to stand out. */
const SHORTEST_FIRST_GAP_MS = 10_000;
const PAUSES = new Set(["stall", "delay"]);
const GAP_SHARE = 0.04;
const GAP_FACTOR = 5;

export function linesOf({ frames = [], strikes }: ResponseView): Line[] {
  const lines: Line[] = [];
  const waiting = [...strikes];
  let events = 0;
  const addStrikes = (until: number): void => {
    // Frames of the same instant are told apart by the count of events.
    while (
      waiting[0] &&
      (waiting[0].at < until || (waiting[0].at === until && waiting[0].afterEvents <= events))
    ) {
      const { at, type, json } = waiting[0];
      lines.push({ kind: "fault", at, tokens: 0, text: json, fault: type });
      waiting.shift();
    }
  };
  for (const frame of frames) {
    addStrikes(frame.at);
    lines.push(frame.kind === "event" ? { ...frame, event: ++events } : frame);
  }
  addStrikes(Infinity);
  return lines;
}

/** The waits that a fault caused, and those that stand out from the stream's pace. A heartbeat ends neither. */
export function gapsOf(lines: readonly Line[], endMs: number, firstOutputMs = Infinity): Gap[] {
  const stops = lines.filter(
    ({ kind, fault = "" }) => kind === "event" || kind === "bytes" || PAUSES.has(fault),
  );
  const waits = [{ at: 0, kind: "start" }, ...stops].map(({ at, kind }, index) => {
    const to = stops[index]?.at ?? endMs;
    return { from: at, to, length: to - at, isPause: kind === "fault" };
  });
  const paced = waits.filter(({ from, isPause }) => from >= firstOutputMs && !isPause);
  // Without the longest, so that a short stream's one long wait is not its usual one.
  const lengths = paced
    .map(({ length }) => length)
    .sort((one, other) => one - other)
    .slice(0, -1);
  const usual = lengths[(lengths.length - 1) >> 1] ?? 0;
  const least = Math.max(SHORTEST_GAP_MS, usual * GAP_FACTOR, endMs * GAP_SHARE);
  return waits.filter(
    ({ from, length, isPause }) =>
      length >= (isPause ? 1 : from < firstOutputMs ? SHORTEST_FIRST_GAP_MS : least),
  );
}
