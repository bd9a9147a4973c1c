import type { IncomingHttpHeaders } from "node:http";
import { dirname } from "node:path";
import * as z from "zod";
import { isMultipart } from "../../cassettes/request.js";
import { asObject } from "../../protocols/common/lenient.js";
import { TapeError } from "../../support/errors.js";
import { tryParse } from "../../support/json.js";
import { validate } from "../../support/validate.js";
import { attachedBody } from "./attached-body.js";
import {
  decodeStrictly,
  type ForeignExchange,
  type HttpMessage,
  headersFrom,
  type ImportFormat,
} from "./exchange.js";

const text = z.string().nullish();
/** -1 stands for "does not apply". */
const amount = z.coerce.number().nonnegative().optional().catch(undefined);
const headersSchema = z
  .array(z.object({ name: z.string(), value: z.unknown().optional() }))
  .nullish()
  .transform((pairs) => headersFrom((pairs ?? []).map(({ name, value }) => [name, value])));
const contentSchema = z.object({
  mimeType: text,
  text,
  encoding: text,
  size: amount,
  _isBinary: z.boolean().optional(),
  _file: text,
  params: z.array(z.object({ name: z.string(), value: text, fileName: text })).nullish(),
});

const entrySchema = z.object({
  startedDateTime: text,
  time: amount,
  timings: z.object({ wait: amount, receive: amount }).nullish(),
  _resourceType: text,
  request: z.object({
    method: z.string(),
    url: z.string(),
    headers: headersSchema,
    bodySize: amount,
    postData: contentSchema.nullish(),
  }),
  response: z.object({
    status: z.coerce.number(),
    headers: headersSchema,
    content: contentSchema.nullish(),
    _error: text,
  }),
});

type Entry = z.output<typeof entrySchema>;
type Content = z.output<typeof contentSchema>;

/** Chrome names the kind of resource, Firefox sends it as a header, and otherwise only the type tells. */
function isPartOfPage({ _resourceType: kind, request, response }: Entry): boolean {
  if (!/^https?:/i.test(request.url) && /^[a-z-]+:/i.test(request.url)) return true;
  if (kind) return !/^(?:fetch|xhr|eventsource|preflight|other)$/i.test(kind);
  const destination = request.headers["sec-fetch-dest"];
  if (destination) return destination !== "empty";
  return request.method === "GET" && /html|css|javascript|font/.test(response.content?.mimeType ?? "");
}

/** Polly keeps a compressed body as a JSON list of encoded chunks: hex, or base64 where it says so. */
function pollyChunks(
  { text: body, encoding, _isBinary }: Content,
  isCompressed: boolean,
): Buffer | undefined {
  const chunks = /^\s*\[\s*"/.test(body ?? "") ? tryParse(body as string) : undefined;
  if (!Array.isArray(chunks) || !chunks.every((chunk) => typeof chunk === "string")) return undefined;
  const isHex = encoding !== "base64" && chunks.every((chunk) => !/[^0-9a-f]/.test(chunk));
  const isMarked = Boolean(encoding || _isBinary);
  if (!isMarked && !(isCompressed && (isHex || chunks[0]?.startsWith("H4sI")))) return undefined;
  return Buffer.concat(chunks.map((chunk) => decodeStrictly(chunk, isHex ? "hex" : "base64")));
}

function readMessage(
  content: Content,
  given: IncomingHttpHeaders,
  file: string,
  isPolly = false,
): HttpMessage {
  const headers = { ...(content.mimeType && { "content-type": content.mimeType }), ...given };
  if (content._file) return { headers, body: attachedBody(content._file, dirname(file), "the HAR's folder") };
  const body = content.text ?? "";
  const isBase64 = content.encoding === "base64";
  const chunks = isPolly || isBase64 ? pollyChunks(content, "content-encoding" in given) : undefined;
  if (chunks) return { headers, body: chunks };
  if (isBase64 || content._isBinary)
    return { headers, body: decodeStrictly(body, isBase64 ? "base64" : "hex") };
  return { headers, body: Buffer.from(body) };
}

/** A form may be given by its fields alone. */
async function formOf({ params, mimeType }: Content, headers: IncomingHttpHeaders): Promise<HttpMessage> {
  const form = isMultipart(headers["content-type"] ?? mimeType ?? "")
    ? new FormData()
    : new URLSearchParams();
  for (const { name, value, fileName } of params ?? []) {
    if (!fileName || form instanceof URLSearchParams) form.append(name, value ?? "");
    else if (value && value !== "(binary)") form.append(name, new Blob([value]), fileName);
    else throw new TapeError("the uploaded file was not saved");
  }
  const encoded = new Response(form);
  return {
    headers: { ...headers, "content-type": encoded.headers.get("content-type") ?? undefined },
    body: Buffer.from(await encoded.arrayBuffer()),
  };
}

/** Polly books all its time as waiting, so there the time of the headers is unknown. */
function timesOf({ time, timings }: Entry): ForeignExchange["times"] {
  const { wait = 0, receive = 0 } = timings ?? {};
  const total = wait + receive || time;
  return total ? { headersAt: receive > 0 ? wait : undefined, total } : undefined;
}

/** HTTP Archives, as browsers, proxies and Polly.js write them. */
export const har: ImportFormat = {
  name: "HAR",
  entriesOf({ log }) {
    const { entries } = asObject(log);
    return Array.isArray(entries) ? entries : undefined;
  },
  async read(given, { log }, file) {
    const entry = validate(entrySchema, given, "");
    const { request, response } = entry;
    if (isPartOfPage(entry)) return { ignored: "part of a web page" };
    const isPolly = /polly/i.test(String(asObject(asObject(log).creator).name));
    const posted = request.postData ?? {};
    const sent =
      !posted.text && !posted._file && posted.params?.length
        ? await formOf(posted, request.headers)
        : readMessage(posted, request.headers, file);
    if (sent.body.length === 0 && request.bodySize) throw new TapeError("the request's body was not saved");
    const content = response.content ?? {};
    const mayBeEmpty = request.method === "HEAD" || [204, 304].includes(response.status);
    if (!content.text && !content._file && content.size && !mayBeEmpty)
      throw new TapeError("the response's body was not saved; export the HAR with its content");
    return {
      method: request.method,
      url: request.url,
      request: sent,
      status: response.status,
      response: readMessage(content, response.headers, file, isPolly),
      recordedAt: entry.startedDateTime,
      times: timesOf(entry),
      wasAborted: Boolean(response._error),
    };
  },
};
