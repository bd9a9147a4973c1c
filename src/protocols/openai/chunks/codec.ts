import type { Codec } from "../../codec.js";
import { streamChunks } from "./encode.js";
import type { ChunkFormat } from "./format.js";
import { decodeChoices, endChoicesEarly } from "./plain.js";
import { ChunkReader } from "./reader.js";

export function chunkCodec(format: ChunkFormat): Codec {
  return {
    ...format,
    encodeStream: (answer, context) => streamChunks(format, format.bodyOf(answer, context), context),
    encodePlain: (answer, context) => JSON.stringify(format.bodyOf(answer, context)),
    reader: (context) => new ChunkReader(format, context),
    decodePlain: (body) => decodeChoices(format, body),
    plainToStream: (body, context) => streamChunks(format, body, context),
    endPlainEarly: (body, finish, keep) => endChoicesEarly(format, body, finish, keep),
  };
}
