import type { StoredFrame, Take } from "../../cassettes/schema.js";
import { frameBytes } from "../../cassettes/take.js";
import { framingOf } from "../../framing/index.js";
import type { Agreement } from "../../matching/matcher.js";
import { Substitution } from "../../matching/substitution.js";
import type { Operation } from "../../protocols/operation.js";

/** A new take, with the values of the cassette's own request in place of today's, so that replay can bind them. */
export function asRecorded(take: Take, agreement: Agreement, operation: Operation): Take {
  const substitution = Substitution.of(agreement).reversed();
  const before = take.frames.map(frameBytes);
  const after = substitution.inFrames(before, framingOf(take, operation.framing));
  const frames = take.frames.map((frame, index): StoredFrame => {
    const bytes = after[index] as Buffer;
    if (bytes === before[index]) return frame;
    return [frame[0], typeof frame[1] === "string" ? bytes.toString() : { base64: bytes.toString("base64") }];
  });
  return { ...take, headers: substitution.inHeaders(take.headers), frames };
}
