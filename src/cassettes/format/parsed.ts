import type { StoredRequest } from "../../core/request.js";
import type { StoredTurn } from "../turn.js";

/** What people may add to a file. */
export interface Remarks {
  readonly $schema?: string | undefined;
  readonly note?: string | undefined;
}

/** A file's one turn, whose request is whole only with that of an earlier turn in the same folder. */
export interface Need {
  readonly file: string;
  /** Whether that turn can be known in a file of another name. */
  readonly isRecognisable: boolean;
  /** Its number of messages. The earlier turn has fewer. */
  readonly length: number;
  completedBy(earlier: StoredRequest): StoredTurn | undefined;
}

export interface ParsedCassette extends Remarks {
  /** It is in a format that is no longer written. */
  readonly isOutdated: boolean;
  readonly turns: readonly StoredTurn[];
  readonly needs?: Need;
}
