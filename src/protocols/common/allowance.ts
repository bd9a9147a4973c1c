import type { Part } from "../../core/answer.js";
import { isObject, type JsonObject, mapValues } from "../../support/json.js";
import { asNumber } from "./lenient.js";

/** A share of an answer's characters, spent from its start. */
export class Allowance {
  /** Whether some text has not fitted. Nothing after it does. */
  isSpent = false;
  private left: number;

  constructor(parts: readonly Part[], keep: number) {
    this.left = Math.floor(keep * parts.reduce((sum, part) => sum + part.pieces.join("").length, 0));
  }

  /** As much of the text as fits, never half a character. */
  take(text: string): string {
    const kept = text.slice(0, this.left);
    this.left -= kept.length;
    if (kept.length === text.length) return text;
    this.isSpent = true;
    return kept.replace(/[\uD800-\uDBFF]$/, "");
  }

  /** Whether a part that cannot be cut fits. */
  takeWhole({ pieces }: Part): boolean {
    this.take(pieces.join(""));
    return !this.isSpent;
  }

  /** The items up to the cut. `trim` takes an item's text, and returns nothing if none is left of it. */
  takeEach(items: readonly JsonObject[], trim: (item: JsonObject) => JsonObject | undefined): JsonObject[] {
    return items.flatMap<JsonObject>((item) => (this.isSpent ? [] : (trim(item) ?? [])));
  }
}

/** A body's `usage` field for a share of its output, which `field` counts. */
export function scaledUsage({ usage }: JsonObject, field: string, keep: number): { usage?: JsonObject } {
  if (!isObject(usage)) return {};
  const before = asNumber(usage[field]) ?? 0;
  const after = Math.ceil(before * keep);
  const scaled: JsonObject = { ...usage, [field]: after };
  if (typeof usage.total_tokens === "number") scaled.total_tokens = usage.total_tokens - before + after;
  const details = usage[`${field}_details`];
  if (isObject(details))
    scaled[`${field}_details`] = mapValues(details, (count) =>
      typeof count === "number" ? Math.min(count, after) : count,
    );
  return { usage: scaled };
}
