import type { ResponseHead } from "../framing/index.js";
import { decodeText } from "../support/json-text.js";
import type { Codec, Decoded } from "./codec.js";
import { parseObject } from "./common/lenient.js";

/** The answer in a body that is not a stream: JSON, or for some formats a file. */
export function decodeBody(codec: Codec, { status, headers }: ResponseHead, bytes: Buffer): Decoded {
  const mediaType = String(headers["content-type"] ?? "");
  if (codec.decodeFile && status < 300 && !mediaType.includes("json"))
    return codec.decodeFile({ bytes, mediaType });
  return codec.decodePlain(parseObject(decodeText(bytes)) ?? {});
}
