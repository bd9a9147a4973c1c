import type { Matcher, NormalRequest } from "../cassettes/matcher.js";
import { type ParsedRequest, type RawRequest, requestKey } from "../cassettes/request.js";
import type { Lookup, Query } from "../cassettes/store.js";
import type { JsonObject } from "../core/json.js";
import type { StoredRequest } from "../core/request.js";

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
