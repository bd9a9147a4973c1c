import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import { TapeError } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";

export interface HttpMessage {
  readonly headers: IncomingHttpHeaders;
  /** Perhaps still compressed. */
  readonly body: Buffer;
}

/** One request and its response, as another tool recorded them. */
export interface ForeignExchange {
  readonly method: string;
  /** Only a path, if the tool keeps no host. */
  readonly url: string;
  readonly request: HttpMessage;
  readonly status: number;
  readonly response: HttpMessage;
  /** In any spelling that `Date` reads. */
  readonly recordedAt?: string | null | undefined;
  /** Milliseconds since the request. Some tools know only the whole. */
  readonly times?: { readonly headersAt: number | undefined; readonly total: number } | undefined;
  /** Whether the client left before the end. */
  readonly wasAborted?: boolean;
}

/** An entry that is no API call, so that leaving it out is no failure. */
export interface Ignored {
  readonly ignored: string;
}

/** An entry that says how to answer a kind of request, and not what one request got. */
export interface ForeignRule {
  readonly rule: JsonObject;
}

export type Imported = ForeignExchange | ForeignRule | Ignored;

/** The files of one tool. */
export interface ImportFormat {
  readonly name: string;
  /** Set if it compares no bodies by default, so that a recorded request may be older than its test. */
  readonly playsInOrder?: boolean;
  /** Whether its users' tests carry `@pytest.mark.vcr`. */
  readonly isPytests?: boolean;
  /** The entries, if the document is of this format. */
  entriesOf(document: JsonObject): readonly unknown[] | undefined;
  /** Set if the tool reads all its files as one. It puts their entries in the order in which the tool would use them. */
  arrange?<Item extends { readonly given: unknown }>(items: readonly Item[]): Item[];
  /** Throws a `TapeError` that says why an entry cannot be taken. Gives several where it could mean either. */
  read(entry: unknown, document: JsonObject, file: string): Imported | Imported[] | Promise<Imported>;
}

/** Text, or the bytes of a YAML binary scalar. */
export const contentSchema = z.union([z.string(), z.instanceof(Buffer)], { error: "must be text or binary" });

/** Names in lower case, as Node gives them. HTTP/2's pseudo-headers are not headers. */
export function headersFrom(pairs: Iterable<readonly [string, unknown]>): IncomingHttpHeaders {
  const lists = new Map<string, string[]>();
  for (const [spelling, given] of pairs) {
    const name = spelling.toLowerCase();
    const list = lists.get(name) ?? [];
    // Firefox joins repeated headers with line breaks.
    for (const value of [given ?? []].flat())
      for (const line of String(value).split(/\r?\n/)) list.push(line);
    if (!name.startsWith(":") && list.length > 0) lists.set(name, list);
  }
  const joined = (name: string, list: string[]): string | string[] | undefined => {
    if (name === "set-cookie") return list;
    return name === "content-type" ? list[0] : list.join(name === "cookie" ? "; " : ", ");
  };
  return Object.fromEntries([...lists].map(([name, list]) => [name, joined(name, list)]));
}

/** Headers as both VCRs write them: each name with a value or a list of values. */
export const headerMapSchema = z
  .record(z.string(), z.unknown())
  .nullish()
  .transform((headers) => headersFrom(Object.entries(headers ?? {})));

/** Node's own decoder skips what it cannot read, and would give a wrong body. */
export function decodeStrictly(text: string, encoding: "base64" | "hex"): Buffer {
  const compact = text.replace(/\s/g, "");
  const isValid =
    encoding === "hex"
      ? !/[^0-9a-f]/i.test(compact) && compact.length % 2 === 0
      : !/[^\w+/=-]|=[^=]|===/.test(compact) && compact.length % 4 !== 1;
  if (!isValid) throw new TapeError(`a body is marked as ${encoding}, but is not valid ${encoding}`);
  return Buffer.from(compact, encoding);
}

export const NO_GRPC = "it holds gRPC calls, which tokentape does not replay";

/** A regular expression for just this text. */
export const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
