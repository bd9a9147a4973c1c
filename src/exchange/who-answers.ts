import type { Lookup } from "../cassettes/store.js";
import { reportMiss } from "../cassettes/usage.js";
import { Refusal } from "../core/errors.js";
import { errorReply } from "../protocols/error-reply.js";
import type { Rule } from "../scopes/rule.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import type { Source } from "../sources/source.js";
import { emulationFor } from "./emulation.js";
import { explainMiss, explainUnreadable } from "./miss.js";
import type { Services } from "./services.js";

export const NO_CASSETTE: Lookup = { kind: "none" };

export function lookUp(
  { content }: Call,
  scope: Scope,
  { cassettes, contents }: Services,
): Lookup | Promise<Lookup> {
  if (!cassettes) return NO_CASSETTE;
  const { folder } = scope.settings;
  const revision = cassettes.store.revision();
  const last = content.lastLookup;
  if (last?.revision === revision && last.folder === folder) return last.lookup;
  const remember = (lookup: Lookup): Lookup => {
    if (lookup.kind !== "match") return lookup;
    content.lastLookup = { revision, folder, lookup };
    if (!last) contents.remember(content);
    return lookup;
  };
  const found = cassettes.store.find(content, folder);
  return found instanceof Promise ? found.then(remember) : remember(found);
}

export interface Question {
  readonly call: Call;
  readonly scope: Scope;
  readonly reply: Rule["reply"];
  readonly lookup: Lookup;
  /** Throws a `Refusal` if this caller may not spend the recorder's key. */
  readonly authorizeLive: () => void;
  /** Told why there is no answer. */
  readonly onMiss: (message: string) => void;
}

/** First match wins: a rule's reply, a cassette, the live provider, a generated answer. Throws a `Refusal`. */
export function whoAnswers(question: Question, services: Services): Source {
  const { call, scope, reply, lookup } = question;
  const { cassettes } = services;
  const { strict, folder } = scope.settings;
  const emulate = (): Source | undefined => emulationFor(call, scope, reply, services);
  const recorder =
    scope.mayGoLive && services.recorder?.records(call.profile.name) ? services.recorder : undefined;
  const match = lookup.kind === "match" ? lookup.file : undefined;

  if (match && !reply && cassettes && (!recorder || recorder.mayReplay(match))) {
    return cassettes.replays.source(match, call, scope, false);
  }
  if (call.content.problem) throw new Refusal(400, call.content.problem);
  if (reply) return emulate() ?? miss(question, services, false, () => explainMiss(call, services, false));
  if (lookup.kind === "unreadable") {
    return miss(question, services, true, async () => explainUnreadable(call, lookup.problems));
  }
  if (recorder) {
    question.authorizeLive();
    return recorder.source(call, { owner: scope, folder, file: match });
  }
  if (call.operation.endpoint && call.operation.format && !call.content.json)
    throw new Refusal(400, "The body is not a valid JSON object.");
  if (!strict && lookup.kind === "convertible" && cassettes && call.operation.codec) {
    return cassettes.replays.source(lookup.file, call, scope, true);
  }
  const generated = strict ? undefined : emulate();
  return generated ?? miss(question, services, strict, () => explainMiss(call, services, strict));
}

/** A 404, which SDKs do not retry. */
function miss(
  question: Question,
  services: Services,
  failsRun: boolean,
  explain: () => Promise<string>,
): Source {
  const { call, scope, onMiss } = question;
  const open: Source["open"] = async () => {
    if (failsRun) {
      services.totals.misses++;
      reportMiss();
    }
    const message = call.redactorFrom(services.redactor).text(await explain());
    onMiss(message);
    scope.report(message);
    return { reply: errorReply(call.operation.style, 404, message, { code: "cassette_miss" }) };
  };
  return { name: "miss", isStream: false, isLive: false, open };
}
