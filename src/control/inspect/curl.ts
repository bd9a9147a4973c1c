import { targetOf } from "../../cassettes/request.js";
import { isTransportHeader } from "../../cassettes/take.js";
import { stringifyExact } from "../../core/json-text.js";
import { shellWord } from "../../core/printable.js";
import { type HeaderMap, JSON_TYPE } from "../../core/reply.js";
import type { StoredPart, StoredRequest } from "../../core/request.js";
import { environmentPrefix } from "../../providers/index.js";
import type { Redactor } from "../../redaction/redactor.js";
import { isSecretHeader } from "../../redaction/secrets.js";
import { KEY_HEADERS } from "../../sources/call.js";

/** These describe the client that sent the request, and curl is another. */
const CLIENT_HEADER = /^(?:host|user-agent|accept(?:-.*)?|origin|referer|expect|sec-.*|x-stainless-.*)$/;

function isRepeated(name: string): boolean {
  if (name === "x-tokentape-fault") return true;
  return !CLIENT_HEADER.test(name) && !isTransportHeader(name) && !isSecretHeader(name);
}

/** The key is left to the shell. Replay takes any key, so the command also runs with none set. */
function keyOption(provider: string, headers: HeaderMap): string {
  const name = KEY_HEADERS.find((header) => header in headers) ?? "authorization";
  const prefix = environmentPrefix(provider);
  const key = /^[A-Z]\w*$/.test(prefix) ? `\${${prefix}_API_KEY:-test}` : "test";
  return `-H "${name}: ${name === "authorization" ? "Bearer " : ""}${key}"`;
}

/** A file's bytes are not in the command: it names a file in the working folder, and never one elsewhere. */
function partOption({ name, filename, text = "" }: StoredPart): string {
  const field = name.replaceAll("=", "%3D");
  if (filename === undefined) return `--form-string ${shellWord(`${field}=${text}`)}`;
  return `-F ${shellWord(`${field}=@${filename.replace(/^[.-]|[^\p{L}\p{N}_.-]/gu, "_")}`)}`;
}

/** A POSIX shell command that sends a redacted request again. `base` is the URL of its scope. */
export function curlFor(
  request: StoredRequest,
  headers: HeaderMap,
  base: string,
  redactor: Redactor,
): string {
  const { provider, method, body, text, base64, parts = [] } = request;
  const data = body === undefined ? text : redactor.text(stringifyExact(body));
  const repeated = Object.entries({ ...(body !== undefined && { "content-type": JSON_TYPE }), ...headers })
    // curl writes a form's boundary itself.
    .filter(([name]) => isRepeated(name) && !(name === "content-type" && request.parts))
    .map(([name, value]) => `-H ${shellWord(`${name}: ${Buffer.from(String(value), "latin1")}`)}`);
  const url = shellWord(redactor.text(`${base}/${provider}${targetOf(request)}`));
  const command = [
    `curl -gN ${method === "HEAD" ? "-I" : `-X ${method}`} ${url}`,
    keyOption(redactor.text(provider), headers),
    ...repeated,
    ...parts.map(partOption),
    ...(data === undefined ? [] : [`--data-raw ${shellWord(data)}`]),
    ...(base64 ? ["--data-binary @-"] : []),
  ].join(" \\\n  ");
  return base64 ? `echo ${shellWord(base64)} | base64 -d | ${command}` : command;
}
