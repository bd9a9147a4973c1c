import type { StreamEvent } from "../../core/framing.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { CodecContext, Decoded, StreamEnd } from "../codec.js";
import { asNumber, asObject, emptyRecord, errorMessage, objectsIn } from "../common/lenient.js";
import { appendPiece, settle } from "../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../common/reader.js";
import { blocked, bodyOf, contentOf, endingOf, type Service, usageOf } from "./body.js";
import { blockReasonOf, decodePart, decodePlain, partsIn } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { errorBody, statusNamed } from "./style.js";

interface Draft {
  readonly fields: JsonObject;
  readonly parts: JsonObject[];
}

/** Text joins the text before it, unless a signature has closed that. */
function addPart(parts: JsonObject[], part: JsonObject): void {
  const { text, ...rest } = part;
  const last = parts.at(-1);
  if (typeof text !== "string") parts.push(part);
  else if (last?.text !== undefined && !last.thoughtSignature && !last.thought === !part.thought) {
    appendPiece(Object.assign(last, rest), "text", text);
  } else if (text || rest.thoughtSignature) parts.push({ ...part });
}

export class GeminiReader extends BaseReader {
  private readonly fields = emptyRecord();
  private readonly drafts = new Map<number, Draft>();

  constructor(
    context: CodecContext,
    private readonly service: Service,
  ) {
    super(context, readPrompt);
  }

  /** Chunks may still follow: older models put a `finishReason` on every one. */
  override get end(): StreamEnd | undefined {
    return super.end ?? (this.missingEnd() ? undefined : "terminal");
  }

  decoded(): Decoded {
    return decodePlain(this.body());
  }

  toPlain(): JsonObject {
    return this.fields.error ? { error: this.fields.error } : settle(this.body());
  }

  protected read({ candidates, ...fields }: JsonObject): void {
    Object.assign(this.fields, fields);
    this.error ??= errorMessage(fields.error);
    for (const candidate of objectsIn(candidates)) {
      const index = asNumber(candidate.index) ?? 0;
      const draft = this.drafts.get(index) ?? { fields: emptyRecord(), parts: [] };
      this.drafts.set(index, draft);
      const { groundingMetadata: earlier } = draft.fields;
      Object.assign(draft.fields, candidate);
      // Most chunks of a grounded answer have it empty.
      if (earlier)
        draft.fields.groundingMetadata = { ...asObject(earlier), ...asObject(candidate.groundingMetadata) };
      for (const part of partsIn(candidate)) {
        for (const { type, pieces } of decodePart(part)) this.count(pieces.join(""), type === "reasoning");
        addPart(draft.parts, part);
      }
    }
  }

  protected override missingEnd(): string | undefined {
    const drafts = [...this.drafts.values()];
    const isComplete =
      drafts.length > 0 &&
      drafts.every(({ fields }) => fields.finishReason) &&
      drafts.length >= this.prompt().choices;
    return isComplete || blockReasonOf(this.fields) ? undefined : "a candidate has no finishReason";
  }

  /** The SDKs raise an error only if its code is a number. */
  protected failureEvents({ message, errorType, code }: Failure): StreamEvent[] {
    const status = /^[45]\d\d$/.test(code ?? "") ? Number(code) : (statusNamed(errorType) ?? 503);
    return [{ data: JSON.stringify(errorBody(status, message, errorType)) }];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const open = Array.from({ length: this.prompt().choices }, (_, index) => index).filter(
      (index) => !this.drafts.get(index)?.fields.finishReason,
    );
    const chunk = {
      ...bodyOf(this.blankAnswer(), this.service),
      ...this.fields,
      candidates: open.map((index) => ({
        content: { parts: [{ text: "" }], role: "model" },
        ...endingOf(finish),
        index,
      })),
      usageMetadata: usageOf(this.estimatedUsage(), this.service),
    };
    const isBlocked = finish === "content_filter" && this.drafts.size === 0;
    return [{ data: stringifyExact(isBlocked ? blocked(chunk) : chunk) }];
  }

  private body(): JsonObject {
    const candidates = [...this.drafts]
      .sort(([a], [b]) => a - b)
      .map(([, { fields, parts }]) => ({
        ...fields,
        content: contentOf(parts),
      }));
    return { candidates: candidates.length > 0 ? candidates : undefined, ...this.fields };
  }
}
