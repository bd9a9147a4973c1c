import { embed } from "../../generator/embeddings.js";
import type { Codec } from "../../protocols/codec.js";
import { type ContinuousRoute, continuousRoute } from "../../protocols/continuous.js";
import type { Handler } from "../../protocols/protocol.js";
import { checkKey, checkMode } from "../../providers/access.js";
import { Refusal } from "../../support/errors.js";
import { Random } from "../../support/random.js";
import type { Call } from "../call.js";
import type { Source } from "../source.js";
import { ContinuousSessions } from "./continuous.js";
import { type Emulation, opened, randomFor, sourceOf } from "./emulation.js";
import { admitGeneration, checkCallModel, generate } from "./generation.js";
import { Repeats } from "./repeats.js";

const PLAIN = { isStream: false, isLive: false };

/** Whether a rule's text or tool calls have a meaning here. */
export function takesCannedReply({ operation, profile, content }: Call): boolean {
  if (operation.codec) return true;
  const action = continuousRoute(profile.continuous, content.stored.method, content.stored.path)?.action;
  return action === "start" || action === "context";
}

/** A rule's whole response, for any path. None of the provider's checks apply. */
export function writtenSource(call: Call, emulation: Emulation): Source {
  // Only the reply can tell whether it is a stream.
  return sourceOf(call, emulation, { isStream: true, isLive: false }, () => {
    throw new Error(`${call.content.stored.path} generates no text, so a reply to it must be { http }`);
  });
}

function sessionSource(call: Call, route: ContinuousRoute, emulation: Emulation): Source {
  const { profile, operation, apiKey } = call;
  const { pace, scope, storage } = emulation;
  const sessions = scope.resource(ContinuousSessions);
  if (route.action === "stop") return sourceOf(call, emulation, PLAIN, () => opened(sessions.stop(route.id)));
  if (route.action === "context") {
    return sourceOf(call, emulation, PLAIN, (canned) =>
      opened(sessions.addContext(route.id, operation.body, canned)),
    );
  }
  checkCallModel(call);
  checkMode(profile, apiKey, operation.body.mode);
  return sourceOf(call, emulation, { isStream: true, isLive: true }, (canned, { signal }) => {
    const random = randomFor(call, emulation);
    return opened(
      sessions.start({
        profile,
        request: operation.body,
        random,
        pace,
        clock: storage.clock,
        signal,
        canned,
      }),
    );
  });
}

function generationSource(call: Call, codec: Codec, emulation: Emulation): Source {
  const { pace, scope, storage } = emulation;
  const { recalled, operation } = call;
  if (recalled?.refusal && operation.endpoint) throw recalled.refusal;
  admitGeneration(call, codec);
  return sourceOf(call, emulation, { isStream: operation.framing !== undefined, isLive: false }, (canned) => {
    // What is stored, or added to a session, needs an id of its own.
    const isKept = recalled ?? storage.connection;
    const { repeat, giveBack } = (isKept && scope.resource(Repeats).count(call.shape.fingerprint)) ?? {};
    const generation = {
      canned,
      random: randomFor(call, emulation),
      pace,
      clock: storage.clock,
      scope,
      repeat,
    };
    return { reply: generate(call, codec, generation), giveBack: recalled && giveBack };
  });
}

function handlerSource(call: Call, handle: Handler, emulation: Emulation): Source {
  const { content, headers, profile: provider, operation, base, send } = call;
  const { body, params, style, framing } = operation;
  const { seed, scope, storage } = emulation;
  const newId = (): string => {
    const { fingerprint } = call.shape;
    return new Random([seed, fingerprint, scope.resource(Repeats).count(fingerprint).repeat]).id();
  };
  const request = { request: content.stored, bytes: content.raw.bytes, headers, body, params, base };
  const answer = handle({ ...request, provider, style, storage, embed, newId, send });
  return sourceOf(call, emulation, { isStream: framing !== undefined, isLive: false }, async () => {
    const reply = await answer();
    return opened({
      ...reply,
      headers: { ...style.requestIdHeaders(randomFor(call, emulation).id()), ...reply.headers },
    });
  });
}

/** The emulator's answer, if it has one for this path. Throws a `Refusal` where the provider would refuse. */
export function emulatedSource(call: Call, emulation: Emulation): Source | undefined {
  const { profile, operation, content } = call;
  const { endpoint, codec, action, style } = operation;
  const { method, path } = content.stored;
  if (emulation.canned && !takesCannedReply(call)) return writtenSource(call, emulation);
  const route = endpoint ? undefined : continuousRoute(profile.continuous, method, path);
  // A rule may answer for a generic provider, but not on a path that a known one lacks.
  const isGenericRule = emulation.canned && codec && Object.keys(profile.routes).length === 0;
  if (!endpoint && !route && !isGenericRule) return undefined;
  checkKey(profile, call.apiKey, style);
  const needsBody = method === "POST" && route?.action !== "stop" && !action?.takesAnyBody;
  if (needsBody && !content.json) throw new Refusal(400, "The body is not valid JSON, or not a JSON object.");
  if (route) return sessionSource(call, route, emulation);
  if (codec) return generationSource(call, codec, emulation);
  return action?.handle && handlerSource(call, action.handle, emulation);
}
