import type { MediaFile } from "../core/answer.js";
import { stringsIn } from "../core/strings-in.js";
import { mediaTypeOf } from "../media/media-type.js";
import { wav } from "../media/wav.js";
import type { DecodedChoice } from "../protocols/codec.js";
import type { AnswerView } from "./views.js";

const INLINE_DATA = /^(?:data:[^,]{0,200},)?([\w+/=-]{64,})$/;
const BARE_SAMPLES = /^audio\/(?:pcm(?:16)?|l16)(?:;|$)/i;

/** The type comes from the bytes alone, so that a file cannot pass for something that runs, such as SVG. */
function dataUrl(bytes: Buffer): string | undefined {
  const type = mediaTypeOf(bytes);
  return type && `data:${type};base64,${bytes.toString("base64")}`;
}

function playable({ bytes, mediaType = mediaTypeOf(bytes) ?? "audio/pcm" }: MediaFile): Buffer {
  return BARE_SAMPLES.test(mediaType) ? wav(bytes) : bytes;
}

/** The images and sounds that a request holds as base64. */
export function mediaIn(body: unknown): string[] {
  return [...stringsIn(body)].flatMap((text) => {
    const [, data] = INLINE_DATA.exec(text) ?? [];
    return (data && dataUrl(Buffer.from(data, "base64"))) || [];
  });
}

/** `decoded` is what the view was made of. */
export function withMedia(answer: AnswerView, decoded: readonly DecodedChoice[]): AnswerView {
  const choices = answer.choices.map((choice, index) => ({
    ...choice,
    parts: choice.parts.map((view, at) => {
      const part = decoded[index]?.parts[at];
      if (!part || !("file" in part) || !part.file) return view;
      return { ...view, media: dataUrl(part.type === "audio" ? playable(part.file) : part.file.bytes) };
    }),
  }));
  return { ...answer, choices };
}
