import type { Lookup } from "../cassettes/finder.js";
import type { Matcher } from "../cassettes/matcher.js";
import type { NormalRequest } from "../cassettes/matching/normal-request.js";
import { type ParsedRequest, type RawRequest, requestKey } from "../cassettes/request.js";
import type { JsonObject } from "../core/json.js";
import type { StoredRequest } from "../core/request.js";

/** A lookup, and all that it depended on. */
export interface PastLookup {
  readonly revision: number;
  readonly folder: string;
  readonly matcher: Matcher;
  readonly lookup: Lookup;
}

/** A request's content, and what is worked out from it. One may serve every call that sends the same bytes. */
export class RequestContent {
  readonly stored: StoredRequest;
  readonly json: JsonObject | undefined;
  readonly problem: string | undefined;
  lastLookup: PastLookup | undefined;
  private knownKey: string | undefined;
  private knownShape: NormalRequest | undefined;

  constructor(
    readonly raw: RawRequest,
    parsed: ParsedRequest,
    private readonly matcher: Matcher,
    /** Whether it is kept for later calls. */
    readonly isShared = false,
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
