import { types } from "node:util";
import { asObject, asString } from "../protocols/common/lenient.js";
import { messageOf, TapeError } from "../support/errors.js";
import { type JsonObject, tryParse } from "../support/json.js";

function asData(this: JsonObject, key: string, value: unknown): unknown {
  if (typeof value === "function") {
    throw new TapeError(
      `${key}: a function cannot be sent to another process; give conditions and replies as data`,
    );
  }
  // A Buffer has made JSON of itself by now.
  const given = this[key];
  if (types.isUint8Array(given)) return { $base64: Buffer.from(given).toString("base64") };
  if (typeof value === "bigint") return { $integer: String(value) };
  return value instanceof RegExp ? { regex: value.source, flags: value.flags } : value;
}

/** Calls one scope's control API. */
export class ControlClient {
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly url: string,
    readonly token: string | undefined,
  ) {}

  /** After the calls before it, so that they take effect in order even if they are not awaited. */
  call<Result = void>(method: string, path: string, body?: unknown): Promise<Result> {
    const result = this.last.then(() => this.callNow<Result>(method, path, body));
    this.last = result.catch(() => {});
    return result;
  }

  /** Rejects with a `TapeError` that holds the server's own words. */
  async callNow<Result>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Result> {
    const init = {
      method,
      signal,
      body: JSON.stringify(body, asData),
      headers: this.token ? { "x-tokentape-token": this.token } : undefined,
    };
    const response = await fetch(`${this.url}/_tokentape/${path}`, init).catch((error: Error) => {
      throw new TapeError(`cannot reach tokentape at ${this.url}: ${messageOf(error.cause ?? error)}`);
    });
    const result = tryParse(await response.text());
    if (response.ok) return result as Result;
    const { message, field } = asObject(asObject(result).error);
    throw new TapeError(asString(message) ?? `${this.url} answered ${response.status}; is it tokentape?`, {
      field: asString(field),
    });
  }
}
