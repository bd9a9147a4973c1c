import { reportMiss } from "../cassettes/usage.js";
import type { MissCause } from "../changes/miss-cause.js";
import { Refusal } from "../core/errors.js";
import type { Lookup } from "../matching/finder.js";
import type { Fit } from "../matching/ranking.js";
import { errorReply } from "../protocols/error-reply.js";
import type { Rule } from "../scopes/rule.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import { asRecorded } from "../sources/cassette/as-recorded.js";
import type { Recorder } from "../sources/live/recorder.js";
import type { Source } from "../sources/source.js";
import { recordedInFor } from "../surroundings/surroundings.js";
import { emulationFor } from "./emulation.js";
import { recorderFor, requestOf } from "./look-up.js";
import { type Explanation, explainDispute, explainMiss, explainUnreadable, nearestTo } from "./miss.js";
import type { Cassettes, Services } from "./services.js";

export interface Question {
  readonly call: Call;
  readonly scope: Scope;
  readonly reply: Rule["reply"];
  readonly lookup: Lookup;
  /** Throws a `Refusal` if this caller may not spend the recorder's key. */
  readonly authorizeLive: () => void;
  /** Told why there is no answer. */
  readonly onMiss: (message: string, cause?: MissCause) => void;
}

/** First match wins: a rule's reply, a cassette, the live provider, a generated answer. Throws a `Refusal`. */
export function whoAnswers(question: Question, services: Services): Source {
  const { call, scope, reply, lookup } = question;
  const { cassettes } = services;
  const { settings } = scope;
  const { strict } = settings;
  const emulate = (): Source | undefined => emulationFor(call, scope, reply, services);
  const missed = (isStrict: boolean): Source =>
    miss(question, services, isStrict, () => explainMiss(call, settings, services, isStrict));
  const recorder = recorderFor(call, scope, services);
  const match = lookup.kind === "match" ? lookup : undefined;

  if (match && !reply && cassettes && (!recorder || recorder.mayReplay(match.file, call, scope))) {
    return cassettes.replays.source(match, call, scope, false);
  }
  // Some clients label any upload as JSON, so a live provider is left to judge.
  if (call.content.problem && (reply || !recorder)) throw new Refusal(400, call.content.problem);
  if (reply) return emulate() ?? missed(false);
  if (lookup.kind === "unreadable") {
    return miss(question, services, true, async () => explainUnreadable(call, lookup.problems));
  }
  if (recorder && cassettes) return live(question, match, recorder, cassettes);
  if (lookup.kind === "disputed") {
    for (const { path } of lookup.files) cassettes?.onNearMiss?.(path);
    return miss(question, services, true, async () => explainDispute(call, lookup.files, services));
  }
  const { endpoint, format } = call.operation;
  if (endpoint && format && !call.content.json)
    throw new Refusal(400, "The body is not a valid JSON object.");
  if (!strict && lookup.kind === "convertible" && cassettes && call.operation.codec) {
    return cassettes.replays.source(lookup, call, scope, true);
  }
  return reportingNearest((strict ? undefined : emulate()) ?? missed(strict), question, services);
}

function live(
  question: Question,
  match: Fit | undefined,
  recorder: Recorder,
  { finder, here }: Cassettes,
): Source {
  const { call, scope } = question;
  question.authorizeLive();
  const request = requestOf(call, finder.matcherFor(scope.settings.match));
  return recorder.source(call, {
    scope,
    folder: scope.settings.folder,
    file: match?.file,
    request,
    recordedIn: recordedInFor(request, here),
    asRecorded: match && ((take) => asRecorded(take, match, call.operation)),
  });
}

/** Tells `prune` which cassette the request probably meant, before the run can end. */
function reportingNearest(source: Source, { call, scope }: Question, services: Services): Source {
  const report = services.cassettes?.onNearMiss;
  if (!report) return source;
  const open: Source["open"] = async (playing) => {
    const nearest = await nearestTo(call, services, scope.settings);
    if (nearest?.isNear) report(nearest.contrast.turn.path);
    if (nearest?.nearer) report(nearest.nearer.path);
    return source.open(playing);
  };
  return { ...source, open };
}

/** A 404, which SDKs do not retry. */
function miss(
  question: Question,
  services: Services,
  failsRun: boolean,
  explain: () => Promise<Explanation>,
): Source {
  const { call, scope, onMiss } = question;
  const open: Source["open"] = async () => {
    if (failsRun) {
      services.totals.misses++;
      reportMiss();
    }
    const { cause, message: said } = await explain();
    const message = call.redactorFrom(services.redactor).text(said);
    onMiss(message, cause);
    scope.report(message, cause);
    return { reply: errorReply(call.operation.style, 404, message, { code: "cassette_miss" }) };
  };
  return { name: "miss", isStream: false, isLive: false, open };
}
