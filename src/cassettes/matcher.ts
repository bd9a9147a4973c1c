import * as z from "zod";
import { fingerprint } from "../core/fingerprint.js";
import { canonicalJson, isObject, type JsonObject, mapStrings } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import { patternSchema } from "../core/pattern.js";
import type { StoredRequest } from "../core/request.js";
import { comparable, hashOf } from "./request.js";

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?";
const TIME = String.raw`(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d| GMT)?)?`;
const DATE = String.raw`\b${WEEKDAY}(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|${MONTH} \d\d?,? \d{4}|\d\d? ${MONTH} \d{4})${TIME}`;

const READY_MADE_MASKS = new Map([
  ["date", new RegExp(DATE, "g")],
  ["uuid", /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi],
]);

export const matchSchema = lazy(() =>
  z.strictObject({
    ignore: z
      .array(z.string().min(1))
      .optional()
      .describe("Fields that never count: user, metadata.run, messages.*.name, query.api-version."),
    mask: z
      .array(patternSchema())
      .optional()
      .describe('Text that never counts: "date", "uuid", or a regular expression.'),
  }),
);

export type MatchSettings = z.output<ReturnType<typeof matchSchema>>;

/** A request with all that does not count taken out. */
export class NormalRequest {
  readonly stream: unknown;
  readonly streamOptions: string = "null";
  /** The same for requests that match, or that differ only in whether they stream; seldom for any others. */
  readonly fingerprint: number;

  constructor(readonly request: StoredRequest) {
    if (isObject(request.body)) {
      this.stream = request.body.stream;
      if (request.body.stream_options) this.streamOptions = canonicalJson(request.body.stream_options);
    }
    this.fingerprint = fingerprint(this.withoutStreaming());
  }

  /** The same only for requests that match. */
  get identity(): string {
    return hashOf([this.withoutStreaming(), this.stream, this.streamOptions]);
  }

  private withoutStreaming(): unknown[] {
    const { provider, method, path, query, body, text, base64, parts } = this.request;
    return [provider, method, path, query, text, base64, parts, isObject(body) ? withoutStream(body) : body];
  }
}

export function withoutStream({ stream, stream_options, ...rest }: JsonObject): JsonObject {
  return rest;
}

function without(value: unknown, [step, ...rest]: readonly string[]): unknown {
  if (Array.isArray(value)) {
    const isChosen = (index: number): boolean => step === "*" || step === String(index);
    return value.map((item, index) => (isChosen(index) ? (rest.length ? without(item, rest) : null) : item));
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([name, item]) => {
    if (step !== "*" && step !== name) return [[name, item]];
    if (rest.length === 0) return [];
    const left = without(item, rest);
    // A request with no `metadata` matches one whose `metadata` held only ignored fields.
    return isObject(left) && Object.keys(left).length === 0 ? [] : [[name, left]];
  });
  return Object.fromEntries(entries);
}

/** Applies the settings that loosen matching. They act on both sides, so changing them needs no re-recording. */
export class Matcher {
  private readonly ignored: string[][];
  private readonly masks: RegExp[];

  constructor({ ignore = [], mask = [] }: MatchSettings = {}) {
    this.ignored = ignore.map((field) => {
      const steps = field.replace(/\[(\d+|\*)?\]/g, (_all, index = "*") => `.${index}`).split(".");
      return steps.length > 1 && (steps[0] === "query" || steps[0] === "body") ? steps : ["body", ...steps];
    });
    this.masks = mask.map((pattern) => READY_MADE_MASKS.get(pattern.source.replace(/s$/, "")) ?? pattern);
  }

  shapeOf(stored: StoredRequest): NormalRequest {
    return new NormalRequest(this.loosen(comparable(stored)));
  }

  private loosen(request: StoredRequest): StoredRequest {
    let loose = request;
    for (const path of this.ignored) {
      loose = without(loose, path) as StoredRequest;
      if (loose.parts && path[0] === "body") loose.parts = loose.parts.filter(({ name }) => name !== path[1]);
    }
    if (this.masks.length === 0) return loose;
    // A dated model name is another model, not another day.
    const mask = (text: string, field: string): string =>
      ["provider", "method", "model", "base64"].includes(field)
        ? text
        : this.masks.reduce((masked, pattern) => masked.replace(pattern, "<masked>"), text);
    return mapStrings(loose, mask) as StoredRequest;
  }
}
