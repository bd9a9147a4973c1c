import type { Clock } from "../../core/clock.js";
import { Refusal } from "../../core/errors.js";
import { Random } from "../../core/random.js";
import type { Reply } from "../../core/reply.js";
import type { CannedReply } from "../../generator/canned-reply.js";
import { embed } from "../../generator/embeddings.js";
import type { Pace } from "../../generator/pace.js";
import { checkKey, checkMode } from "../../providers/admission.js";
import type { Call } from "../call.js";
import type { Opened, Playing, Source, SourceScope } from "../source.js";
import { ContinuousSessions, continuousRoute } from "./continuous.js";
import { admitGeneration, checkCallModel, generate } from "./generation.js";

interface Emulation {
  readonly seed: number;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly scope: SourceScope;
  /** A rule's reply. It is asked for only once the request is admitted. */
  readonly canned: (() => CannedReply | Promise<CannedReply>) | undefined;
}

/** Whether a rule's reply has a meaning here. */
export function takesCannedReply({ operation, profile, content }: Call): boolean {
  if (operation.codec) return true;
  const action = continuousRoute(profile, content.stored.method, content.stored.path)?.action;
  return action === "start" || action === "context";
}

/** The emulator's answer, if it has one for this path. Throws a `Refusal` where the provider would refuse. */
export function emulatedSource(call: Call, emulation: Emulation): Source | undefined {
  const { profile, operation, content } = call;
  const { endpoint, codec, action, body, params, style } = operation;
  const { method, path } = content.stored;
  const { pace, clock, scope } = emulation;
  const route = endpoint ? undefined : continuousRoute(profile, method, path);
  // A rule may answer for a generic provider, but not on a path that a known one lacks.
  const isGenericRule = emulation.canned && codec && Object.keys(profile.routes).length === 0;
  if (!endpoint && !route && !isGenericRule) return undefined;
  checkKey(profile, call.apiKey);
  const needsBody = method === "POST" && route?.action !== "stop";
  if (needsBody && !content.json) throw new Refusal(400, "The body is not valid JSON, or not a JSON object.");

  const source = (
    isStream: boolean,
    make: (canned: CannedReply | undefined, playing: Playing) => Reply | Promise<Reply>,
  ): Source => ({
    name: emulation.canned ? "rule" : "generated",
    isStream,
    isLive: route?.action === "start",
    open(playing): Opened | Promise<Opened> {
      const canned = emulation.canned?.();
      const reply =
        canned instanceof Promise ? canned.then((given) => make(given, playing)) : make(canned, playing);
      return reply instanceof Promise ? reply.then((made) => ({ reply: made })) : { reply };
    },
  });
  const random = (): Random => new Random([emulation.seed, content.shape.fingerprint]);

  if (route) {
    const sessions = scope.resource(ContinuousSessions);
    if (route.action === "stop") return source(false, () => sessions.stop(route.id));
    if (route.action === "context")
      return source(false, (canned) => sessions.addContext(route.id, body, canned));
    checkCallModel(call);
    checkMode(profile, call.apiKey, body.mode);

    return source(true, (canned, { signal }) =>
      sessions.start({ profile, request: body, random: random(), pace, clock, signal, canned }),
    );
  }
  if (codec) {
    admitGeneration(call, codec);
    return source(operation.framing !== undefined, (canned) =>
      generate(call, codec, { canned, random: random(), pace, clock, scope }),
    );
  }
  const context = {
    request: content.stored,
    headers: call.headers,
    body,
    params,
    provider: profile,
    style,
    embed,
  };
  const answer = action?.handle?.(context);
  return (
    answer &&
    source(false, async () => {
      const reply = await answer();
      return { ...reply, headers: { ...style.requestIdHeaders(random().id()), ...reply.headers } };
    })
  );
}
