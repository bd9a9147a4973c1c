import type { DescribedChange } from "./description.js";

export const REMEDIES = ["update", "wording", "record"] as const;

/** Why a request had no recording, with secrets redacted. */
export interface MissCause {
  /** Tells it from its own copies, since a server and its client may both report it. */
  readonly id: string;
  /** As `POST /openai/v1/chat/completions`. */
  readonly request: string;
  /** The provider's name. */
  readonly provider: string;
  /** The scope's own folder, inside the cassette folder. It is "" for a scope that has none. */
  readonly folder: string;
  /** The cassette that it was probably meant for, inside the cassette folder. */
  readonly nearest?: string | undefined;
  /** What differs from that cassette. */
  readonly changes: readonly DescribedChange[];
  /** The least that gets it an answer: an update, an update that takes new wording, or recording it. */
  readonly remedy: (typeof REMEDIES)[number];
  /** Why an update does not keep that cassette's answer. */
  readonly refusal?: string | undefined;
  /** A `match` setting that passes over what differs, if that is only an id, a time or the like. */
  readonly suggestion?: string | undefined;
  /** How to keep the recorded answer under this test runner, as a sentence. Unset if no update will. */
  readonly toUpdate?: string | undefined;
  /** How to record it, as a sentence. */
  readonly toRecord: string;
}
