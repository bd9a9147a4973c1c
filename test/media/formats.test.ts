import { inflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { audioOf } from "../../src/media/audio.js";
import { durationMs } from "../../src/media/duration.js";
import { IMAGE_FORMATS, imageOf } from "../../src/media/image.js";
import { mediaTypeOf } from "../../src/media/media-type.js";
import { decode, hasFfmpeg, probe } from "../support/ffmpeg.js";

const FOUR_SECONDS = { type: "audio", pieces: ["x".repeat(60)] };
const CAT = { type: "image", pieces: ["a cat"] };

describe.skipIf(!hasFfmpeg)("ffmpeg", () => {
  test.each([
    ["mp3", "mp3"],
    ["opus", "opus"],
    ["aac", "aac"],
    ["flac", "flac"],
    ["wav", "pcm_s16le"],
  ])("hears a steady tone of the right length in %s", async (format, codec) => {
    const { bytes } = audioOf(FOUR_SECONDS, format);
    expect(await probe(bytes)).toMatchObject({ codec_name: codec, channels: 1 });
    const raw = await decode(bytes, "-f s16le -ar 24000");
    expect(raw.length / 48_000).toBeCloseTo(4, 1);
    const lastSecond = Array.from({ length: 24_000 }, (_, index) => raw.readInt16LE(2 * (70_000 + index)));
    const rises = lastSecond.filter((sample, index) => sample >= 0 && lastSecond[index - 1] < 0);
    expect(Math.abs(rises.length - 375)).toBeLessThan(3);
    expect(Math.max(...lastSecond) / 32_768).toBeCloseTo(0.25, 1);
  });

  test.each(IMAGE_FORMATS)("sees one colour, in the size asked, in %s", async (format) => {
    for (const [width, height] of [
      [1024, 1536],
      [33, 7],
    ]) {
      const { bytes, mediaType } = imageOf(CAT, { format, width, height });
      expect(mediaTypeOf(bytes)).toBe(mediaType);
      expect(await probe(bytes)).toMatchObject({ width, height, nb_read_frames: "1" });
      const pixels = await decode(bytes, "-f rawvideo -pix_fmt rgb24");
      expect(pixels.equals(Buffer.alloc(3 * width * height, pixels.subarray(0, 3)))).toBe(true);
      const sameAsPng = imageOf(CAT, { format: "png", width: 1, height: 1 }).bytes;
      const [, ...colour] = inflateSync(sameAsPng.subarray(41, -16));
      for (const [index, value] of colour.entries()) expect(Math.abs(pixels[index] - value)).toBeLessThan(4);
    }
  });

  test.each(["png", "webp"])("sees through a transparent %s", async (format) => {
    const { bytes } = imageOf(CAT, { format, width: 64, height: 64, isTransparent: true });
    expect((await decode(bytes, "-f rawvideo -pix_fmt rgba")).at(-1)).toBe(128);
  });
});

test("a PNG's own checksum is right, and no JPEG has a stray marker", () => {
  for (let variant = 0; variant < 10; variant++) {
    const size = { width: 1000 + variant, height: 700 + variant };
    const rows = inflateSync(imageOf(CAT, { format: "png", ...size }, variant).bytes.subarray(41, -16));
    expect(rows.length).toBe((1 + 3 * size.width) * size.height);
    const { bytes } = imageOf(CAT, { format: "jpeg", ...size }, variant);
    expect(bytes.indexOf(0xff, bytes.indexOf("ffda", 0, "hex") + 1)).toBe(bytes.length - 2);
  }
});

test("a WAV file gives its length, and its bare samples where those are asked for", () => {
  const file = audioOf(FOUR_SECONDS, "wav");
  expect(durationMs(file.bytes)).toBe(4000);
  expect(
    audioOf({ type: "audio", pieces: [], file }, "pcm").bytes.equals(audioOf(FOUR_SECONDS, "pcm").bytes),
  ).toBe(true);
});
