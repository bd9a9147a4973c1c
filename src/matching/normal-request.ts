import { hashOf } from "../cassettes/request.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { replaced } from "../redaction/segments.js";
import { fingerprint } from "../support/fingerprint.js";
import { isObject, type JsonObject, mapStrings } from "../support/json.js";
import { lazy } from "../support/lazy.js";
import { type Comparable, comparableOf } from "./comparable.js";
import type { IgnoredPaths } from "./ignore.js";
import { isStreamSetting } from "./normal-form.js";
import { type Mask, UNMASKED_FIELDS } from "./template.js";

function masked(text: string, masks: readonly Mask[]): string {
  return masks.reduce(
    (result, mask) =>
      replaced(
        result,
        mask.spans(result).map(([start, end]) => ({ start, end, text: "<masked>" })),
      ),
    text,
  );
}

/** A request without what `ignore` and `mask` name, as a name for it. Matching itself goes by `Matcher.compare`. */
export class NormalRequest {
  private readonly normal: () => Comparable;
  private knownFingerprint: number | undefined;

  constructor(
    readonly request: StoredRequest,
    private readonly operation: Operation,
    ignored: IgnoredPaths,
    masks: readonly Mask[],
  ) {
    this.normal = lazy(() => {
      const kept = ignored.strip(comparableOf(request, operation));
      const mask = (text: string, field: string): string =>
        UNMASKED_FIELDS.has(field) ? text : masked(text, masks);
      return (masks.length > 0 ? mapStrings(kept, mask) : kept) as Comparable;
    });
  }

  /** The same for requests that differ only in whether they stream. It seeds generated answers. */
  get fingerprint(): number {
    if (this.knownFingerprint !== undefined) return this.knownFingerprint;
    const normal = this.normal();
    const plain = (place: "query" | "body"): JsonObject =>
      Object.fromEntries(
        Object.entries(normal[place] ?? {}).filter(
          ([name]) => !isStreamSetting([place, name], this.operation.codec?.conversation),
        ),
      );
    const { provider, method, path, text, bytes, body } = normal;
    const query = Object.keys(plain("query")).length > 0 ? plain("query") : undefined;
    const content = [text, bytes, undefined, isObject(body) ? plain("body") : body];
    this.knownFingerprint = fingerprint([provider, method, path, query, ...content]);
    return this.knownFingerprint;
  }

  /** The same only for requests that match. */
  get identity(): string {
    return hashOf(this.normal());
  }
}
