import type { Take } from "../cassettes/schema.js";
import { streamOf } from "../cassettes/stream.js";
import { takeBody } from "../cassettes/take.js";
import { oneSpelling } from "../changes/gist.js";
import type { Decoded } from "../protocols/codec.js";
import { parseObject } from "../protocols/common/lenient.js";
import type { Operation } from "../protocols/operation.js";

/** With the deltas in which it came. Unset for an error, and outside the known formats. */
export function answerOf(operation: Operation, take: Take): Decoded | undefined {
  if (take.status >= 300) return undefined;
  const stream = streamOf(operation, take);
  if (stream) return stream.follower.reader?.decoded();
  const body = parseObject(takeBody(take).toString());
  return body && operation.codec?.decodePlain(body);
}

/** What an app makes of a take, the same in every format: no ids, times or reasoning. */
export function sayingOf(operation: Operation, take: Take): string {
  const choices = answerOf(operation, take)?.choices ?? [];
  if (choices.length === 0) return `${take.status} ${takeBody(take)}`;
  const said = choices.map(({ parts }) => [
    parts.flatMap(({ type, pieces }) => (type === "reasoning" || type === "tool" ? [] : pieces)).join(""),
    parts.flatMap((part) =>
      part.type === "tool" ? [part.name, oneSpelling(part.pieces.join("") || "{}")] : [],
    ),
  ]);
  return JSON.stringify(said);
}
