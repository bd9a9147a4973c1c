import { Refusal } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Codec } from "../protocols/codec.js";
import type { Format } from "../protocols/index.js";
import { CODECS } from "../protocols/index.js";
import type { Profile } from "./profile.js";

const UNRESTRICTED = "unrestricted";

export function checkKey(profile: Profile, key: string | undefined): void {
  if (key || !profile.requireKey) return;
  throw new Refusal(
    401,
    "No API key was given. Send any key, as 'Authorization: Bearer KEY' or 'x-api-key: KEY'.",
  );
}

/** `advice` is added to the message of a 404. */
export function checkModel(profile: Profile, model: unknown, advice: string): void {
  if (typeof model !== "string")
    throw new Refusal(400, "Missing required parameter: 'model'.", { param: "model" });
  if (profile.anyModel || profile.models.includes(model)) return;
  const served = `${profile.name} serves ${profile.models.join(", ")}.`;
  throw new Refusal(404, `The model \`${model.slice(0, 100)}\` does not exist: ${served}${advice}`, {
    param: "model",
    code: "model_not_found",
  });
}

export function checkMode({ modes }: Profile, key = "", mode: unknown): void {
  if (!modes) return;
  const listedKind = Object.hasOwn(modes.keys, key) ? modes.keys[key] : undefined;
  const kind = listedKind ?? modes.names.find((name) => key.includes(name)) ?? UNRESTRICTED;
  const allowed = kind === UNRESTRICTED ? modes.names : [kind];
  if (mode == null ? kind !== UNRESTRICTED : allowed.includes(mode as string)) return;
  const choices = allowed.map((name) => `"${name}"`).join(" or ");
  const message =
    kind === UNRESTRICTED
      ? `An Unrestricted key needs 'mode': send ${choices}. To pose as a restricted key, which may leave it out, use a key whose text contains ${choices}.`
      : `This key is restricted to the 'mode' ${choices}: send that, or leave it out. To pose as another kind, use a key whose text contains that mode, or none for Unrestricted.`;
  throw new Refusal(400, message, { param: "mode" });
}

/** Refuses a generation request that the provider would. */
export function checkRequest(profile: Profile, format: Format, request: JsonObject): void {
  const accepted = format === "responses" ? profile.responsesFields : null;
  const unlisted = accepted && Object.keys(request).find((field) => !accepted.includes(field));
  if (unlisted) {
    throw new Refusal(
      400,
      `Unsupported parameter: '${unlisted}'. The supported ones are ${accepted.join(", ")}.`,
      {
        param: unlisted,
        code: "unsupported_parameter",
      },
    );
  }
  profile.restrict?.(format, request, profile);
  CODECS[format].validate(request);
  checkEffort(profile, format, request);
}

function checkEffort({ efforts }: Profile, format: Format, request: JsonObject): void {
  if (!efforts || (format !== "chat" && format !== "responses")) return;
  const nested = (request.reasoning as { effort?: unknown } | null | undefined)?.effort;
  if (format === "chat" && nested != null) {
    throw new Refusal(400, "Chat Completions takes 'reasoning_effort', not 'reasoning'.", {
      param: "reasoning",
    });
  }
  const [param, effort] =
    format === "chat" ? ["reasoning_effort", request.reasoning_effort] : ["reasoning.effort", nested];
  if (effort == null || efforts.includes(effort as string)) return;
  throw new Refusal(400, `Invalid '${param}': expected one of ${efforts.join(", ")}.`, { param });
}

export function checkContext({ contextTokens }: Profile, { inputField: param }: Codec, tokens: number): void {
  if (contextTokens === null || tokens <= contextTokens) return;

  throw new Refusal(400, `The context is ${contextTokens} tokens, but '${param}' takes about ${tokens}.`, {
    param,
    code: "context_length_exceeded",
  });
}
