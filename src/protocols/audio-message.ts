// Finds the audio in a WebSocket's message, by the words that voice APIs use for it.
import { isUtf8 } from "node:buffer";
import type { SocketMessage } from "../core/socket.js";

/** A message that carries audio. It is the audio as base64 between two texts, or with no `around` the bare audio. */
export interface AudioMessage {
  /** As the message writes it. A recording may have a reference to its audio file here. */
  readonly payload: Buffer;
  readonly around?: readonly [before: Buffer, after: Buffer];
}

const FIELD =
  /"(?:\w*audio(?:_?(?:chunk|data|base_?64))?|data|delta|payload)":\s*"(?=([\w+/-]*=?=?|<audio [^">]+>)")/i;
/** The rest of the message must speak of audio, and be no item of a conversation. */
const OF_AUDIO = /audio|"media"/i;
const OF_ANOTHER_KIND = /"(?:image|video)\\?\/|"(?:item|turns|session|setup)":|transcript\.delta/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what text does not have
const CONTROL = /[\x00-\x08\x0e-\x1f]/;

export function audioMessageOf({ type, data }: SocketMessage): AudioMessage | undefined {
  const text = data.toString("latin1");
  if (type === "binary" && (CONTROL.test(text) || !isUtf8(data))) return { payload: data };
  const found = FIELD.exec(text);
  if (!found) return undefined;
  const start = found.index + found[0].length;
  const end = start + (found[1] as string).length;
  // A short word under such a name is no base64.
  if (end - start < 16 && (end - start) % 4 !== 0) return undefined;
  const rest = text.slice(0, start) + text.slice(end);
  if (!OF_AUDIO.test(rest) || OF_ANOTHER_KIND.test(rest)) return undefined;
  return { payload: data.subarray(start, end), around: [data.subarray(0, start), data.subarray(end)] };
}

export function samplesOf({ payload, around }: AudioMessage): Buffer {
  return around ? Buffer.from(payload.toString("latin1"), "base64") : payload;
}

/** The message's data, with something else where its audio is. */
export function withPayload({ around }: AudioMessage, payload: Buffer | string): Buffer {
  return Buffer.concat(around ? [around[0], Buffer.from(payload), around[1]] : [Buffer.from(payload)]);
}
