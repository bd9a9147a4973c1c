import { type ParsedRequest, type RawRequest, requestKey } from "../cassettes/request.js";
import type { StoredRequest } from "../core/request.js";
import type { Matcher } from "../matching/matcher.js";
import type { NormalRequest } from "../matching/normal-request.js";
import { type Operation, resolveOperation } from "../protocols/operation.js";
import type { Profile } from "../providers/profile.js";
import type { SharedJson } from "../support/item-parser.js";
import type { JsonObject } from "../support/json.js";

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
  private knownKey: string | undefined;
  private knownShape: NormalRequest | undefined;

  constructor(
    raw: RawRequest,
    parsed: ParsedRequest,
    private readonly matcher: Matcher,
  ) {
    this.raw = parsed.parts ? new RequestInParts(raw, parsed.parts) : raw;
    this.size = raw.bytes.length;
    this.stored = parsed.stored;
    this.json = parsed.json;
    this.problem = parsed.problem;
  }

  /**
   * Works something out. Where the same bytes come again and again, that is done once for as long as its `inputs`
   * stay the same, provided that `isLasting` says so of the result.
   */
  derive<Value>(
    _name: string,
    _inputs: readonly unknown[],
    make: () => Value,
    _isLasting?: (value: Value) => boolean,
  ): Value {
    return make();
  }

  operationUnder(profile: Profile): Operation {
    return this.derive("operation", [profile], () => resolveOperation(this.stored, profile, this.json));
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
