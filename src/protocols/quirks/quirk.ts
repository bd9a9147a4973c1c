import type { StreamEvent } from "../../core/framing.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Dialect } from "../dialect.js";
import type { Format } from "../index.js";

/** Where an event stands in its stream. */
export interface StreamPosition {
  readonly isFirst: boolean;
  readonly inputTokens: number;
  /** Up to and with this event. */
  readonly outputTokens: number;
}

/** A way in which a real provider or gateway departs from a format. */
export interface Quirk {
  readonly description: string;
  /** Left out: any stream of JSON. */
  readonly formats?: readonly Format[];
  /** Whether the client is left without the whole answer. */
  readonly withholds?: boolean;
  /** Makes the function that changes one stream, which is given a fresh copy of each event's JSON. */
  editor?(): (data: JsonObject, progress: StreamPosition) => void;
  /** An event to add on either side of this one. */
  before?(data: JsonObject, progress: StreamPosition): StreamEvent | undefined;
  after?(data: JsonObject, progress: StreamPosition): StreamEvent | undefined;
  /** The stream ends in an error, as this dialect writes one. */
  readonly failsAs?: Partial<Dialect>;
}

/** The objects in a list, or the value itself if it is one. A real stream may hold anything. */
export function objectsAt(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}
