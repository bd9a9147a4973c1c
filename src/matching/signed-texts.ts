import type { Framing } from "../core/framing.js";
import { tryParse } from "../core/json.js";
import { AS_TEXT } from "../framing/text.js";
import { partsOf } from "../redaction/segments.js";

/** What the frames of an answer hold in, or below, the fields that a provider signs. */
export class SignedTexts {
  /** All that each field has there, joined as a client joins deltas. */
  private readonly byField = new Map<string, string>();

  constructor(
    frames: readonly Buffer[],
    framing: Framing | undefined,
    private readonly fields: readonly string[],
  ) {
    for (const frame of fields.length > 0 ? frames : []) {
      const text = (framing ?? AS_TEXT).textOf(frame) ?? "";
      if (fields.some((field) => text.includes(`"${field}"`)))
        partsOf(text, (start, end) => this.gather(tryParse(text.slice(start, end)), "", false));
    }
  }

  has(text: string, field: string): boolean {
    return this.byField.get(field)?.includes(text) === true;
  }

  private gather(value: unknown, field: string, isSigned: boolean): void {
    if (typeof value === "string" && isSigned)
      this.byField.set(field, (this.byField.get(field) ?? "") + value);
    if (typeof value !== "object" || value === null) return;
    for (const [name, inner] of Object.entries(value))
      this.gather(inner, Array.isArray(value) ? field : name, isSigned || this.fields.includes(name));
  }
}
