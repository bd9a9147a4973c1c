import type { IncomingHttpHeaders } from "node:http";
import type { Framing } from "../core/framing.js";
import type { Prompt } from "../core/prompt.js";
import { BYTES_PER_TOKEN, inputTokens } from "../core/tokens.js";
import type { NormalRequest } from "../matching/normal-request.js";
import type { CodecContext } from "../protocols/codec.js";
import { asString } from "../protocols/common/lenient.js";
import type { Operation } from "../protocols/operation.js";
import type { HandlerContext } from "../protocols/protocol.js";
import type { Recalled } from "../protocols/state.js";
import { StreamFollower } from "../protocols/stream-follower.js";
import { profileForModel } from "../providers/by-model.js";
import type { Profile } from "../providers/profile.js";
import type { Redactor } from "../redaction/redactor.js";
import type { JsonObject } from "../support/json.js";
import type { RequestContent } from "./request-content.js";

/** The headers that carry an API key. */
export const KEY_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"] as const;

export function apiKeyOf(headers: IncomingHttpHeaders): string | undefined {
  for (const name of KEY_HEADERS) {
    const key = (headers[name] as string | undefined)?.replace(/^bearer(?:\s+|$)/i, "");
    if (key) return key;
  }
  return undefined;
}

/** One request to a provider. */
export class Call {
  readonly operation: Operation;
  /** As it is for this request's model. */
  readonly profile: Profile;
  /** Set by the exchange, before anyone reads `prompt`, where the provider stores what it answers. */
  recalled: Recalled | undefined;
  /** Set by the exchange: sends a request of a batch the same way as this one. */
  send!: HandlerContext["send"];
  private knownPrompt: Prompt | undefined;
  private knownTokens: number | undefined;

  constructor(
    readonly content: RequestContent,
    readonly headers: IncomingHttpHeaders,
    profile: Profile,
    /** The URL named no provider. */
    readonly isBare: boolean,
    /** The URL by which the client reached this provider in this scope, with no slash at its end. */
    readonly base = "",
  ) {
    this.operation = content.operationUnder(profile);
    this.profile = profileForModel(profile, this.operation);
  }

  get shape(): NormalRequest {
    return this.content.shapeUnder(this.operation);
  }

  get apiKey(): string | undefined {
    const { query } = this.content.stored;
    return apiKeyOf(this.headers) ?? asString(query?.key ?? query?.access_token);
  }

  /** The stored items that come before the request's own. Unset where they are not all known. */
  get history(): readonly JsonObject[] | undefined {
    return this.recalled?.history;
  }

  get prompt(): Prompt | undefined {
    this.knownPrompt ??= this.operation.codec?.readPrompt(this.recalled?.body ?? this.operation.body);
    return this.knownPrompt;
  }

  get inputTokens(): number {
    const { prompt } = this;
    this.knownTokens ??= prompt ? inputTokens(prompt) : Math.ceil(this.content.size / BYTES_PER_TOKEN);
    return this.knownTokens;
  }

  get codecContext(): CodecContext {
    return { dialect: this.profile.dialect, request: this.operation.body };
  }

  /** Reads a response to this call. */
  follow(framing: Framing): StreamFollower {
    return new StreamFollower(framing, this.operation, this.profile.dialect);
  }

  /** `redactor`, knowing this call's own credentials too. */
  redactorFrom(redactor: Redactor): Redactor {
    return redactor.forRequest(this.content.stored, this.headers, this.operation);
  }
}
