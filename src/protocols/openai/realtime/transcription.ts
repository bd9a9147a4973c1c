// In a session that only transcribes, each of the user's turns is a request, and the answer is what was heard.
import type { Answer } from "../../../core/answer.js";
import { piecesOfType } from "../../../core/answer.js";
import type { StreamEvent } from "../../../core/framing.js";
import { estimateTokens } from "../../../core/tokens.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, Decoded, EncodedEvent } from "../../codec.js";
import { asString, errorMessage, objectsIn } from "../../common/lenient.js";
import { BaseReader, type Failure } from "../../common/reader.js";
import { readPrompt, spokenTokens } from "./prompt.js";
import { ResponseWriter } from "./writer.js";

const PREFIX = "conversation.item.input_audio_transcription";

const placeIn = ({ input }: JsonObject): JsonObject => ({
  item_id: objectsIn(input).at(-1)?.id,
  content_index: 0,
});

/** What the last item of the request's `input` was heard to say. */
export function transcriptEvents(pieces: readonly string[], id: string, request: JsonObject): EncodedEvent[] {
  const writer = new ResponseWriter(id, request);
  const place = placeIn(request);
  const transcript = pieces.join("");
  const [heard, written] = [spokenTokens(request), estimateTokens(transcript)];
  const usage = {
    type: "tokens",
    total_tokens: heard + written,
    input_tokens: heard,
    input_token_details: { text_tokens: 0, audio_tokens: heard },
    output_tokens: written,
  };
  return [
    ...pieces.map((delta) => ({
      ...writer.event(`${PREFIX}.delta`, { ...place, delta }),
      tokens: estimateTokens(delta),
    })),
    writer.event(`${PREFIX}.completed`, { ...place, transcript, usage }),
  ];
}

export function transcriptFailure(error: unknown, id: string, request: JsonObject): StreamEvent {
  return new ResponseWriter(id, request).event(`${PREFIX}.failed`, { ...placeIn(request), error });
}

export function encodeTranscript({ id, choices }: Answer, { request }: CodecContext): EncodedEvent[] {
  return transcriptEvents(piecesOfType(choices[0]?.parts ?? [], "text"), id, request);
}

export class TranscriptReader extends BaseReader {
  protected override readonly lacking = "the transcription never completed";
  private readonly pieces: string[] = [];

  constructor(context: CodecContext) {
    super(context, readPrompt);
  }

  decoded(): Decoded {
    const choice = {
      parts: [{ type: "text", pieces: this.pieces }],
      finish: this.hasEnded ? "stop" : undefined,
    } as const;
    return { choices: [choice], error: this.error };
  }

  toPlain(): JsonObject {
    return { transcript: this.pieces.join("") };
  }

  protected read({ type, delta, error }: JsonObject): void {
    this.hasEnded = type === `${PREFIX}.completed`;
    this.error ??= errorMessage(error);
    this.count(delta);
    if (asString(delta)) this.pieces.push(delta as string);
  }

  protected failureEvents({ message, errorType: type = "server_error", code }: Failure): StreamEvent[] {
    return [transcriptFailure({ type, code, message }, this.blankAnswer().id, this.context.request)];
  }

  protected finishEvents(): StreamEvent[] {
    return transcriptEvents(this.pieces, this.blankAnswer().id, this.context.request).slice(-1);
  }
}
