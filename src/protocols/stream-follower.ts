import type { Framing, StreamEvent } from "../core/framing.js";
import { tryParse } from "../support/json.js";
import type { StreamEnd, StreamReader } from "./codec.js";
import { asObject } from "./common/lenient.js";
import { type Dialect, STANDARD_DIALECT } from "./dialect.js";
import type { Operation } from "./operation.js";

const TERMINAL_TYPE =
  /^(?:message_stop|response\.(?:completed|incomplete)|session\.stopped|done|end|(?:message|stream)[-_]end|(?:transcript\.text|speech\.audio)\.done|image_(?:generation|edit)\.completed)$/;
const ERROR_TYPE = /^(?:error|response\.failed)$|Exception$/;

/** What an event of an unknown protocol says about its stream, going by the words that APIs use for it. */
function guessEnd({ event, data }: StreamEvent): StreamEnd | undefined {
  if (data.trim() === "[DONE]") return "terminal";
  const fields = asObject(tryParse(data));
  const type = String(event ?? fields.type ?? fields.event_type);
  if (fields.error || ERROR_TYPE.test(type)) return "error";
  return TERMINAL_TYPE.test(type) || fields.done === true ? "terminal" : undefined;
}

/** Reads a stream of any protocol, frame by frame. It is the one judge of whether a stream has ended. */
export class StreamFollower {
  /** Unset on a path of no known format. */
  readonly reader: StreamReader | undefined;
  private guessedEnd: StreamEnd | undefined;

  constructor(
    private readonly framing: Framing,
    { codec, body }: Pick<Operation, "codec" | "body">,
    dialect: Dialect = STANDARD_DIALECT,
  ) {
    this.reader = codec?.reader({ dialect, request: body });
  }

  /** How the stream has said that it is over, if it has. */
  get end(): StreamEnd | undefined {
    return this.reader ? this.reader.end : this.guessedEnd;
  }

  /** Takes a whole frame. Returns the output tokens that it delivers. */
  push(frame: Buffer): number {
    let tokens = 0;
    for (const event of this.framing.decode(frame)) {
      if (this.reader) tokens += this.reader.push(event);
      else if (this.guessedEnd !== "error") this.guessedEnd = guessEnd(event) ?? this.guessedEnd;
    }
    return tokens;
  }
}
