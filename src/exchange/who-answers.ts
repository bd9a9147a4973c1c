import { Refusal } from "../core/errors.js";
import { type Lookup, NO_CASSETTE } from "../matching/finder.js";
import { fixedReplyOf, type Rule } from "../scopes/rule.js";
import { speedOf } from "../scopes/settings.js";
import type { Call } from "../sources/call.js";
import { asRecorded } from "../sources/cassette/as-recorded.js";
import { download } from "../sources/emulated/downloads.js";
import { emulatedSource, writtenSource } from "../sources/emulated/source.js";
import { recorderFor, requestOf } from "../sources/look-up.js";
import { missing, type Source } from "../sources/source.js";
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
  const linked = download(question.arrival.call);
  if (linked) return linked;
  const { action } = question.arrival.call.operation;
  if (question.reply || action?.isTelemetry) return emulated(question) ?? miss(question, false);
  return (
    replayed(question) ?? live(question) ?? inDoubt(question) ?? converted(question) ?? unrecorded(question)
  );
}

function replayed(question: Question): Source | undefined {
  const {
    arrival: { call, scope, session },
    services,
    lookup,
  } = question;
  if (lookup.kind !== "match") return undefined;
  const recorder = recorderFor(call, scope, services);
  // A handshake does not tell which conversation is to come, so while recording every session goes live.
  if (recorder && (session || !recorder.mayReplay(lookup.file, call, scope))) return undefined;
  const source =
    session?.replayed(lookup) ??
    services.cassettes?.replays.source(lookup, call, scope, {
      isConverted: false,
      speed: speedOf(scope.settings),
    });
  // An answer that is not safe in this folder is recorded anew, beside the old one.
  return recorder && source?.name === "miss" ? live({ ...question, lookup: NO_CASSETTE }) : source;
}

function live({ arrival, services, lookup }: Question): Source | undefined {
  const { call, scope, session } = arrival;
  const { cassettes } = services;
  const recorder = recorderFor(call, scope, services);
  if (!recorder || !cassettes || lookup.kind === "unreadable") return undefined;
  arrival.authorizeLive();
  const match = lookup.kind === "match" ? lookup : undefined;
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

function refuseBadBody({ content, operation }: Call): void {
  if (content.problem && !operation.action?.takesAnyBody) throw new Refusal(400, content.problem);
}

/** A bad body is refused only now: some clients label any upload as JSON, so a live provider is left to judge. */
function inDoubt({ arrival: { call }, services, lookup }: Question): Source | undefined {
  const { content, operation } = call;
  refuseBadBody(call);
  if (lookup.kind === "unreadable")
    return missing(async () => explainUnreadable(call, lookup.problems), true);
  if (lookup.kind === "disputed") {
    for (const { path } of lookup.files) services.cassettes?.onNearMiss?.(path);
    return missing(async () => explainDispute(call, lookup.files, services), true);
  }
  if (operation.endpoint && operation.format && !content.json && !operation.action?.takesAnyBody)
    throw new Refusal(400, "The body is not a valid JSON object.");
  return undefined;
}

function converted({ arrival: { call, scope }, services, lookup }: Question): Source | undefined {
  if (lookup.kind !== "convertible" || (scope.settings.strict && !lookup.loosened.includes("order")))
    return undefined;
  return services.cassettes?.replays.source(lookup, call, scope, {
    isConverted: true,
    speed: speedOf(scope.settings),
  });
}

/** Tells `prune` which cassette the request probably meant, before the run can end. */
function unrecorded(question: Question): Source {
  const { arrival, services } = question;
  const { settings } = arrival.scope;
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
