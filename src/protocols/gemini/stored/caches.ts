import { CREATED_BASE } from "../../../core/answer.js";
import { jsonReply } from "../../../core/reply.js";
import { inputTokens } from "../../../core/tokens.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { asString } from "../../common/lenient.js";
import { timeAfter } from "../../common/time.js";
import type { Action, Handler } from "../../protocol.js";
import type { Recalled, Storage } from "../../state.js";
import { fieldsOf, listOf } from "../fields.js";
import { readPrompt } from "../prompt.js";
import {
  collectionAt,
  type NamedResource,
  nameIn,
  newName,
  Resources,
  resourceIn,
  TIMES,
} from "./resources.js";

/** What a request cannot have of its own if it names a cache. */
const CACHED_SETUP = ["systemInstruction", "tools", "toolConfig"];

interface Cache extends NamedResource {
  readonly request: JsonObject;
  readonly tokens: number;
  expireTime: string;
}

function expiryOf({ ttl, expireTime }: JsonObject): string {
  const asked = asString(expireTime);
  const seconds = asked
    ? Date.parse(asked) / 1000 - CREATED_BASE
    : Number(/^(\d{1,11}(?:\.\d+)?)s$/.exec(`${ttl ?? "3600s"}`)?.[1]);
  if (Number.isNaN(seconds)) throw new Refusal(400, `Invalid value at '${asked ? "expire_time" : "ttl"}'.`);
  return timeAfter(seconds);
}

const create: Handler = (context) => {
  const request = fieldsOf(context.body);
  const { model, displayName = "" } = request;
  if (typeof model !== "string")
    throw new Refusal(400, "* CreateCachedContentRequest.cached_content.model: a model is required.\n");
  const expireTime = expiryOf(request);
  return () => {
    const id = newName(nameIn(context), context);
    const tokens = inputTokens(readPrompt(request));
    const usageMetadata = { totalTokenCount: tokens };
    const describe = (): JsonObject => ({
      name: id,
      model,
      ...TIMES,
      expireTime: cache.expireTime,
      displayName,
      usageMetadata,
    });
    const cache: Cache = { id, request, tokens, expireTime, describe };
    context.storage.resource(Resources).add(cache, context.bytes.length);
    return jsonReply(describe());
  };
};

const update: Handler = (context) => {
  const cache = resourceIn<Cache>(context);
  const expireTime = expiryOf(fieldsOf(context.body));
  return () => jsonReply(Object.assign(cache, { expireTime }).describe());
};

export const CACHES: readonly Action[] = [
  { method: "POST", handle: create },
  { method: "PATCH", suffix: "/{id}", handle: update },
  ...collectionAt("", "cachedContents"),
];

/** A request, after the cached content that it names. One that was not made here adds nothing. */
export function recall(body: JsonObject, storage: Storage): Recalled | undefined {
  const name = asString(body.cachedContent ?? body.cached_content);
  const cache = name === undefined ? name : (storage.resource(Resources).get(name) as Cache | undefined);
  if (!cache?.request) return undefined;
  const own = fieldsOf(body);
  const setup = Object.fromEntries(CACHED_SETUP.map((field) => [field, cache.request[field]]));
  const message =
    "CachedContent can not be used with GenerateContent request setting system_instruction, tools or tool_config.";
  return {
    body: { ...own, ...setup, contents: [...listOf(cache.request.contents), ...listOf(own.contents)] },
    history: undefined,
    cachedTokens: cache.tokens,
    refusal: CACHED_SETUP.some((field) => listOf(own[field]).length > 0)
      ? new Refusal(400, message)
      : undefined,
    remember: (reply) => ({ reply }),
  };
}
