import type { StreamEvent } from "../../core/framing.js";
import type { JsonObject } from "../../support/json.js";
import type { CodecContext, Decoded } from "../codec.js";
import { errorMessage } from "../common/lenient.js";
import { appendPiece, settle } from "../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../common/reader.js";
import { argumentsOf, endingOf, headOf } from "./encode.js";
import type { Layout } from "./layout.js";
import { decodePlain } from "./plain.js";
import { readPrompt } from "./prompt.js";

export class LineReader extends BaseReader {
  protected override readonly lacking = 'no line has "done": true';
  private last: JsonObject | undefined;
  private readonly said: JsonObject = {};
  private readonly calls: JsonObject[] = [];

  constructor(
    private readonly layout: Layout,
    context: CodecContext,
  ) {
    super(context, readPrompt);
  }

  decoded(): Decoded {
    return { ...decodePlain(this.layout, this.last ? this.body() : {}), error: this.error };
  }

  toPlain(): JsonObject {
    return this.error === undefined ? settle(this.body()) : { error: this.error };
  }

  protected read(line: JsonObject): void {
    if (line.error) {
      this.error = errorMessage(line.error);
      return;
    }
    const { calls = [], ...texts } = this.layout.read(line);
    for (const [field, piece] of Object.entries(texts)) {
      if (typeof piece === "string") appendPiece(this.said, field, piece);
      this.count(piece, field === "thinking");
    }
    for (const call of calls) {
      this.calls.push(call);
      this.count(argumentsOf(call).join(""));
    }
    this.last = line;
    this.hasEnded = line.done === true;
  }

  protected failureEvents({ message }: Failure): StreamEvent[] {
    return [{ data: JSON.stringify({ error: message }) }];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const { model, created_at } = this.last ?? headOf(this.blankAnswer());
    const ending = endingOf(finish, this.estimatedUsage());
    return [{ data: JSON.stringify({ model, created_at, ...this.layout.write({}), ...ending }) }];
  }

  private body(): JsonObject {
    return { ...this.last, ...this.layout.write({ ...this.said, calls: this.calls }) };
  }
}
