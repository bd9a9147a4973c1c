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
import { type HttpReply, httpReplyTo } from "./http-reply.js";

type RuleAnswer = () => CannedReply | HttpReply | Promise<CannedReply | HttpReply>;

interface Emulation {
  readonly seed: number;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly scope: SourceScope;
  /** A rule's reply. It is asked for only once the request is admitted. */
  readonly canned: RuleAnswer | undefined;
}

/** Whether a rule's text or tool calls have a meaning here. */
export function takesCannedReply({ operation, profile, content }: Call): boolean {
  if (operation.codec) return true;
  const action = continuousRoute(profile, content.stored.method, content.stored.path)?.action;
  return action === "start" || action === "context";
}

/** A rule's whole response, for any path. None of the provider's checks apply. */
export function writtenSource(call: Call, answer: RuleAnswer): Source {
  const open = async (): Promise<Opened> => {
    const given = await answer();
    if ("http" in given) return { reply: httpReplyTo(call, given) };
    throw new Error(`${call.content.stored.path} generates no text, so a reply to it must be { http }`);
  };
  // Only the reply can tell whether it is a stream.
  return { name: "rule", isStream: true, isLive: false, open };
}

/** The emulator's answer, if it has one for this path. Throws a `Refusal` where the provider would refuse. */
export function emulatedSource(call: Call, emulation: Emulation): Source | undefined {
  const { profile, operation, content } = call;
  const { endpoint, codec, action, body, params, style } = operation;
  const { method, path } = content.stored;
  const { pace, clock, scope } = emulation;
  if (emulation.canned && !takesCannedReply(call)) return writtenSource(call, emulation.canned);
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
      const answer = (given: CannedReply | HttpReply | undefined): Reply | Promise<Reply> =>
        given && "http" in given ? httpReplyTo(call, given) : make(given, playing);
      const reply = canned instanceof Promise ? canned.then(answer) : answer(canned);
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
