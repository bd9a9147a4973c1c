import { asObject, asString, objectsIn } from "./lenient.js";
import { contentText } from "./prompt.js";

export const DECLARED_BINARY = /^data:(?:image\/|audio\/|video\/|application\/(?:pdf|zip)\b)/i;
const DATA_URL_HEAD = /^data:[^,]*,/i;
const BASE64 = /^[\w+/=\r\n-]*$/;
/** Only the start of a file is decoded, as it may be many megabytes. */
const SAMPLE_CHARACTERS = 1024;

/** `file_data` is a data URL, bare base64, or the text itself. */
function fileDataBytes(fileData: unknown): number {
  const given = asString(fileData);
  if (!given || DECLARED_BINARY.test(given)) return 0;
  const head = DATA_URL_HEAD.exec(given)?.[0] ?? "";
  const data = given.slice(head.length);
  const sample = data.slice(0, SAMPLE_CHARACTERS);
  const encoding = (head ? /;base64,$/i.test(head) : BASE64.test(sample)) ? "base64" : "utf8";
  const start = Buffer.from(sample, encoding);
  const looksBinary = start.includes(0) || start.toString("latin1", 0, 5) === "%PDF-";
  return looksBinary && !/^data:text\//i.test(head) ? 0 : Buffer.byteLength(data, encoding);
}

function documentBytes(source: unknown): number {
  const { type, data, content } = asObject(source);
  return Buffer.byteLength(contentText(type === "text" ? data : content));
}

/** The size of the inline text files in the messages or input items of any format. */
export function textFileBytes(items: unknown, depth = 2): number {
  if (!Array.isArray(items)) return 0;
  let bytes = 0;
  for (const item of objectsIn(items)) {
    if (item.type === "input_file") bytes += fileDataBytes(item.file_data);
    else if (item.type === "file") bytes += fileDataBytes(asObject(item.file).file_data);
    else if (item.type === "document") bytes += documentBytes(item.source);
    // The deepest is in a tool's result, in a message.
    else if (depth > 0) bytes += textFileBytes(item.content ?? item.output, depth - 1);
  }
  return bytes;
}
