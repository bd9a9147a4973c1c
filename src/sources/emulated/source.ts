import { unescape as unescapePath } from "node:querystring";
import type { Clock } from "../../core/clock.js";
import { Refusal } from "../../core/errors.js";
import { frameOf } from "../../core/frame.js";
import type { Prompt } from "../../core/prompt.js";
import { Random } from "../../core/random.js";
import { JSON_TYPE, plainReply, type Reply, SSE_TYPE } from "../../core/reply.js";
import { inputTokens } from "../../core/tokens.js";
import type { CannedReply } from "../../generator/canned-reply.js";
import { composeAnswer } from "../../generator/compose.js";
import { embeddingsBody } from "../../generator/embeddings.js";
import { modelsBody } from "../../generator/models.js";
import { type Pace, pacedStream, plainDuration } from "../../generator/pace.js";
import { validateCountTokens } from "../../protocols/anthropic/messages/request.js";
import type { Codec } from "../../protocols/codec.js";
import { CODECS } from "../../protocols/index.js";
import { checkContext, checkKey, checkMode, checkModel, checkRequest } from "../../providers/admission.js";
import { requestIdHeader, styleOf } from "../../providers/error-reply.js";
import type { Call } from "../call.js";
import type { Opened, Playing, Source } from "../source.js";
import { type ContinuousSessions, continuousRoute } from "./continuous.js";

interface Emulation {
  readonly seed: number;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly sessions: () => ContinuousSessions;
  /** A rule's reply. It is asked for only once the request is admitted. */
  readonly canned: (() => CannedReply | Promise<CannedReply>) | undefined;
}

const PREFIX_ADVICE =
  " A path with no provider is Leiolai's (/v1) or Avey's (/llm); for the others, begin it with /openai or /anthropic.";

/** Whether a rule's reply has a meaning here. */
export function takesCannedReply({ format, profile, content }: Call): boolean {
  if (format) return true;
  const action = continuousRoute(profile, content.stored.method, content.stored.path)?.action;
  return action === "start" || action === "context";
}

/** The emulator's answer, if it has one for this path. Throws a `Refusal` where the provider would refuse. */
export function emulatedSource(call: Call, emulation: Emulation): Source | undefined {
  const { profile, endpoint, codec, content } = call;
  const { method, path } = content.stored;
  const route = endpoint ? undefined : continuousRoute(profile, method, path);
  // A rule may answer for a generic provider, but not on a path that a known one lacks.
  const isGenericRule = emulation.canned && codec && Object.keys(profile.routes).length === 0;
  if (!endpoint && !route && !isGenericRule) return undefined;
  checkKey(profile, call.apiKey);
  const needsBody = method === "POST" && route?.action !== "stop";
  if (needsBody && !content.json) throw new Refusal(400, "The body is not valid JSON, or not a JSON object.");

  const source = (
    isStream: boolean,
    make: (canned: CannedReply | undefined, playing: Playing) => Reply,
  ): Source => ({
    name: emulation.canned ? "rule" : "generated",
    isStream,
    isLive: route?.action === "start",
    open(playing): Opened | Promise<Opened> {
      const canned = emulation.canned?.();
      if (canned instanceof Promise) return canned.then((given) => ({ reply: make(given, playing) }));
      return { reply: make(canned, playing) };
    },
  });
  const random = (): Random => new Random([emulation.seed, content.shape.fingerprint]);

  if (route) {
    const sessions = emulation.sessions();
    if (route.action === "stop") return source(false, () => sessions.stop(route.id));
    if (route.action === "context")
      return source(false, (canned) => sessions.addContext(route.id, call.body, canned));
    checkCallModel(call);
    checkMode(profile, call.apiKey, call.body.mode);
    const { pace, clock } = emulation;
    return source(true, (canned, { signal }) =>
      sessions.start({ profile, request: call.body, random: random(), pace, clock, signal, canned }),
    );
  }
  if (codec) {
    const prompt = admitGeneration(call, codec);
    return source(prompt.stream, (canned) => generate(call, codec, canned, random(), emulation.pace));
  }
  const body = auxiliaryBody(call);
  return source(false, () => plainReply(200, body, requestIdHeader(profile.style, random().id())));
}

function checkCallModel({ profile, body, isBare }: Call): void {
  checkModel(profile, body.model, isBare ? PREFIX_ADVICE : "");
}

function admitGeneration(call: Call, { format }: Codec): Prompt {
  const { profile, body, apiKey } = call;
  // A wrong model usually means a wrong base URL, and explains whatever else is wrong.
  checkCallModel(call);
  checkRequest(profile, format, body);
  checkMode(profile, apiKey, body.mode);
  checkContext(profile, format, call.inputTokens);
  return call.prompt as Prompt;
}

function generate(
  call: Call,
  codec: Codec,
  canned: CannedReply | undefined,
  random: Random,
  pace: Pace,
): Reply {
  const { profile, codecContext } = call;
  const { format } = codec;
  const prompt = call.prompt as Prompt;
  const answer = composeAnswer({ prompt, format, profile, canned, random, inputTokens: call.inputTokens });
  const headers = requestIdHeader(styleOf(profile, format), answer.id);
  if (prompt.stream) {
    headers["content-type"] = SSE_TYPE;
    headers["cache-control"] = "no-cache";
    const body = pacedStream(codec.encodeStream(answer, codecContext), pace, random);
    return { status: 200, headers, headAt: 0, body, isStream: true };
  }
  headers["content-type"] = JSON_TYPE;
  const tokens = answer.usage.output;
  const headAt = plainDuration(tokens, pace);
  const frames = [frameOf(headAt, codec.encodePlain(answer, codecContext), { tokens })];
  return { status: 200, headers, headAt, body: { frames, ending: "finish" }, isStream: false };
}

function auxiliaryBody({ endpoint, profile, body, content }: Call): string {
  if (endpoint === "embeddings") return embeddingsBody(body);
  if (endpoint === "count_tokens") {
    validateCountTokens(body);
    return JSON.stringify({ input_tokens: inputTokens(CODECS.messages.readPrompt(body)) });
  }
  const { path } = content.stored;
  return modelsBody(
    profile,
    profile.routes[path] ? undefined : unescapePath(path.slice(path.lastIndexOf("/") + 1)),
  );
}
