import type { DescribedChange } from "../changes/description.js";
import type { MissCause } from "../changes/miss-cause.js";

/** What an update did about one request, with secrets redacted. */
export interface UpdateNote {
  /** Tells it from its own copies, since a server and its client may both report it. */
  readonly id: string;
  /** An answer is `carried` when the request gets it, and `written` once its test has passed. */
  readonly state: (typeof UPDATE_STATES)[number];
  /** The scope's own cassette folder. */
  readonly folder: string;
  /** The folder that the answer was copied from, if that is another. */
  readonly from?: string | undefined;
  readonly changes: readonly DescribedChange[];
  /** Why it was `refused` after all. */
  readonly refusal?: string | undefined;
}

export const UPDATE_STATES = ["carried", "written", "refused", "removed"] as const;

/** What the summary at the end of a run is made of. */
export interface Notes {
  readonly misses?: readonly MissCause[] | undefined;
  readonly updates?: readonly UpdateNote[] | undefined;
}

/** Processes report in any order, and the outcome of a carried answer stands. */
export function mergeNotes(all: readonly Notes[]): { misses: MissCause[]; updates: UpdateNote[] } {
  const latest = <Note extends { id: string }>(notes: Note[]): Note[] => [
    ...new Map(notes.map((note) => [note.id, note])).values(),
  ];
  return {
    misses: latest(all.flatMap(({ misses = [] }) => misses)),
    updates: latest(
      all
        .flatMap(({ updates = [] }) => updates)
        .sort((one, other) => Number(other.state === "carried") - Number(one.state === "carried")),
    ),
  };
}
