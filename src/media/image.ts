import { LRUCache } from "lru-cache";
import type { ImagePart, MediaFile } from "../core/answer.js";
import { fingerprint } from "../support/fingerprint.js";
import type { Colour } from "./canvas.js";
import { jpeg } from "./jpeg.js";
import { png } from "./png.js";
import { webp } from "./webp.js";

const ENCODERS = { png, jpeg, webp };

export type ImageFormat = keyof typeof ENCODERS;
export const IMAGE_FORMATS = Object.keys(ENCODERS) as ImageFormat[];
/** In pixels. Gemini's widest image is 12,288. */
export const LONGEST_SIDE = 16_384;
const WIDEST_RATIO = 8;

/** The image that a request asks for. */
export interface ImageSpec {
  readonly format: ImageFormat;
  readonly width: number;
  readonly height: number;
  readonly isTransparent?: boolean | undefined;
}

/** The sides of an image in a ratio such as "16:9", with about the area of a square of `side`. Unset if it is no ratio. */
export function sidesFor(ratio: string, side: number): Pick<ImageSpec, "width" | "height"> | undefined {
  const [across = 0, down = 0] = /^([\d.]{1,5}):([\d.]{1,5})$/.exec(ratio)?.slice(1).map(Number) ?? [];
  if (!(across / down <= WIDEST_RATIO && down / across <= WIDEST_RATIO)) return undefined;
  const unit = side / Math.sqrt(across * down);
  return { width: 8 * Math.round((across * unit) / 8), height: 8 * Math.round((down * unit) / 8) };
}

const COLOURS: readonly Colour[] = [
  [86, 140, 200],
  [214, 132, 84],
  [96, 170, 124],
  [200, 104, 120],
  [146, 122, 196],
  [208, 176, 88],
  [84, 168, 176],
  [186, 120, 170],
  [148, 164, 92],
  [128, 138, 156],
];
const HALF_CLEAR = 128;
const drawn = new LRUCache<string, Buffer>({ maxSize: 4_000_000, sizeCalculation: ({ length }) => length });

/** What a part looks like: its own file, or else one colour, which its words choose. Each `variant` has another. */
export function imageOf({ pieces, file }: ImagePart, spec: ImageSpec, variant = 0): Required<MediaFile> {
  const { format, width, height, isTransparent = false } = spec;
  const mediaType = `image/${format}`;
  if (file) return { ...file, mediaType: file.mediaType ?? mediaType };
  const shade = (fingerprint(pieces.join("")) + variant) % COLOURS.length;
  const key = `${format} ${width} ${height} ${shade} ${isTransparent}`;
  let bytes = drawn.get(key);
  if (!bytes) {
    const alpha = isTransparent ? HALF_CLEAR : undefined;
    bytes = ENCODERS[format]({ width, height, colour: COLOURS[shade] as Colour, alpha });
    drawn.set(key, bytes);
  }
  return { mediaType, bytes };
}
