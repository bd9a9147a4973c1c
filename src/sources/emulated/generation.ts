import type { Answer } from "../../core/answer.js";
import type { Clock } from "../../core/clock.js";
import { frameOf } from "../../core/frame.js";
import type { Prompt } from "../../core/prompt.js";
import { JSON_TYPE, type Reply } from "../../core/reply.js";
import { clearlyExceeds } from "../../core/tokens.js";
import type { CannedReply } from "../../generator/canned-reply.js";
import { composeAnswer } from "../../generator/compose.js";
import { type Pace, paceAfter, pacedFile, pacedStream, plainDuration } from "../../generator/pace.js";
import { checkModel, refusalsOf } from "../../protocols/admission.js";
import type { Codec, CodecContext } from "../../protocols/codec.js";
import { shownLimitHeaders } from "../../protocols/common/shown-limits.js";
import { refuseMissing } from "../../protocols/common/validation.js";
import type { Format } from "../../protocols/index.js";
import { factsOf } from "../../protocols/models/facts.js";
import { checkMode } from "../../providers/access.js";
import { BARE_PATH_ADVICE } from "../../providers/index.js";
import type { Random } from "../../support/random.js";
import type { Call } from "../call.js";
import type { SourceScope } from "../source.js";
import { linkTo } from "./downloads.js";
import { InlineFiles } from "./inline-files.js";
import { PromptCache } from "./prompt-cache.js";

/** No model caches a shorter prompt. */
const LEAST_CACHED = 512;

export function checkCallModel({ profile, operation: { model, style, codec }, isBare }: Call): void {
  if (model !== undefined)
    checkModel({ provider: profile, style, codec }, model, isBare ? BARE_PATH_ADVICE : "");
  // Where there is a codec, it says whether a request may leave its model out.
  else if (!codec || !profile.anyModel) refuseMissing("model");
}

export function admitGeneration(call: Call, codec: Codec): void {
  const { profile, apiKey, headers, history } = call;
  const { body, format, style } = call.operation;
  // A wrong model usually means a wrong base URL, and explains whatever else is wrong.
  checkCallModel(call);
  profile.restrict?.(format as Format, body, profile);
  codec.validate(body, { provider: profile, headers, history });
  checkMode(profile, apiKey, body.mode);
  const limit = exceededContext(call, codec);
  if (limit !== undefined) {
    const overflow = {
      tokens: Math.max(call.inputTokens, limit + 1),
      limit,
      param: codec.conversation.messages,
    };
    throw refusalsOf(style, codec).contextOverflow(overflow);
  }
}

/** The profile's own limit is exact. A model's is only applied where the estimate cannot be wrong. */
function exceededContext(call: Call, codec: Codec): number | undefined {
  const { profile, operation, headers } = call;
  if (profile.contextTokens !== null)
    return call.inputTokens > profile.contextTokens ? profile.contextTokens : undefined;
  const limit = profile.providerChecks ? factsOf(profile, operation.model)?.context : undefined;
  if (limit === undefined || codec.liftsContext?.(operation.body, headers)) return undefined;
  return clearlyExceeds(call.prompt as Prompt, call.inputTokens, limit) ? limit : undefined;
}

interface Generation {
  readonly canned: CannedReply | undefined;
  readonly random: Random;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly scope: SourceScope;
  /** How often the scope has answered this request before. */
  readonly repeat?: number | undefined;
}

function answerTo(call: Call, codec: Codec, { canned, random, clock, scope, repeat }: Generation): Answer {
  const { profile, operation, inputTokens } = call;
  const prompt = call.prompt as Prompt;
  const answer = composeAnswer({ prompt, codec, profile, canned, random, inputTokens, repeat });
  const cacheRead = call.recalled?.cachedTokens;
  if (cacheRead) return { ...answer, usage: { ...answer.usage, cacheRead } };
  const isCached = profile.promptCaching && inputTokens >= LEAST_CACHED && canned?.usage?.input === undefined;
  const prefixes = isCached
    ? codec.cachePrefixes?.(operation.body, prompt, factsOf(profile, prompt.model))
    : undefined;
  if (!prefixes?.length) return answer;
  return { ...answer, usage: scope.resource(PromptCache).charge(answer.usage, prefixes, clock.now()) };
}

function plainBody(answer: Answer, call: Call, codec: Codec): string | Buffer {
  if (!call.prompt?.outputs) return codec.encodePlain(answer, call.codecContext);
  const files = new InlineFiles();
  const context: CodecContext = {
    ...call.codecContext,
    inline: files.mark,
    linkTo: (file) => linkTo(call, file),
  };
  return files.fill(codec.encodePlain(answer, context));
}

export function generate(call: Call, codec: Codec, generation: Generation): Reply {
  const { profile, codecContext } = call;
  const { style, framing } = call.operation;
  const { random } = generation;
  const pace = paceAfter(call.inputTokens, generation.pace);
  const answer = answerTo(call, codec, generation);
  const headers = Object.assign(
    shownLimitHeaders(profile, style, call.inputTokens),
    style.requestIdHeaders(answer.id),
    codec.headers?.(answer, framing !== undefined),
  );
  if (framing) {
    headers["content-type"] = framing.contentType;
    headers["cache-control"] = "no-cache";
    const body = pacedStream(codec.encodeStream(answer, codecContext), framing, pace, random);
    const { streamComment } = profile.dialect;
    if (streamComment === null || framing.name !== "sse")
      return { status: 200, headers, headAt: 0, body, framing };
    const heartbeat = `: ${streamComment}\n\n`;
    const commented = { ...body, frames: [frameOf(0, heartbeat), ...body.frames] };
    return { status: 200, headers, headAt: 0, body: commented, framing: { ...framing, heartbeat } };
  }
  const file = codec.encodeFile?.(answer, codecContext);
  headers["content-type"] = file?.mediaType ?? JSON_TYPE;
  const tokens = answer.usage.output;
  const frames = file
    ? pacedFile(file.bytes, tokens, pace)
    : [frameOf(plainDuration(tokens, pace), plainBody(answer, call, codec), { tokens })];
  const headAt = frames[0]?.at ?? 0;
  return { status: 200, headers, headAt, body: { frames, ending: "finish" }, framing: undefined };
}
