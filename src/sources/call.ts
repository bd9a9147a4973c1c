import type { IncomingHttpHeaders } from "node:http";
import type { Matcher, NormalRequest } from "../cassettes/matcher.js";
import { type ParsedRequest, type RawRequest, requestKey } from "../cassettes/request.js";
import type { StoredRequest } from "../cassettes/schema.js";
import type { Lookup, Query } from "../cassettes/store.js";
import type { JsonObject } from "../core/json.js";
import { FORMATS, type Format, type Prompt } from "../core/prompt.js";
import { BYTES_PER_TOKEN, inputTokens } from "../core/tokens.js";
import type { Codec, CodecContext } from "../protocols/codec.js";
import { CODECS, formatOfPath } from "../protocols/index.js";
import type { Endpoint, Profile } from "../providers/profile.js";
import type { Redactor } from "../redaction/redactor.js";

/** A request's content, and what is worked out from it. One serves every call that sends the same bytes. */
export class RequestContent implements Query {
  readonly stored: StoredRequest;
  readonly json: JsonObject | undefined;
  readonly problem: string | undefined;
  lastLookup: { readonly revision: number; readonly folder: string; readonly lookup: Lookup } | undefined;
  private knownKey: string | undefined;
  private knownShape: NormalRequest | undefined;

  constructor(
    readonly raw: RawRequest,
    parsed: ParsedRequest,
    private readonly matcher: Matcher,
  ) {
    this.stored = parsed.stored;
    this.json = parsed.json;
    this.problem = parsed.problem;
  }

  get key(): string {
    this.knownKey ??= requestKey(this.stored);
    return this.knownKey;
  }

  get shape(): NormalRequest {
    this.knownShape ??= this.matcher.shapeOf(this.stored);
    return this.knownShape;
  }
}

/** The headers that carry an API key. */
export const KEY_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"] as const;

export function apiKeyOf(headers: IncomingHttpHeaders): string | undefined {
  for (const name of KEY_HEADERS) {
    const key = (headers[name] as string | undefined)?.replace(/^bearer(?:\s+|$)/i, "");
    if (key) return key;
  }
  return undefined;
}

function endpointOf({ routes }: Profile, { method, path }: StoredRequest): Endpoint | undefined {
  if (method === "POST") return routes[path] === "models" ? undefined : routes[path];
  const isModels = routes[path] === "models" || routes[path.slice(0, path.lastIndexOf("/"))] === "models";
  return method === "GET" && isModels ? "models" : undefined;
}

/** One request to a provider. */
export class Call {
  /** What the provider's profile emulates at this path. */
  readonly endpoint: Endpoint | undefined;
  /** Known also on a path that only looks like a format's, so that faults work for any provider. */
  readonly format: Format | undefined;
  readonly codec: Codec | undefined;
  private knownPrompt: Prompt | undefined;
  private knownTokens: number | undefined;

  constructor(
    readonly content: RequestContent,
    readonly headers: IncomingHttpHeaders,
    readonly profile: Profile,
    /** The URL named no provider. */
    readonly isBare: boolean,
  ) {
    const { stored } = content;
    const endpoint = endpointOf(profile, stored);
    this.endpoint = endpoint;
    if (endpoint) this.format = FORMATS.find((format) => format === endpoint);
    else this.format = stored.method === "POST" ? formatOfPath(stored.path) : undefined;
    this.codec = this.format && CODECS[this.format];
  }

  get body(): JsonObject {
    return this.content.json ?? {};
  }

  get apiKey(): string | undefined {
    return apiKeyOf(this.headers);
  }

  get prompt(): Prompt | undefined {
    this.knownPrompt ??= this.codec?.readPrompt(this.body);
    return this.knownPrompt;
  }

  get inputTokens(): number {
    const { prompt } = this;
    this.knownTokens ??= prompt
      ? inputTokens(prompt)
      : Math.ceil(this.content.raw.bytes.length / BYTES_PER_TOKEN);
    return this.knownTokens;
  }

  get codecContext(): CodecContext {
    return { dialect: this.profile.dialect, request: this.body };
  }

  /** `redactor`, knowing this call's own credentials too. */
  redactorFrom(redactor: Redactor): Redactor {
    return redactor.forRequest(this.content.stored, this.headers);
  }
}
