import type { FaultView } from "../inspection/views.js";
import { counted, duration } from "./figures.js";

function describeOption(name: string, value: unknown): string {
  if (typeof value === "number") {
    if (name === "after")
      return value < 0 ? `${counted(-value, "event")} from the end` : `after ${counted(value, "event")}`;
    if (name === "ms") return `for ${duration(value)}`;
    if (name === "retryAfterMs") return `retry after ${duration(value)}`;
  }
  return name === "status" || name === "name" ? String(value) : `${name} ${JSON.stringify(value)}`;
}

/** As in "stall after 3 events, for 1.5 s". */
export function describeFault({ type, ...options }: FaultView): string {
  const given = Object.entries(options).map(([name, value]) => describeOption(name, value));
  return `${type} ${given.join(", ")}`.trim();
}
