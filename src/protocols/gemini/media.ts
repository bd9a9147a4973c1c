// Images and speech as parts of a candidate.
import type { AudioPart, ImagePart, Part } from "../../core/answer.js";
import type { Prompt } from "../../core/prompt.js";
import { audioOf } from "../../media/audio.js";
import { type ImageSpec, imageOf, sidesFor } from "../../media/image.js";
import { SAMPLE_RATE } from "../../media/tone.js";
import { readWav } from "../../media/wav.js";
import type { JsonObject } from "../../support/json.js";
import type { CodecContext } from "../codec.js";
import { asArray, asString } from "../common/lenient.js";
import { base64File, base64In } from "../common/parts.js";
import { quotable } from "../common/shape-wording.js";
import { fieldsOf } from "./fields.js";
import { invalidField } from "./style.js";

export type BodyContext = Pick<CodecContext, "request" | "inline">;

const OUTPUTS = ["text", "image", "audio"] as const;
const SIDES = new Map<unknown, number>([
  ["512", 512],
  ["1K", 1024],
  ["2K", 2048],
  ["4K", 4096],
]);
const FORMATS = new Map<unknown, ImageSpec["format"]>([
  ["image/png", "png"],
  ["image/jpeg", "jpeg"],
  ["image/webp", "webp"],
]);
/** The sides at 1K, where they are not simply those of the ratio. */
type Sides = Readonly<Record<string, readonly [width: number, height: number]>>;
const GEMINI_SIDES: Sides = {
  "2:3": [832, 1248],
  "3:4": [864, 1184],
  "4:5": [896, 1152],
  "9:16": [768, 1344],
  "9:21": [672, 1536],
};
export const IMAGEN_SIDES: Sides = { "3:4": [896, 1280], "9:16": [768, 1408] };

export function readOutputs(
  { responseModalities }: JsonObject,
  model: unknown,
): Pick<Prompt, "outputs" | "readsAloud"> {
  const named = asArray(responseModalities).map((name) => quotable(name).toLowerCase());
  const usual = /-image(?:-|$)/.test(quotable(model)) ? ["text", "image"] : [];
  const outputs = OUTPUTS.filter((output) => (named.length > 0 ? named : usual).includes(output));
  if (outputs.every((output) => output === "text")) return {};
  return { outputs, readsAloud: outputs.includes("audio") && quotable(model).includes("tts") };
}

/** The image that `imageConfig`, or Imagen's `parameters`, asks for. Refuses one that we cannot make. */
export function readImageSpec(config: unknown, path: string, known: Sides = GEMINI_SIDES): ImageSpec {
  const {
    aspectRatio = "1:1",
    imageSize,
    sampleImageSize,
    imageOutputOptions,
    outputOptions,
  } = fieldsOf(config);
  const refuse = (field: string, value: unknown): never => {
    throw invalidField(`${path}.${field}`, `${quotable(value)} is not supported.`);
  };
  const size = imageSize ?? sampleImageSize ?? "1K";
  const { mimeType = "image/png" } = fieldsOf(imageOutputOptions ?? outputOptions);
  const format = FORMATS.get(mimeType) ?? refuse("mime_type", mimeType);
  const side = SIDES.get(quotable(size).toUpperCase()) ?? refuse("image_size", size);
  const sides = sidesFor(quotable(aspectRatio), side) ?? refuse("aspect_ratio", aspectRatio);
  const upright = known[quotable(aspectRatio)];
  const [across, down] = quotable(aspectRatio).split(":");
  const [width, height] = upright ?? known[`${down}:${across}`]?.toReversed() ?? [];
  return width && height
    ? { format, width: (width * side) / 1024, height: (height * side) / 1024 }
    : { format, ...sides };
}

export function inlinePart(part: ImagePart | AudioPart, variant: number, context: BodyContext): JsonObject {
  const { generationConfig } = fieldsOf(context.request);
  const { bytes, mediaType } =
    part.type === "audio"
      ? audioOf(part, "pcm")
      : imageOf(
          part,
          readImageSpec(fieldsOf(generationConfig).imageConfig, "generation_config.image_config"),
          variant,
        );
  const rate = (part.file && readWav(part.file.bytes)?.rate) ?? SAMPLE_RATE;
  const mimeType = mediaType === "audio/pcm" ? `audio/L16;codec=pcm;rate=${rate}` : mediaType;
  return { inlineData: { mimeType, data: base64In(context, bytes) } };
}

export function readInline(inlineData: unknown): Part[] {
  const { mimeType, data } = fieldsOf(inlineData);
  const mediaType = asString(mimeType)?.replace(/^audio\/(?:L16|pcm).*/i, "audio/pcm");
  const type = mediaType?.split("/")[0];
  return type === "image" || type === "audio"
    ? [{ type, pieces: [], file: base64File(data, mediaType) }]
    : [];
}
