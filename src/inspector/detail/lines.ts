import type { FrameView, ResponseView } from "../../control/inspect/views.js";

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
const GAP_SHARE = 0.04;
const GAP_FACTOR = 5;

export function linesOf({ frames = [], strikes }: ResponseView): Line[] {
  const lines: Line[] = [];
  const waiting = [...strikes];
  let events = 0;
  const addStrikes = (until: number): void => {
    while (
      waiting[0] &&
      (until === Infinity || (waiting[0].afterEvents <= events && waiting[0].at <= until))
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

/** The waits that stand out from this stream's usual pace. A heartbeat does not end one. */
export function gapsOf(lines: readonly Line[], endMs: number): Gap[] {
  const times = lines.filter(({ kind }) => kind === "event" || kind === "bytes").map(({ at }) => at);
  const waits = times.map((from, index) => ({ from, to: times[index + 1] ?? endMs }));
  const lengths = waits.map(({ from, to }) => to - from).sort((one, other) => one - other);
  const usual = lengths.length > 2 ? (lengths[(lengths.length - 1) >> 1] ?? 0) : 0;
  const least = Math.max(SHORTEST_GAP_MS, usual * GAP_FACTOR, endMs * GAP_SHARE);
  return waits.filter(({ from, to }) => to - from >= least);
}
