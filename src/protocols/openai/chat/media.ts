// What a Chat message holds beside text and calls: speech, and at some gateways images.
import type { Answer, Part } from "../../../core/answer.js";
import type { Prompt } from "../../../core/prompt.js";
import { estimateTokens } from "../../../core/tokens.js";
import { AUDIO_FORMATS, type AudioFormat, audioOf } from "../../../media/audio.js";
import { imageOf } from "../../../media/image.js";
import { mediaTypeOf } from "../../../media/media-type.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, asObject, asString, objectsIn } from "../../common/lenient.js";
import { audioSlices, base64File } from "../../common/parts.js";
import { deltasOf, Pieces, piecesOf } from "../../common/pieces.js";
import { oneOf, refuseMissing, reject } from "../../common/validation.js";
import { lacks, type ModelFacts } from "../../models/facts.js";
import { readImageOptions } from "../media/image-spec.js";

const OUTPUTS = ["text", "image", "audio"] as const;
const FORMATS = AUDIO_FORMATS.map((name) => (name === "pcm" ? "pcm16" : name));
const KEPT_SECONDS = 3600;
const PIECES_PER_SLICE = 4;

export function readOutputs({ modalities }: JsonObject): Prompt["outputs"] {
  const asked = OUTPUTS.filter((output) => asArray(modalities).includes(output));
  return asked.some((output) => output !== "text") ? asked : undefined;
}

export function checkOutputs(request: JsonObject, isStrict: boolean, model: ModelFacts | undefined): void {
  const outputs = readOutputs(request);
  if (isStrict && outputs?.includes("image")) oneOf("image", ["text", "audio"], "modalities");
  if (!outputs?.includes("audio")) return;
  if (lacks(model, "audio"))
    reject("This model does not support audio output.", "modalities", "invalid_value");
  if (request.audio == null) refuseMissing("audio");
  const format = oneOf(asObject(request.audio).format, FORMATS, "audio.format");
  if (request.stream === true && format !== "pcm16") {
    const message = `Unsupported value: 'audio.format' does not support '${format}' when stream=true. Supported values are: 'pcm16'.`;
    reject(message, "audio.format", "unsupported_value");
  }
}

export function mediaFields(
  parts: readonly Part[],
  { id, created }: Answer,
  request: JsonObject,
): JsonObject {
  const fields: JsonObject = {};
  const spoken = parts.filter((part) => part.type === "audio");
  if (spoken.length > 0) {
    const pieces = spoken.flatMap((part) => part.pieces);
    const format = (asString(asObject(request.audio).format) ?? "pcm16").replace(
      "pcm16",
      "pcm",
    ) as AudioFormat;
    const { bytes } = audioOf({ type: "audio", pieces, file: spoken.find(({ file }) => file)?.file }, format);
    const data = new Pieces(
      audioSlices(bytes, request.stream ? Math.ceil(pieces.length / PIECES_PER_SLICE) : 1),
    );
    fields.audio = {
      id: `audio_${id}`,
      data,
      expires_at: created + KEPT_SECONDS,
      transcript: new Pieces(pieces),
    };
  }
  if (!readOutputs(request)?.includes("image")) return fields;
  const spec = readImageOptions(asObject(request.image_config), "image_config.");
  fields.images = parts
    .filter((part) => part.type === "image")
    .map((part, index) => {
      const { bytes, mediaType } = imageOf(part, spec, index);
      return {
        type: "image_url",
        image_url: { url: `data:${mediaType};base64,${bytes.toString("base64")}` },
      };
    });
  return fields;
}

/** A message's speech as deltas, with their tokens. The words run just ahead of their sound. */
export function* audioDeltas({
  id,
  data,
  transcript,
  expires_at,
}: JsonObject): Generator<[JsonObject, number]> {
  const words = deltasOf(transcript);
  const slices = piecesOf(data);
  for (let index = 0; index < Math.max(slices.length, 1); index++) {
    const end = index >= slices.length - 1 ? undefined : (index + 1) * PIECES_PER_SLICE;
    for (const piece of words.slice(index * PIECES_PER_SLICE, end))
      yield [{ id, transcript: piece }, estimateTokens(piece)];
    if (slices[index]) yield [{ id, data: slices[index] }, 0];
  }
  yield [{ expires_at }, 0];
}

/** A stream's speech as a plain message has it, with its sound encoded as a whole. */
export function joinedAudio(audio: JsonObject): JsonObject {
  const { data } = audio;
  const joined = Object.assign(new Pieces(piecesOf(data)), {
    toJSON: () => base64File(data).bytes.toString("base64"),
  });
  return { ...audio, data: joined };
}

export function mediaParts({ audio, images }: JsonObject): Part[] {
  const parts = objectsIn(images).map(({ image_url }): Part => {
    const url = asString(asObject(image_url).url) ?? "";
    const [head, mediaType] = /^data:([^;,]*);base64,/.exec(url) ?? [];
    return head
      ? { type: "image", pieces: [], file: base64File(url.slice(head.length), mediaType) }
      : { type: "image", pieces: [url] };
  });
  if (!audio) return parts;
  const { data, transcript } = asObject(audio);
  const mediaType = mediaTypeOf(Buffer.from(piecesOf(data)[0]?.slice(0, 16) ?? "", "base64")) ?? "audio/pcm";
  return [...parts, { type: "audio", pieces: [...piecesOf(transcript)], file: base64File(data, mediaType) }];
}
