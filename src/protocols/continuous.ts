// The wire form of continuous sessions, whose output goes on until the client stops it.

import { textIn } from "../core/prompt-summary.js";
import { sse } from "../framing/sse.js";
import { Refusal } from "../support/errors.js";
import { isObject, type JsonObject } from "../support/json.js";

/** The real protocol is unpublished, so every reply says that this one is a stand-in. */
export const PROVISIONAL = { "x-tokentape-provisional": "true" } as const;

type Continuous = Record<"path" | "contextSuffix" | "stopSuffix", string>;

export type ContinuousRoute = { action: "start" } | { action: "context" | "stop"; id: string };

export function continuousRoute(
  continuous: Continuous | null,
  method: string,
  path: string,
): ContinuousRoute | undefined {
  if (!continuous || method !== "POST" || !path.startsWith(continuous.path)) return undefined;
  if (path === continuous.path) return { action: "start" };
  const [, id, suffix] = /^\/([^/]+)(\/.*)$/.exec(path.slice(continuous.path.length)) ?? [];
  if (id === undefined) return undefined;
  if (suffix === continuous.contextSuffix) return { action: "context", id };
  return suffix === continuous.stopSuffix ? { action: "stop", id } : undefined;
}

export function readInput({ input }: JsonObject): string {
  const text = isObject(input) ? "" : textIn(input);
  if (text.trim() !== "") return text;
  throw new Refusal(400, "Invalid 'input': expected text, or an array of messages that hold some.", {
    param: "input",
    headers: PROVISIONAL,
  });
}

export function eventText(type: string, fields: { id?: string; delta?: string; usage?: JsonObject }): string {
  return sse.encode({ event: type, data: JSON.stringify({ type, ...fields }) });
}
