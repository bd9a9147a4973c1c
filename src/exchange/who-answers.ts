import type { Turn } from "../cassettes/turn.js";
import type { Lookup } from "../matching/finder.js";
import type { Fit } from "../matching/ranking.js";
import { fixedReplyOf, type Rule } from "../scopes/rule.js";
import { speedOf } from "../scopes/settings.js";
import type { Call } from "../sources/call.js";
import { asRecorded } from "../sources/cassette/as-recorded.js";
import { download } from "../sources/emulated/downloads.js";
import { emulatedSource, writtenSource } from "../sources/emulated/source.js";
import { recorderFor, requestOf } from "../sources/look-up.js";
import { missing, type Source } from "../sources/source.js";
import { Refusal } from "../support/errors.js";
import { recordedInFor } from "../surroundings/surroundings.js";
import { type Arrival, storageFor } from "./arrival.js";
import { explainDispute, explainMiss, explainUnreadable, nearestTo } from "./miss.js";
import type { Services } from "./services.js";

interface Question {
  readonly arrival: Arrival;
  readonly services: Services;
  readonly reply: Rule["reply"];
  readonly lookup: Lookup;
}

/** Throws a `Refusal` where the provider would refuse. */
export function whoAnswers(question: Question): Source {
  const { arrival, reply, lookup } = question;
  const linked = download(arrival.call);
  if (linked) return linked;
  if (reply || arrival.call.operation.action?.isTelemetry) return emulated(question) ?? miss(question, false);
  switch (lookup.kind) {
    case "match":
      return replayed(question, lookup) ?? live(question, lookup) ?? unrecorded(question);
    case "convertible":
      return live(question) ?? converted(question, lookup) ?? unrecorded(question);
    case "none":
      return live(question) ?? unrecorded(question);
    case "disputed":
      return live(question) ?? disputed(question, lookup.files);
    case "unreadable":
      return missing(async () => explainUnreadable(arrival.call, lookup.problems), true);
  }
}

function fromCassette(
  { arrival: { call, scope }, services }: Question,
  fit: Fit,
  isConverted: boolean,
): Source | undefined {
  return services.cassettes?.replays.source(fit, call, scope, {
    isConverted,
    speed: speedOf(scope.settings),
  });
}

function replayed(question: Question, fit: Fit): Source | undefined {
  const { arrival, services } = question;
  const { call, scope, session } = arrival;
  const recorder = recorderFor(call, scope, services);
  // A handshake does not tell which conversation is to come, so while recording every session goes live.
  if (recorder && (session || !recorder.mayReplay(fit.file, call, scope))) return undefined;
  const source = session?.replayed(fit) ?? fromCassette(question, fit, false);
  // An answer that is not safe in this folder is recorded anew, beside the old one.
  return recorder && source?.name === "miss" ? live(question) : source;
}

function live({ arrival, services }: Question, match?: Fit): Source | undefined {
  const { call, scope, session } = arrival;
  const { cassettes } = services;
  const recorder = recorderFor(call, scope, services);
  if (!recorder || !cassettes) return undefined;
  arrival.authorizeLive();
  if (session) return session.live(recorder, match);
  const request = requestOf(call, cassettes.finder.matcherFor(scope.settings.match));
  return recorder.source(call, {
    scope,
    folder: scope.settings.folder,
    file: match?.file,
    request,
    recordedIn: recordedInFor(request, cassettes.here),
    asRecorded:
      match &&
      ((take) => asRecorded(take, match, call.operation, call.redactorFrom(recorder.keeper.redactor))),
  });
}

function disputed({ arrival: { call }, services }: Question, files: readonly Turn[]): Source {
  for (const { path } of files) services.cassettes?.onNearMiss?.(path);
  return missing(async () => explainDispute(call, files, services), true);
}

function converted(question: Question, fit: Fit): Source | undefined {
  const isAllowed = !question.arrival.scope.settings.strict || fit.loosened.includes("order");
  return isAllowed ? fromCassette(question, fit, true) : undefined;
}

/** Only where no provider is left to judge: some clients label any upload as JSON. */
function refuseBadBody({ content, operation }: Call): void {
  if (content.problem && !operation.action?.takesAnyBody) throw new Refusal(400, content.problem);
}

/** Tells `prune` which cassette the request probably meant, before the run can end. */
function unrecorded(question: Question): Source {
  const { arrival, services } = question;
  const { settings } = arrival.scope;
  const { content, operation } = arrival.call;
  refuseBadBody(arrival.call);
  if (operation.endpoint && operation.format && !content.json && !operation.action?.takesAnyBody)
    throw new Refusal(400, "The body is not a valid JSON object.");
  const source = (settings.strict ? undefined : emulated(question)) ?? miss(question, settings.strict);
  const report = services.cassettes?.onNearMiss;
  if (!report) return source;
  const open: Source["open"] = async (playing) => {
    const nearest = await nearestTo(arrival.call, services, settings);
    if (nearest?.isNear) report(nearest.contrast.turn.path);
    if (nearest?.nearer) report(nearest.nearer.path);
    return source.open(playing);
  };
  return { ...source, open };
}

/** The emulator's answer, to a rule's reply if there is one. */
function emulated({ arrival, services, reply }: Question): Source | undefined {
  const { call, scope } = arrival;
  refuseBadBody(call);
  const { seed, pace } = scope.settings;
  const canned = reply && (() => fixedReplyOf(reply, call));
  const emulation = { seed, pace, scope, storage: storageFor(arrival, services), canned };
  return (typeof reply === "object" && "http" in reply ? writtenSource : emulatedSource)(call, emulation);
}

function miss({ arrival: { call, scope }, services }: Question, isStrict: boolean): Source {
  return missing(() => explainMiss(call, scope.settings, services, isStrict), isStrict);
}
