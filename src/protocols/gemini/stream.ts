import type { Framing } from "../../core/framing.js";
import { estimateTokens } from "../../core/tokens.js";
import { sse, sseEncoder } from "../../framing/sse.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { EncodedEvent } from "../codec.js";
import { aroundSlots, deltaWriter, SLOT } from "../common/events.js";
import { asNumber, asObject, asString, objectsIn } from "../common/lenient.js";
import { deltasOf } from "../common/pieces.js";
import { contentOf } from "./body.js";
import { versionOf } from "./model-version.js";
import { decodePart, partsIn, withOutput } from "./plain.js";

const BARE_ERROR = /^\s*\{\s*"error".*\}\s*$/s;

/** Google ends its lines with CRLF, and may fail a stream with an error that has no `data:` before it. */
export const googleSse: Framing = {
  ...sse,
  contentType: "text/event-stream",
  encode: sseEncoder("\r\n"),
  isEvent: (frame) => sse.isEvent(frame) || BARE_ERROR.test(frame.toString()),
  decode(frame) {
    const events = sse.decode(frame);
    return events.length === 0 && BARE_ERROR.test(frame.toString()) ? [{ data: frame.toString() }] : events;
  },
};

/** A candidate's parts, grouped by the chunk that sends them. Calls are never split, and go together. */
function groupParts(candidate: JsonObject, version: number): JsonObject[][] {
  const groups: JsonObject[][] = [];
  for (const part of partsIn(candidate)) {
    const { text, thought } = part;
    const pieces = [...deltasOf(text)];
    // From Gemini 3 on, a text's signature comes in a last chunk with no text.
    if (text !== undefined && part.thoughtSignature && version >= 3) pieces.push("");
    pieces.forEach((piece, index) => {
      groups.push([index === pieces.length - 1 ? { ...part, text: piece } : { text: piece, thought }]);
    });
    if (pieces.length > 0) continue;
    if (part.functionCall && groups.at(-1)?.[0]?.functionCall) groups.at(-1)?.push(part);
    else groups.push([part]);
  }
  return groups.length > 0 ? groups : [[]];
}

function tokensIn(parts: readonly JsonObject[]): number {
  return parts
    .flatMap((part) => decodePart(part))
    .reduce((sum, { pieces }) => sum + estimateTokens(pieces.join("")), 0);
}

/** The Gemini API counts as it goes. Vertex AI names only its traffic type until the end. */
function usageSoFar(usage: JsonObject, said: number): JsonObject {
  if (usage.trafficType) return { trafficType: usage.trafficType };
  return withOutput(usage, Math.min(said, asNumber(usage.candidatesTokenCount) ?? 0));
}

/** Writes `usageSoFar` as JSON. Only its counts differ from one delta to the next, so the rest is written once. */
function usageWriter(usage: JsonObject): (said: number) => string {
  const most = asNumber(usage.candidatesTokenCount) ?? 0;
  const opening = JSON.stringify(usageSoFar(usage, 0));
  if (usage.trafficType || most === 0) return () => opening;
  const whole = withOutput(usage, most);
  const others = (whole.totalTokenCount as number) - most;
  const slotted: JsonObject = {
    ...whole,
    candidatesTokenCount: SLOT,
    totalTokenCount: SLOT,
    candidatesTokensDetails:
      whole.candidatesTokensDetails &&
      objectsIn(whole.candidatesTokensDetails).map((one) => ({ ...one, tokenCount: SLOT })),
  };
  const texts = aroundSlots(slotted);
  const totalAt = texts.findIndex((text) => text.endsWith('"totalTokenCount":'));
  return (said) => {
    if (said === 0) return opening;
    const count = Math.min(said, most);
    let json = texts[0] as string;
    for (let index = 1; index < texts.length; index++)
      json += (index - 1 === totalAt ? others + count : count) + (texts[index] as string);
    return json;
  };
}

/** Its text, if a part is one of the many that hold a piece of the answer and nothing else. */
function plainPieceOf(part: JsonObject = {}): string | undefined {
  for (const name in part) if (name !== "text" && part[name] !== undefined) return undefined;
  return asString(part.text);
}

/** Every chunk is a whole response, with the next piece of each candidate. No event marks the end. */
export function* streamBody(body: JsonObject): Generator<EncodedEvent> {
  const version = versionOf(body.modelVersion);
  const scripts = objectsIn(body.candidates).map((whole) => ({ whole, groups: groupParts(whole, version) }));
  if (scripts.length === 0) yield { data: stringifyExact(body), tokens: 0 };
  const length = Math.max(0, ...scripts.map(({ groups }) => groups.length));
  let said = 0;
  const { usageMetadata: usage } = body;
  const [sole] = scripts.length === 1 && usage ? scripts : [];
  const slotted = { content: contentOf([{ text: SLOT }]), index: sole?.whole.index };
  const [before = "", between = "", after = ""] = aroundSlots({
    ...body,
    candidates: [slotted],
    usageMetadata: SLOT,
  });
  const isUsageLast = Object.keys(body).indexOf("usageMetadata") > Object.keys(body).indexOf("candidates");
  const delta = deltaWriter(before, between);
  const usageJson = usageWriter(asObject(usage));
  for (let step = 0; step < length; step++) {
    const piece = isUsageLast && step < length - 1 ? plainPieceOf(sole?.groups[step]?.[0]) : undefined;
    if (piece !== undefined) {
      const event = delta(piece);
      said += event.tokens;
      yield {
        event: undefined,
        data: event.data + usageJson(said) + after,
        isOneLine: true,
        tokens: event.tokens,
      };
      continue;
    }
    const candidates = scripts.flatMap(({ whole, groups }): JsonObject[] => {
      const parts = groups[step];
      if (!parts) return [];
      const content = contentOf(parts);
      return [step === groups.length - 1 ? { ...whole, content } : { content, index: whole.index }];
    });
    const parts = candidates.flatMap(partsIn);
    said += tokensIn(parts.filter(({ thought }) => !thought));
    const usageMetadata = step === length - 1 || !usage ? usage : usageSoFar(asObject(usage), said);
    yield { data: stringifyExact({ ...body, candidates, usageMetadata }), tokens: tokensIn(parts) };
  }
}
