import { targetOf } from "../cassettes/request.js";
import { isTransportHeader } from "../cassettes/take.js";
import { holdsPlaceholder } from "../core/placeholder.js";
import { type HeaderMap, JSON_TYPE } from "../core/reply.js";
import type { StoredPart, StoredRequest } from "../core/request.js";
import { environmentPrefix } from "../providers/index.js";
import type { Redactor } from "../redaction/redactor.js";
import { isSecretHeader } from "../redaction/secrets.js";
import { stringifyExact } from "../support/json-text.js";
import { shellWord } from "../support/printable.js";
import type { RequestView } from "./views.js";

/** Who sent a request, as far as curl must pose as them. */
export interface Sender {
  /** The URL of the request's scope. */
  readonly base: string;
  /** Redacted. */
  readonly headers: HeaderMap;
  /** Unset if they sent none. `mode` is the one that their key is restricted to. */
  readonly key: { readonly header: string; readonly mode?: string | undefined } | undefined;
  /** What else may give curl another answer than they got. */
  readonly notes: readonly string[];
}

/** In bytes. Linux takes 128 KB in one argument, and Windows 32 KB in a whole command. */
const LONGEST_ARGUMENT = 30_000;
/** These describe the client that sent the request, and curl is another. */
const CLIENT_HEADER = /^(?:host|user-agent|accept(?:-.*)?|origin|referer|expect|sec-.*|x-stainless-.*)$/;

function isRepeated(name: string): boolean {
  if (name === "x-tokentape-fault") return true;
  return !CLIENT_HEADER.test(name) && !isTransportHeader(name) && !isSecretHeader(name);
}

/** The key is left to the shell. Replay takes any key, so the command also runs with none set. */
function keyOptions(provider: string, { key }: Sender): string[] {
  if (!key) return [];
  const prefix = environmentPrefix(provider);
  const standIn = key.mode ? `test-${key.mode.replace(/["$`\\!}]/g, "")}` : "test";
  const value = /^[A-Z]\w*$/.test(prefix) ? `\${${prefix}_API_KEY:-${standIn}}` : standIn;
  return [`-H "${key.header}: ${key.header === "authorization" ? "Bearer " : ""}${value}"`];
}

/** A file's bytes are not in the command: it names a file in the working folder, and never one elsewhere. */
function partOption({ name, filename, text = "" }: StoredPart): string {
  const field = name.replaceAll("=", "%3D");
  if (filename === undefined) return `--form-string ${shellWord(`${field}=${text}`)}`;
  return `-F ${shellWord(`${field}=@${filename.replace(/^[.-]|[^\p{L}\p{N}_.-]/gu, "_")}`)}`;
}

/** The start of a pipeline that feeds the body in, if it cannot be an argument. `printf` is part of the shell. */
function feederOf({ base64 }: StoredRequest, data = ""): string | undefined {
  if (base64) return `printf %s ${shellWord(base64)} | base64 -d`;
  if (data.includes("\0")) return `printf %s ${Buffer.from(data).toString("base64")} | base64 -d`;
  return Buffer.byteLength(data) > LONGEST_ARGUMENT ? `printf %s ${shellWord(data)}` : undefined;
}

function notesOn(command: string, { parts = [] }: StoredRequest): string[] {
  const notes = [
    holdsPlaceholder(command) &&
      "It holds placeholders for redacted text, so it is not the same request. Put that text back first.",
    parts.some(({ filename }) => filename !== undefined) &&
      "It uploads files from the working folder, which must hold them.",
    parts.some(
      ({ filename, text = "" }) => filename === undefined && Buffer.byteLength(text) > LONGEST_ARGUMENT,
    ) && "A form field may be too long for a command. Save it in a file, and send it with -F 'NAME=<FILE'.",
  ];
  return notes.filter((note) => note !== false);
}

/** A POSIX shell command that sends a redacted request again. */
export function curlFor(
  request: StoredRequest,
  sender: Sender,
  redactor: Redactor,
): Pick<RequestView, "curl" | "curlNotes"> {
  const { provider, method, body, text, parts = [] } = request;
  const data = body === undefined ? text : redactor.text(stringifyExact(body));
  const repeated = Object.entries({
    ...(body !== undefined && { "content-type": JSON_TYPE }),
    ...sender.headers,
  })
    // curl writes a form's boundary itself.
    .filter(([name]) => isRepeated(name) && !(name === "content-type" && request.parts))
    .map(([name, value]) => `-H ${shellWord(`${name}: ${Buffer.from(String(value), "latin1")}`)}`);
  const url = shellWord(redactor.text(`${sender.base}/${provider}${targetOf(request)}`));
  const feeder = feederOf(request, data);
  const command = [
    `curl -gN ${method === "HEAD" ? "-I" : `-X ${method}`} ${url}`,
    ...keyOptions(redactor.text(provider), sender),
    ...repeated,
    ...parts.map(partOption),
    ...(feeder ? ["--data-binary @-"] : data === undefined ? [] : [`--data-raw ${shellWord(data)}`]),
  ].join(" \\\n  ");
  const curl = feeder ? `${feeder} | ${command}` : command;
  return { curl, curlNotes: [...notesOn(curl, request), ...sender.notes] };
}
