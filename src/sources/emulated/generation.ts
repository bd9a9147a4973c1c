import type { Clock } from "../../core/clock.js";
import { frameOf } from "../../core/frame.js";
import type { Prompt } from "../../core/prompt.js";
import type { Random } from "../../core/random.js";
import { JSON_TYPE, type Reply } from "../../core/reply.js";
import type { CannedReply } from "../../generator/canned-reply.js";
import { composeAnswer } from "../../generator/compose.js";
import { type Pace, pacedStream, plainDuration } from "../../generator/pace.js";
import { checkModel, refusalsOf } from "../../protocols/admission.js";
import type { Codec } from "../../protocols/codec.js";
import { refuseMissing } from "../../protocols/common/validation.js";
import type { Format } from "../../protocols/index.js";
import { checkMode } from "../../providers/admission.js";
import type { Call } from "../call.js";
import type { SourceScope } from "../source.js";

const PREFIX_ADVICE =
  " A path with no provider is Leiolai's (/v1) or Avey's (/llm); for the others, begin it with /openai or /anthropic.";

export function checkCallModel({ profile, operation: { model, style, codec }, isBare }: Call): void {
  if (model !== undefined)
    checkModel({ provider: profile, style, codec }, model, isBare ? PREFIX_ADVICE : "");
  // Where there is a codec, it says whether a request may leave its model out.
  else if (!codec || !profile.anyModel) refuseMissing("model");
}

export function admitGeneration(call: Call, codec: Codec): void {
  const { profile, apiKey, headers } = call;
  const { body, format, style } = call.operation;
  // A wrong model usually means a wrong base URL, and explains whatever else is wrong.
  checkCallModel(call);
  profile.restrict?.(format as Format, body, profile);
  codec.validate(body, { provider: profile, headers });
  checkMode(profile, apiKey, body.mode);
  const limit = profile.contextTokens;
  if (limit !== null && call.inputTokens > limit) {
    throw refusalsOf(style, codec).contextOverflow({
      tokens: call.inputTokens,
      limit,
      param: codec.inputField,
    });
  }
}

interface Generation {
  readonly canned: CannedReply | undefined;
  readonly random: Random;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly scope: SourceScope;
}

export function generate(call: Call, codec: Codec, { canned, random, pace }: Generation): Reply {
  const { profile, codecContext } = call;
  const { style, framing } = call.operation;
  const prompt = call.prompt as Prompt;
  const answer = composeAnswer({ prompt, codec, profile, canned, random, inputTokens: call.inputTokens });
  const headers = { ...style.requestIdHeaders(answer.id), ...codec.headers?.(answer, framing !== undefined) };
  if (framing) {
    headers["content-type"] = framing.contentType;
    headers["cache-control"] = "no-cache";
    const body = pacedStream(codec.encodeStream(answer, codecContext), framing, pace, random);
    return { status: 200, headers, headAt: 0, body, framing };
  }
  headers["content-type"] = JSON_TYPE;
  const tokens = answer.usage.output;
  const headAt = plainDuration(tokens, pace);
  const frames = [frameOf(headAt, codec.encodePlain(answer, codecContext), { tokens })];
  return { status: 200, headers, headAt, body: { frames, ending: "finish" }, framing: undefined };
}
