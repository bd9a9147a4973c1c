import type { IgnoredField } from "../../matching/ignored-fields.js";
import type { Agreement } from "../../matching/matcher.js";
import { Substitution } from "../../matching/substitution.js";
import { RecentMap } from "../../support/recent-map.js";

/** An audio stream has an id in each of thousands of messages, and answers name only recent ones. */
const FIELDS_REMEMBERED = 100;
const VALUES_REMEMBERED = 1000;

/** What a client's messages have had in place of one recording's values. */
export class SessionValues {
  private readonly texts = new RecentMap<string, string>(VALUES_REMEMBERED);
  private ignored: readonly IgnoredField[] = [];

  constructor(handshake: Agreement) {
    this.add(handshake);
  }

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

  get substitution(): Substitution {
    return Substitution.of({ bindings: [], ignored: this.ignored, isReordered: false }, this.texts.entries());
  }
}
