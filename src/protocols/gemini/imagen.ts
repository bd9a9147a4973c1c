import { type ImageSpec, imageOf } from "../../media/image.js";
import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { asString, objectsIn } from "../common/lenient.js";
import { isBlocked, mediaCodec, partOfType, userMessage } from "../common/media-codec.js";
import { base64File, base64In } from "../common/parts.js";
import { fieldsOf, listOf, numberOf } from "./fields.js";
import { IMAGEN_SIDES, readImageSpec } from "./media.js";

const MOST_IMAGES = 4;

const specOf = ({ parameters }: JsonObject): ImageSpec =>
  readImageSpec(parameters, "parameters", IMAGEN_SIDES);
const countOf = ({ parameters }: JsonObject): unknown =>
  numberOf(fieldsOf(parameters).sampleCount ?? MOST_IMAGES);
const isCount = (count: unknown): count is number =>
  Number.isInteger(count) && Number(count) >= 1 && Number(count) <= MOST_IMAGES;

/** Imagen's `:predict`. */
export const imagen = mediaCodec({
  format: "imagen",
  question: "instances",
  validate(request) {
    const [instance] = listOf(request.instances);
    if (!instance?.prompt && !instance?.image && !instance?.referenceImages)
      throw new Refusal(400, "instances[0].prompt is missing.");
    if (!isCount(countOf(request))) throw new Refusal(400, `sampleCount must be from 1 to ${MOST_IMAGES}.`);
    specOf(request);
  },
  readPrompt(request) {
    const count = countOf(request);
    const { prompt, image, referenceImages } = listOf(request.instances)[0] ?? {};
    return {
      messages: [userMessage(prompt, (image ?? referenceImages) ? { attachments: [{ type: "image" }] } : {})],
      outputs: ["image"],
      choices: isCount(count) ? count : 1,
    };
  },
  bodyOf(answer, context) {
    // Images that are filtered are left out.
    if (isBlocked(answer)) return {};
    const files = answer.choices.map(({ parts }, index) =>
      imageOf(partOfType(parts, "image"), specOf(context.request), index),
    );
    return {
      predictions: files.map(({ bytes, mediaType }) => ({
        bytesBase64Encoded: base64In(context, bytes),
        mimeType: mediaType,
      })),
    };
  },
  partsOf: ({ predictions }) =>
    objectsIn(predictions).flatMap(({ bytesBase64Encoded: data, mimeType }) =>
      data ? [[{ type: "image" as const, pieces: [], file: base64File(data, asString(mimeType)) }]] : [],
    ),
});
