import { packTake } from "../cassettes/format/packed-take.js";
import type { Take } from "../cassettes/schema.js";
import { type StoredTurn, Turn } from "../cassettes/turn.js";
import { kindOf } from "../changes/changes.js";
import type { Contrast } from "../changes/contrast.js";
import { gistOf } from "../changes/gist.js";
import type { StoredRequest } from "../core/request.js";
import type { Agreement, MatchSettings } from "../matching/matcher.js";
import { type Fit, fitOf } from "../matching/ranking.js";
import type { Registry } from "../providers/registry.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Call } from "../sources/call.js";
import { type Cassettes, requestOf, sentRequestOf } from "../sources/look-up.js";
import { requestToStore, surroundingsFor } from "./new-request.js";
import { objectionTo } from "./objections.js";
import { type Asked, isImported, type Pairing } from "./pairing.js";
import { takeFor } from "./translation.js";

/** What an update can do for a request. */
export type Judgement =
  | { readonly contrast: Contrast<Turn>; readonly remedy: "record"; readonly refusal: string }
  | {
      readonly contrast: Contrast<Turn>;
      readonly remedy: "update" | "wording";
      readonly refusal?: undefined;
      /** Set where the recorded bytes will not do. */
      readonly takes: readonly Take[] | undefined;
    };

export function askedBy(call: Call, match: MatchSettings | undefined, cassettes: Cassettes): Asked {
  const matcher = cassettes.finder.matcherFor(match);
  const { content, operation, history, prompt } = call;
  const sent = sentRequestOf(call, matcher, cassettes);
  const hasHistory = history !== undefined && history.length > 0;
  return {
    matcher,
    sent,
    gist: gistOf(content.stored, operation),
    withHistory: hasHistory ? { matcher, sent, gist: gistOf(content.stored, operation, prompt) } : undefined,
  };
}

export function judge({ contrast, refusal: unclear, isByOrder }: Pairing, call: Call): Judgement {
  const { turn } = contrast;
  const refusal = unclear ?? objectionTo(contrast);
  // Under the other tool the test may have had this answer all along. Only a person can say that it did.
  if (refusal && (unclear || !isImported(turn))) return { contrast, remedy: "record", refusal };
  // In an API that we do not know, any field may be the question.
  const isReworded = kindOf(contrast.changes()) === "wording" || !call.operation.action;
  const remedy = isReworded || isByOrder || refusal ? "wording" : "update";
  const [old, now] = [turn.operation, call.operation];
  const isSameWire =
    old.format === now.format && old.framing === now.framing && turn.request.provider === call.profile.name;
  if (isSameWire || !now.codec || (isByOrder && turn.request.body === undefined))
    return { contrast, remedy, takes: undefined };
  const takes = turn.playedTakes().map((take) => takeFor(take, turn, call));
  if (takes.every((take) => take !== undefined)) return { contrast, remedy, takes };
  return {
    contrast,
    remedy: "record",
    refusal: "the recorded answer has parts that cannot be put into the new format",
  };
}

interface Carrier {
  readonly profiles: Registry;
  readonly redactor: Redactor;
  readonly cassettes: Cassettes;
}

/** The recording under the call's request, not yet written. Unset if that would not replay. */
export function carry(
  contrast: Contrast<Turn>,
  takes: readonly Take[] | undefined,
  call: Call,
  { profiles, redactor, cassettes }: Carrier,
): Fit | undefined {
  const { turn: old, unmatched } = contrast;
  const { matcher, sent } = unmatched;
  const own = requestOf(call, matcher);
  const turnWith = (change: Partial<StoredTurn>): Turn =>
    new Turn(old.cassette, old.number, { ...old.stored, recordedIn: old.recordedIn, ...change }, profiles);
  const agreementOf = (turn: Turn): Agreement | undefined => matcher.compare(turn, sent, () => false);
  const plain = requestToStore(
    contrast,
    own,
    (request: StoredRequest) => agreementOf(turnWith({ request })) !== undefined,
  );
  const request = call.redactorFrom(redactor).throughout((wiser) => wiser.request(plain)).result;
  const turn = turnWith({
    request,
    recordedIn: surroundingsFor(request, old.recordedIn, cassettes.here),
    // Each take goes on naming the request that it really answered, which makes it stale.
    takes: (takes?.map(packTake) ?? old.stored.takes).map((take) => ({
      ...take,
      imported: undefined,
      requestHash: take.requestHash ?? old.hash,
    })),
  });
  const agreement = agreementOf(turn);
  return agreement && fitOf(turn, agreement);
}

/** An imported turn that has matched is an ordinary one from then on. */
export function proven({ cassette, number, stored }: Turn, profiles: Registry): Turn {
  return new Turn(
    cassette,
    number,
    { ...stored, takes: stored.takes.map((take) => ({ ...take, imported: undefined })) },
    profiles,
  );
}
