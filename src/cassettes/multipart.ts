import { isUtf8 } from "node:buffer";

export interface FormPart {
  readonly name: string;
  readonly filename: string | undefined;
  readonly bytes: Buffer;
}

const DISPOSITION = /^content-disposition:(.*)$/im;
const PARAMETER = /;[ \t]*([\w*-]+)=(?:"((?:\\["\\]|[^"])*)"|([^;\s]*))/g;
const LONGEST_HEAD = 16 * 1024;

function parametersOf(header: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const [, name = "", quoted, bare = ""] of header.matchAll(PARAMETER)) {
    // Go escapes a quote with a backslash, and browsers as %22.
    const value = quoted?.replace(/\\(["\\])/g, "$1").replace(/%(?:22|0A|0D)/g, decodeURIComponent);
    parameters.set(name.toLowerCase(), value ?? bare);
  }
  return parameters;
}

function partOf(bytes: Buffer): FormPart | undefined {
  const headEnd = bytes.subarray(0, LONGEST_HEAD).indexOf("\r\n\r\n");
  if (headEnd === -1) return undefined;
  const head = bytes.subarray(0, headEnd);
  const disposition = DISPOSITION.exec(head.toString(isUtf8(head) ? "utf8" : "latin1"));
  const parameters = parametersOf(disposition?.[1] ?? "");
  const name = parameters.get("name");
  if (name === undefined) return undefined;
  const filename = parameters.get("filename") ?? parameters.get("filename*");
  return { name, filename, bytes: bytes.subarray(headEnd + 4) };
}

/**
 * The parts of a form, or `undefined` if it is not one. `Response.formData` will not do: it refuses names
 * with no quotes, escaped quotes and a preamble, and loses the bytes of a field that is not UTF-8.
 */
export function formParts(body: Buffer, contentType: string): FormPart[] | undefined {
  const boundary = parametersOf(contentType).get("boundary");
  const first = boundary ? body.indexOf(`--${boundary}`) : -1;
  if (first === -1) return undefined;
  const delimiter = Buffer.from(`\r\n--${boundary}`);
  const parts: FormPart[] = [];
  for (let start = first + delimiter.length - 2; body.toString("latin1", start, start + 2) !== "--"; ) {
    const end = body.indexOf(delimiter, start);
    const part = end === -1 ? undefined : partOf(body.subarray(start, end));
    if (!part) return undefined;
    parts.push(part);
    start = end + delimiter.length;
  }
  return parts;
}
