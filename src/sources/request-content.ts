import { type ParsedRequest, type RawRequest, requestKey } from "../cassettes/request.js";
import type { SharedJson } from "../core/item-parser.js";
import type { JsonObject } from "../core/json.js";
import type { StoredRequest } from "../core/request.js";
import type { Lookup } from "../matching/finder.js";
import type { Matcher } from "../matching/matcher.js";
import type { NormalRequest } from "../matching/normal-request.js";
import { type Operation, resolveOperation } from "../protocols/operation.js";
import type { Profile } from "../providers/profile.js";

/** A lookup, and all that it depended on. */
export interface PastLookup {
  readonly revision: number;
  readonly folder: string;
  readonly matcher: Matcher;
  readonly lookup: Lookup;
}

/** The log keeps each request, and the turns of a conversation would hold the same bytes again and again. */
class RequestInParts implements RawRequest {
  readonly provider: string;
  readonly method: string;
  readonly target: string;
  readonly contentType: string | undefined;

  constructor(
    raw: RawRequest,
    private readonly parts: SharedJson["parts"],
  ) {
    this.provider = raw.provider;
    this.method = raw.method;
    this.target = raw.target;
    this.contentType = raw.contentType;
  }

  get bytes(): Buffer {
    return Buffer.concat(this.parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
  }
}

/** A request's content, and what is worked out from it. One may serve every call that sends the same bytes. */
export class RequestContent {
  readonly stored: StoredRequest;
  readonly json: JsonObject | undefined;
  readonly problem: string | undefined;
  readonly raw: RawRequest;
  /** Of the body, in bytes. */
  readonly size: number;
  lastLookup: PastLookup | undefined;
  private resolved: { readonly profile: Profile; readonly operation: Operation } | undefined;
  private knownKey: string | undefined;
  private knownShape: NormalRequest | undefined;

  constructor(
    raw: RawRequest,
    parsed: ParsedRequest,
    private readonly matcher: Matcher,
    /** Whether it is kept for later calls. */
    readonly isShared = false,
  ) {
    this.raw = parsed.parts && !isShared ? new RequestInParts(raw, parsed.parts) : raw;
    this.size = raw.bytes.length;
    this.stored = parsed.stored;
    this.json = parsed.json;
    this.problem = parsed.problem;
  }

  operationUnder(profile: Profile): Operation {
    if (this.resolved?.profile === profile) return this.resolved.operation;
    const operation = resolveOperation(this.stored, profile, this.json);
    if (this.isShared) this.resolved = { profile, operation };
    return operation;
  }

  get key(): string {
    this.knownKey ??= requestKey(this.stored);
    return this.knownKey;
  }

  shapeUnder(operation: Operation): NormalRequest {
    this.knownShape ??= this.matcher.shapeOf(this.stored, operation);
    return this.knownShape;
  }
}
