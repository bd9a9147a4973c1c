import type { Framing } from "../core/framing.js";
import { AS_TEXT } from "../framing/text.js";
import type { ConversationLayout } from "../protocols/conversation-layout.js";
import { partsOf } from "../redaction/segments.js";
import { tryParse } from "../support/json.js";
import type { Span } from "../support/pattern.js";

/** A frame with a signed block has one of these in it. */
export function signedMarks(layout: ConversationLayout | undefined): string[] {
  return [...(layout?.signed ?? []), ...(layout?.signedBy ?? [])].map((field) => `"${field}"`);
}

/** What the frames of an answer hold in the blocks that a provider signs. */
export class SignedTexts {
  /** All that each field has there, joined as a client joins deltas. */
  private readonly byField = new Map<string, string>();
  private readonly whole = new Set<string>();

  constructor(
    frames: readonly Buffer[],
    framing: Framing | undefined,
    private readonly layout: ConversationLayout | undefined,
  ) {
    const marks = signedMarks(layout);
    for (const frame of marks.length > 0 ? frames : []) {
      const text = (framing ?? AS_TEXT).textOf(frame) ?? "";
      if (marks.some((mark) => text.includes(mark)))
        partsOf(text, (start, end) => this.gather(tryParse(text.slice(start, end)), "", false));
    }
  }

  /** The part of a text that is signed. Deltas may come in another field than the whole, or run on into the answer. */
  spanIn(text: string, field: string): Span | undefined {
    if (this.byField.size === 0) return undefined;
    const joined = this.byField.get(field);
    if (joined ? joined.includes(text) : this.whole.has(text)) return [0, text.length];
    return joined && text.startsWith(joined) ? [0, joined.length] : undefined;
  }

  private gather(value: unknown, field: string, isSigned: boolean): void {
    if (typeof value === "string" && isSigned) {
      this.byField.set(field, (this.byField.get(field) ?? "") + value);
      this.whole.add(value);
    }
    if (typeof value !== "object" || value === null) return;
    const { signed, signedBy = [] } = this.layout as ConversationLayout;
    const entries = Object.entries(value);
    const isBlock = isSigned || entries.some(([name, inner]) => inner && signedBy.includes(name));
    for (const [name, inner] of entries)
      this.gather(inner, Array.isArray(value) ? field : name, isBlock || signed.includes(name));
  }
}
