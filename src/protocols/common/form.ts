import type { StoredPart, StoredRequest } from "../../core/request.js";
import { durationMs } from "../../media/duration.js";
import type { JsonObject } from "../../support/json.js";

/** A file of a form. As JSON it shows only its name and size. */
export class FormFile {
  readonly filename: string;
  readonly size: number;
  readonly #part: StoredPart;
  #durationMs: number | undefined;

  constructor(part: StoredPart) {
    this.#part = part;
    this.filename = part.filename ?? "";
    this.size = Buffer.byteLength(part.base64 ?? part.text ?? "", this.#encoding);
  }

  get bytes(): Buffer {
    return Buffer.from(this.#part.base64 ?? this.#part.text ?? "", this.#encoding);
  }

  /** If it is sound. */
  get durationMs(): number {
    this.#durationMs ??= Math.round(durationMs(this.bytes));
    return this.#durationMs;
  }

  get #encoding(): BufferEncoding {
    return this.#part.base64 === undefined ? "utf8" : "base64";
  }
}

/** A request's fields, from a form or from JSON. A form's `name[]` is a list. */
export function readForm(json: JsonObject, { parts }: StoredRequest): JsonObject {
  if (!parts) return json;
  const fields = new Map<string, unknown>();
  for (const part of parts) {
    const value = part.filename === undefined && part.text !== undefined ? part.text : new FormFile(part);
    const name = part.name.replace(/\[\d*\]$/, "");
    const earlier = fields.get(name);
    if (Array.isArray(earlier)) earlier.push(value);
    else fields.set(name, name === part.name ? value : [value]);
  }
  return { ...Object.fromEntries(fields), stream: /^true$/i.test(String(fields.get("stream"))) };
}
