import {
  IMAGE_FORMATS,
  type ImageFormat,
  type ImageSpec,
  LONGEST_SIDE,
  sidesFor,
} from "../../../media/image.js";
import type { JsonObject } from "../../../support/json.js";
import { quotable } from "../../common/shape-wording.js";
import { oneOf, refuse } from "../../common/validation.js";

const USUAL_SIDE = 1024;
export const MOST_PARTIAL_IMAGES = 3;

/** A whole number, which a form gives as text. */
export function countWithin(given: unknown, least: number, most: number, param: string): number {
  const count = Number(quotable(given ?? least));
  if (Number.isInteger(count) && count >= least && count <= most) return count;
  refuse(param, `expected an integer from ${least} to ${most}`, "invalid_value");
}

/** Compatible hosts take a width and a height, or only their ratio. */
function sizeOf({ size, width, height, aspect_ratio }: JsonObject): string {
  if (size != null && size !== "auto") return quotable(size);
  if (width != null || height != null)
    return `${quotable(width ?? USUAL_SIDE)}x${quotable(height ?? USUAL_SIDE)}`;
  const fitted = sidesFor(quotable(aspect_ratio), USUAL_SIDE);
  return `${fitted?.width ?? USUAL_SIDE}x${fitted?.height ?? USUAL_SIDE}`;
}

export interface ImageOptions extends ImageSpec {
  /** The settings as a response shows them. */
  readonly shown: { background: string; output_format: ImageFormat; quality: unknown; size: string };
}

/** The image that the Images API, or the tool of Responses, is asked for. `within` is the tool's place. */
export function readImageOptions(fields: JsonObject, within = ""): ImageOptions {
  const format = oneOf(fields.output_format ?? "png", IMAGE_FORMATS, `${within}output_format`);
  const size = sizeOf(fields);
  const [width = 0, height = 0] = /^(\d+)x(\d+)$/.exec(size)?.slice(1).map(Number) ?? [];
  if (Math.min(width, height) < 1 || Math.max(width, height) > LONGEST_SIDE)
    refuse(
      `${within}size`,
      `expected 'auto' or WIDTHxHEIGHT, with sides of up to ${LONGEST_SIDE}`,
      "invalid_value",
    );
  const isTransparent = fields.background === "transparent";
  if (isTransparent && format === "jpeg")
    refuse(
      `${within}background`,
      "a transparent background needs the output format 'png' or 'webp'",
      "invalid_value",
    );
  countWithin(fields.partial_images, 0, MOST_PARTIAL_IMAGES, `${within}partial_images`);
  const quality = (fields.quality ?? "auto") === "auto" ? "medium" : fields.quality;
  return {
    format,
    width,
    height,
    isTransparent,
    shown: { background: isTransparent ? "transparent" : "opaque", output_format: format, quality, size },
  };
}
