import type { MediaFile } from "../core/answer.js";
import { mediaTypeOf } from "../media/media-type.js";
import { wav } from "../media/wav.js";
import { audioMessageOf, samplesOf } from "../protocols/audio-message.js";
import type { DecodedChoice } from "../protocols/codec.js";
import { inlineFilesIn } from "../support/strings-in.js";
import type { AnswerView, FrameView } from "./views.js";

const BARE_SAMPLES = /^audio\/(?:pcm(?:16)?|l16)(?:;|$)/i;
const TELEPHONE_FORMAT = /"(?:audio\/pcm[ua]|g711\w+)"/;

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
  return inlineFilesIn(body).flatMap((data) => dataUrl(Buffer.from(data, "base64")) ?? []);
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

/** All the speech in a WebSocket's frames from the server, if it is bare samples that stand in the frames themselves. */
export function speechIn(frames: readonly FrameView[]): string | undefined {
  const texts = frames.flatMap(({ from, text }) => (from === "client" ? [] : text));
  if (texts.some((text) => TELEPHONE_FORMAT.test(text))) return undefined;
  const samples = texts.flatMap((text) => {
    const audio = audioMessageOf({ from: "server", type: "text", data: Buffer.from(text) });
    return audio && !audio.payload.includes("<") ? samplesOf(audio) : [];
  });
  return samples.length > 0 ? dataUrl(wav(Buffer.concat(samples))) : undefined;
}
