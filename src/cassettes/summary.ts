import { lazy } from "../core/lazy.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import type { Resolved } from "../providers/registry.js";
import { utcDay } from "../surroundings/days.js";
import { recordedInFor } from "../surroundings/surroundings.js";
import type { Head } from "./reader.js";
import { requestKey } from "./request.js";
import type { RecordedIn, Take } from "./schema.js";

/** What is kept of a file's takes. */
export interface TakeFacts {
  /** Whether it has a take that was not cut. */
  readonly isWhole: boolean;
  /** When each take that plays was recorded, in milliseconds since the epoch. 0 where it does not say. */
  readonly times: readonly number[];
}

/** A cut take is passed over once a whole one exists. */
export function playedTakes(takes: readonly Take[]): readonly Take[] {
  const whole = takes.filter(({ ending }) => ending !== "cut");
  return whole.length > 0 ? whole : takes;
}

function factsOf(takes: readonly Take[]): TakeFacts {
  return {
    isWhole: takes.some(({ ending }) => ending !== "cut"),
    times: playedTakes(takes).map(({ recordedAt }) => Date.parse(recordedAt ?? "") || 0),
  };
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** What is kept of every file that has been read. A new one is made whenever the file changes. */
export class Summary {
  readonly folder: string;
  readonly version: number;
  readonly stamp: string;
  readonly request: StoredRequest;
  readonly operation: Operation;
  readonly key = lazy(() => requestKey(this.request));
  /** Unset until its takes have been read. */
  private knownFacts: TakeFacts | undefined;
  private knownRecordedIn: RecordedIn | undefined;

  constructor(
    /** Inside the cassette folder, with forward slashes. */
    readonly path: string,
    head: Resolved<Head>,
    private readonly readTakes: (file: Summary) => readonly Take[],
  ) {
    this.folder = folderOf(path);
    this.version = head.version;
    this.stamp = head.stamp;
    this.request = head.request;
    this.operation = head.operation;
    this.knownRecordedIn = head.recordedIn;
  }

  get facts(): TakeFacts {
    this.knownFacts ??= factsOf(this.readTakes(this));
    return this.knownFacts;
  }

  get recordedIn(): RecordedIn {
    this.knownRecordedIn ??= recordedInFor(this.request);
    return this.knownRecordedIn;
  }

  daysOfRecording(): string[] {
    const [first] = this.facts.times;
    return [
      ...(this.recordedIn.day ? [this.recordedIn.day] : []),
      ...(first ? [utcDay(new Date(first))] : []),
    ];
  }
}
