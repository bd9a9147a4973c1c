import { LRUCache } from "lru-cache";
import type { IgnoredField } from "../../matching/comparison.js";
import type { Agreement } from "../../matching/matcher.js";
import { Substitution } from "../../matching/substitution.js";

/** An audio stream has an id in each of thousands of messages, and answers name only recent ones. */
const FIELDS_REMEMBERED = 100;
const VALUES_REMEMBERED = 1000;
/** A shorter one could stand in an answer by chance. */
const SHORTEST_ID = 6;

/** What a client's messages have had in place of one recording's values. */
export class SessionValues {
  private readonly texts = new LRUCache<string, string>({
    maxSize: VALUES_REMEMBERED,
    sizeCalculation: () => 1,
  });
  private ignored: readonly IgnoredField[] = [];

  add(agreement: Agreement): void {
    for (const [recorded, sent] of Substitution.of({ ...agreement, ignored: [] }).texts)
      this.texts.set(recorded, sent);
    // An error names the message that caused it one level down.
    const fields = agreement.ignored.flatMap((field) => [
      field,
      { ...field, path: field.path.toSpliced(1, 0, "error") },
    ]);
    this.ignored = [...this.ignored, ...fields].slice(-2 * FIELDS_REMEMBERED);
  }

  /** Gives the client the ids that it has heard from another recording, in place of this one's. */
  rename(recorded: readonly string[], heard: readonly string[]): void {
    for (const [place, id] of recorded.entries()) {
      const other = heard[place] ?? id;
      if (other !== id && id.length >= SHORTEST_ID) this.texts.set(id, other);
    }
  }

  get substitution(): Substitution {
    return Substitution.of({ bindings: [], ignored: this.ignored, isReordered: false }, this.texts.entries());
  }
}
