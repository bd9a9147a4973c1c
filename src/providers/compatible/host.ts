import { type Dialect, STANDARD_DIALECT } from "../../protocols/dialect.js";
import type { Routes } from "../../protocols/operation.js";
import { genericProfile } from "../generic.js";
import type { Profile, RequestHead } from "../profile.js";

/** A host of a format that we know, in the values that set it apart. */
export interface CompatibleHost extends Partial<Omit<Profile, "dialect">> {
  readonly name: string;
  /** The base URL that its documentation gives to OpenAI's SDK. */
  readonly url: string;
  /** The paths below `url`, beside Chat and the list of models. */
  readonly api?: Routes;
  /** Set to false if it generates no text. */
  readonly hasChat?: boolean;
  /** Other base paths that have the same API. */
  readonly alsoAt?: readonly string[];
  readonly dialect?: Partial<Dialect>;
}

const CHAT: Routes = { "/chat/completions": "chat", "/models": "models" };

const firstStep = (path: string): string | undefined => /^\/[^/?]*/.exec(path)?.[0];

/**
 * Some of a host's SDKs add its base path to the URL that they are given, and some expect it there already.
 * So its API is served both with and without that path, and one base URL suits them all.
 */
export function compatibleHost({
  url,
  api,
  hasChat = true,
  alsoAt = [],
  dialect,
  ...host
}: CompatibleHost): Profile {
  const [, origin = "", ownHost = "", basePath = ""] = /^(https:\/\/([^/]+))(.*)$/.exec(url) ?? [];
  const hosts = [ownHost, ...(host.hosts ?? [])];
  const paths = Object.entries({ ...(hasChat ? CHAT : {}), ...api });
  const shortBases = basePath.endsWith("/v1") ? ["", "/v1"] : [""];
  const routes = { ...host.routes };
  for (const base of [basePath, ...alsoAt, ...shortBases])
    for (const [path, endpoint] of paths) routes[base + path] ??= endpoint;

  const upstreamFor = ({ target, headers }: RequestHead): string => {
    if (hosts.includes(headers.host as string)) return `https://${headers.host}`;
    const step = firstStep(target);
    const isShort = shortBases.includes(step as string) || paths.some(([path]) => firstStep(path) === step);
    return isShort ? url : origin;
  };
  return {
    ...genericProfile(host.name),
    requireKey: true,
    lenient: true,
    withheldVariables: [],
    ...host,
    hosts,
    routes,
    upstreamFor,
    dialect: { ...STANDARD_DIALECT, chatReasoning: true, chatDoneAfterError: false, ...dialect },
  };
}

/** For `byModel`: these reason unless a request tells them not to. */
export function reasoners(models: string, dialect?: Partial<Dialect>): Profile["byModel"][number] {
  return { models: models.split(/\s+/), reasoning: "by-default", dialect };
}

export const STORED_RESPONSES: Routes = { "/responses": "responses", "/responses/{id}": "stored_responses" };

/** Responses where open models are served: nothing is stored, and reasoning is shown whole. */
export const OPEN_RESPONSES = { responsesStore: false, responsesRawReasoning: true };

/** Parts of `chatFields` that several hosts share. */
export const FINGERPRINT = { system_fingerprint: "fp_0a1b2c3d4e" };
export const NUMBERED_CALLS = { "tool_calls[]": { index: "{position}" } };
/** What only OpenAI's messages have. */
export const PLAIN_MESSAGE = { annotations: null, refusal: null };
export const PLAIN_USAGE = { prompt_tokens_details: null, completion_tokens_details: null };
export const TOKEN_COUNT = { prompt_tokens: "{tokens}", completion_tokens: 0, total_tokens: "{tokens}" };
/** A part of `responsesBodyFields`. */
export const CACHE_RETENTION = { "prompt_cache_retention?": "in_memory" };
