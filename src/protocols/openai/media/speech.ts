import * as z from "zod";
import type { Answer, MediaFile } from "../../../core/answer.js";
import { AUDIO_FORMATS, type AudioFormat, audioOf } from "../../../media/audio.js";
import type { JsonObject } from "../../../support/json.js";
import type { Checks } from "../../admission.js";
import type { Codec, EncodedEvent } from "../../codec.js";
import { asNumber, asObject } from "../../common/lenient.js";
import { mediaCodec, partOfType, userMessage, wholeAnswer } from "../../common/media-codec.js";
import { audioSlices, base64File } from "../../common/parts.js";
import { appendPiece, Pieces, piecesOf } from "../../common/pieces.js";
import { systemMessages } from "../../common/prompt.js";
import { tokenUsage } from "../../common/usage.js";
import { anyObject, between, oneOf, shapeCheck } from "../../common/validation.js";
import type { Action } from "../../protocol.js";

const MOST_CHARS = 4096;
const TOKENS_PER_DELTA = 4;

const checkShape = shapeCheck((isStrict) => {
  const voice = z.union([z.string().min(1), anyObject()], "expected a string or an object");
  return z.object({
    model: z.string().min(1),
    input: isStrict ? z.string().min(1).max(MOST_CHARS) : z.string().min(1),
    voice: isStrict ? voice : voice.nullish(),
    instructions: z.string().nullish(),
    speed: between(0.25, 4),
    stream_format: z.enum(["sse", "audio"]).nullish(),
  });
});

const formatOf = (request: JsonObject): AudioFormat =>
  oneOf(request.response_format ?? "mp3", AUDIO_FORMATS, "response_format");

function validate(request: JsonObject, checks?: Checks): void {
  const isStrict = checks?.provider.providerChecks;
  checkShape(request, isStrict);
  if (isStrict) formatOf(request);
}

function soundOf({ choices }: Answer, request: JsonObject): Required<MediaFile> {
  const part = partOfType(choices[0]?.parts, "audio");
  // Other hosts have formats that we cannot make, but a rule's file may be in one.
  if (part.file && !AUDIO_FORMATS.includes((request.response_format ?? "mp3") as AudioFormat))
    return { bytes: part.file.bytes, mediaType: part.file.mediaType ?? "application/octet-stream" };
  return audioOf(part, formatOf(request), asNumber(request.speed));
}

/** `field` holds the sound in JSON. With `isJson`, a plain response is that too. */
function speechCodec(field: string, isJson: boolean): Codec {
  return mediaCodec({
    format: "speech",
    question: "input",
    validate,
    readPrompt: ({ instructions, input }) => ({
      messages: [...systemMessages(instructions), userMessage(input)],
      outputs: ["audio"],
      readsAloud: true,
    }),
    bodyOf(answer, { request }) {
      const count = request.stream ? Math.ceil(answer.usage.output / TOKENS_PER_DELTA) : 1;
      const sound = new Pieces(audioSlices(soundOf(answer, request).bytes, count));
      return { [field]: sound, usage: request.stream ? tokenUsage(answer.usage) : undefined };
    },
    partsOf: (body) => (body[field] ? [[{ type: "audio", pieces: [], file: base64File(body[field]) }]] : []),
    encodeFile: (answer, { request }) => (isJson ? undefined : soundOf(answer, request)),
    decodeFile: (file) => wholeAnswer([[{ type: "audio", pieces: [], file }]]),
    stream: {
      *eventsOf(body): Generator<EncodedEvent> {
        const opening = `{"type":"speech.audio.delta","${field}":"`;
        for (const slice of piecesOf(body[field]))
          yield { data: `${opening}${slice}"}`, isOneLine: true, tokens: TOKENS_PER_DELTA };
        yield { data: JSON.stringify({ type: "speech.audio.done", usage: body.usage }), tokens: 0 };
      },
      add(body, event) {
        const slice = event[field];
        if (typeof slice !== "string") return undefined;
        appendPiece(body, field, slice);
        return "audio";
      },
    },
  });
}

export const speech = speechCodec("audio", false);

export const SPEECH: Action = {
  method: "POST",
  codec: speech,
  // Where a host takes `stream`, it still sends bare audio.
  read: (body) => ({ ...body, stream: body.stream_format === "sse" }),
};

/** Mistral's, which sends the sound as base64. */
export const JSON_SPEECH: Action = { method: "POST", codec: speechCodec("audio_data", true) };

/** xAI's, which has its own names for the fields, and no model. */
export const TTS: Action = {
  method: "POST",
  codec: speech,
  read: ({ text, output_format, speed }) => ({
    model: "tts",
    input: text,
    response_format: asObject(output_format).codec,
    speed,
  }),
};
