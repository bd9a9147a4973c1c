import type { StoredFrame, Take } from "../../cassettes/schema.js";
import { frameBytes } from "../../cassettes/take.js";
import { holdsPlaceholder } from "../../core/placeholder.js";
import { framingOf } from "../../framing/index.js";
import type { Agreement } from "../../matching/matcher.js";
import { Substitution } from "../../matching/substitution.js";
import type { Operation } from "../../protocols/operation.js";
import type { Redactor } from "../../redaction/redactor.js";

/**
 * A new take that joins an older request. It stays as it was said, and notes the values of its own request, so that
 * a replay can bind them. Only an echoed id, such as JSON-RPC's, becomes the older request's.
 */
export function asRecorded(take: Take, agreement: Agreement, operation: Operation, redactor: Redactor): Take {
  const substitution = Substitution.of(agreement);
  const own = Array.from(substitution.texts, ([recorded, sent]): [string, string] => [
    recorded,
    redactor.text(sent),
  ]).filter(([recorded, sent]) => recorded !== sent && holdsPlaceholder(recorded) === holdsPlaceholder(sent));
  const before = take.frames.map(frameBytes);
  const after = substitution.withRecordedEchoes(before, framingOf(take, operation.framing));
  const frames = take.frames.map((frame, index): StoredFrame => {
    const bytes = after[index] as Buffer;
    if (bytes === before[index]) return frame;
    return [frame[0], typeof frame[1] === "string" ? bytes.toString() : { base64: bytes.toString("base64") }];
  });
  return { ...take, ...(own.length > 0 && { saidWith: Object.fromEntries(own) }), frames };
}
