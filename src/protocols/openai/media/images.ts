import * as z from "zod";
import type { Answer, Part } from "../../../core/answer.js";
import { imageOf } from "../../../media/image.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import type { Checks } from "../../admission.js";
import type { Codec, CodecContext, EncodedEvent } from "../../codec.js";
import { namedEvent } from "../../common/events.js";
import { FormFile, readForm } from "../../common/form.js";
import { asString, nonEmpty, objectsIn } from "../../common/lenient.js";
import { isBlocked, mediaCodec, partOfType, userMessage } from "../../common/media-codec.js";
import { base64File, base64In, resultEvent } from "../../common/parts.js";
import { quotable } from "../../common/shape-wording.js";
import { tokenUsage } from "../../common/usage.js";
import { oneOf, refuseMissing, reject, shapeCheck } from "../../common/validation.js";
import type { Action } from "../../protocol.js";
import { countWithin, MOST_PARTIAL_IMAGES, readImageOptions } from "./image-spec.js";

const MOST_IMAGES = 10;
const SIZES = new Map<unknown, readonly string[]>([
  ["dall-e-2", ["256x256", "512x512", "1024x1024"]],
  ["dall-e-3", ["1024x1024", "1024x1792", "1792x1024"]],
]);
/** These always send base64, and tell of their settings and usage. */
const GPT_IMAGE = /^(?:chat)?gpt-image/;

type Task = "generation" | "edit" | "variation";

const checkPrompt = shapeCheck(() => z.object({ prompt: z.string().min(1) }));

/** The images that a request starts from, under each host's name for them. */
function inputsOf({ image, images, input_references }: JsonObject): unknown[] {
  return [image ?? images ?? input_references ?? []].flat();
}

function validate(task: Task, request: JsonObject, checks?: Checks): void {
  const { model, size, n, response_format } = request;
  if (task !== "variation") checkPrompt(request);
  if (task !== "generation" && inputsOf(request).length === 0) refuseMissing("image");
  readImageOptions(request);
  countWithin(n, 1, MOST_IMAGES, "n");
  if (!checks?.provider.providerChecks) return;
  const sizes = SIZES.get(model);
  if (sizes && size != null) oneOf(size, sizes, "size");
  if (model === "dall-e-3" && Number(quotable(n ?? 1)) > 1)
    reject("You must provide n=1 for this model.", "n");
  if (response_format == null) return;
  if (GPT_IMAGE.test(quotable(model)))
    reject("Unknown parameter: 'response_format'.", "response_format", "unknown_parameter");
  oneOf(response_format, ["url", "b64_json"], "response_format");
}

/** With no word from the request, a model that we do not know sends both, which suits every client. */
function deliveryOf({ model, response_format: asked, stream }: JsonObject): {
  url: boolean;
  base64: boolean;
} {
  if (stream || GPT_IMAGE.test(quotable(model))) return { url: false, base64: true };
  if (asked != null) return { url: asked === "url", base64: asked !== "url" };
  return { url: true, base64: !SIZES.has(model) };
}

function bodyOf(answer: Answer, context: CodecContext): JsonObject {
  const { request, linkTo } = context;
  if (isBlocked(answer)) {
    throw new Refusal(400, "Your request was rejected by the safety system.", {
      type: "image_generation_user_error",
      code: "moderation_blocked",
    });
  }
  const { created, choices, usage } = answer;
  const options = readImageOptions(request);
  const delivery = deliveryOf(request);
  const files = choices.map(({ parts }, index) => imageOf(partOfType(parts, "image"), options, index));
  const data = files.map((file) => ({
    revised_prompt: request.model === "dall-e-3" ? request.prompt : undefined,
    url: delivery.url ? linkTo?.(file) : undefined,
    b64_json: delivery.base64 ? base64In(context, file.bytes) : undefined,
  }));
  if (SIZES.has(request.model)) return { created, data };
  return {
    created,
    data,
    ...options.shown,
    output_format: files[0]?.mediaType.split("/")[1],
    usage: { ...tokenUsage(usage), input_tokens_details: { image_tokens: 0, text_tokens: usage.input } },
  };
}

/** An image that is sent by a link has that in place of words, and no file. */
function partsOf({ data, output_format }: JsonObject): Part[][] {
  return objectsIn(data).map(({ b64_json, url, revised_prompt, media_type, mime_type }) => {
    const mediaType = asString(media_type ?? mime_type) ?? `image/${asString(output_format) ?? "png"}`;
    const words = asString(b64_json ? revised_prompt : url);
    return [
      {
        type: "image",
        pieces: words ? [words] : [],
        file: b64_json ? base64File(b64_json, mediaType) : undefined,
      },
    ];
  });
}

function* eventsOf(name: string, body: JsonObject, request: JsonObject): Generator<EncodedEvent> {
  const { created: created_at, data, usage, ...settings } = body;
  const partials = Math.min(Number(quotable(request.partial_images)) || 0, MOST_PARTIAL_IMAGES);
  for (const { b64_json } of objectsIn(data)) {
    const event = (stage: string, more: JsonObject): EncodedEvent =>
      resultEvent(namedEvent({ type: `${name}.${stage}`, b64_json, created_at, ...settings, ...more }));
    for (let index = 0; index < partials; index++)
      yield event("partial_image", { partial_image_index: index });
    yield event("completed", { usage });
  }
}

function add(body: JsonObject, { type, b64_json, created_at, ...settings }: JsonObject): unknown {
  if (quotable(type).endsWith(".completed"))
    Object.assign(body, { created: created_at, data: [...objectsIn(body.data), { b64_json }] }, settings);
  return b64_json && "image";
}

function codecFor(task: Task): Codec {
  return mediaCodec({
    format: "images",
    question: "prompt",
    validate: (request, checks) => validate(task, request, checks),
    readPrompt(request) {
      const labels = inputsOf(request).map((input) =>
        input instanceof FormFile ? input.filename : undefined,
      );
      const attachments = nonEmpty(labels.map((label) => ({ type: "image" as const, label })));
      return {
        messages: [userMessage(request.prompt ?? labels[0], { attachments })],
        outputs: ["image"],
        choices: Math.min(Math.max(Math.floor(Number(quotable(request.n))) || 1, 1), MOST_IMAGES),
      };
    },
    bodyOf,
    partsOf,
    stream: { eventsOf: (body, request) => eventsOf(`image_${task}`, body, request), add },
  });
}

export const images = codecFor("generation");

export const IMAGE_GENERATION: Action = {
  method: "POST",
  codec: images,
  read: (json, _params, request) => ({ model: "dall-e-2", ...readForm(json, request) }),
};
export const IMAGE_EDIT: Action = { ...IMAGE_GENERATION, takesAnyBody: true, codec: codecFor("edit") };
export const IMAGE_VARIATION: Action = { ...IMAGE_EDIT, codec: codecFor("variation") };
