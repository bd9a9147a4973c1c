import { transientFailureOf } from "../../cassettes/failures.js";
import { readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import { type RecordedStream, streamOf } from "../../cassettes/stream.js";
import { frameBytes, storedContent, takeBody } from "../../cassettes/take.js";
import { framingOf } from "../../framing/index.js";
import { Substitution } from "../../matching/substitution.js";
import { brokenCalls } from "../../protocols/common/reader.js";
import type { Operation } from "../../protocols/operation.js";
import type { Profile } from "../../providers/profile.js";
import { tryParse } from "../../support/json.js";
import { decodeText } from "../../support/json-text.js";

const familyOf = (model: string | undefined): string | undefined => model?.split("-")[0];

/**
 * Several compatible APIs send no `[DONE]`, and may be recorded under a built-in name with `--upstream`.
 * So it is required only where the model is one of the provider's own.
 */
function needsDone(operation: Operation, model: string | undefined, profile?: Profile): boolean {
  const { endpoint } = operation;
  if (!profile?.dialect.chatDone || (endpoint !== "chat" && endpoint !== "completions")) return false;
  return profile.models.some((own) => familyOf(own) === familyOf(model));
}

function streamBreaches(
  operation: Operation,
  { framing, frames, follower: { reader } }: RecordedStream,
  profile?: Profile,
): readonly string[] {
  for (const [index, { bytes }] of frames.entries()) {
    const damage = framing.damage?.(bytes);
    if (damage) return [`frame ${index} is damaged: ${damage}`];
  }
  if (!reader) return [];
  const violations = reader.violations();
  if (violations.length > 0 || reader.end) return violations;
  return needsDone(operation, reader.decoded().model, profile)
    ? ["no terminal event: [DONE] is missing"]
    : [];
}

function plainBreaches(operation: Operation, take: Take): string[] {
  const contentType = String(take.headers["content-type"]);
  if (!/[/+]json\s*(?:;|$)/i.test(contentType)) return [];
  const text = decodeText(takeBody(take));
  const mayBeEmpty = !operation.codec;
  if (tryParse(text) === undefined && !(text === "" && mayBeEmpty)) return ["the body is not valid JSON"];
  return brokenCalls(readTake(operation, take).decoded);
}

/** As a client gets it. Arguments that hold a redacted number are not JSON until then. */
function withStandIns(operation: Operation, take: Take): Take {
  const framing = framingOf(take, operation.framing);
  const substitution = Substitution.of({ bindings: [], ignored: [], isReordered: false });
  const body = takeBody(take);
  if (!substitution.reachIn(body, framing)) return take;
  const pieces = substitution.inFrames(framing ? take.frames.map(frameBytes) : [body], framing);
  return {
    ...take,
    frames: pieces.map((bytes, index) => [take.frames[index]?.[0] ?? 0, storedContent(bytes)]),
  };
}

/** How a take breaks its provider's contract. An error, a kept failure and a cut take have none to keep. */
export function breachesOf(operation: Operation, take: Take, profile?: Profile): readonly string[] {
  if (
    take.status >= 300 ||
    take.ending === "cut" ||
    take.ending === "open" ||
    transientFailureOf(operation, take)
  )
    return [];
  const played = withStandIns(operation, take);
  const stream = streamOf(operation, played);
  return stream ? streamBreaches(operation, stream, profile) : plainBreaches(operation, played);
}
