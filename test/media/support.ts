import { audioOf } from "../../src/media/audio.js";
import { imageOf } from "../../src/media/image.js";

/** It takes that long to say. */
export const FOUR_SECONDS = "Sixty characters take four seconds to say at a usual pace...";
export const WAV = audioOf({ type: "audio", pieces: [FOUR_SECONDS] }, "wav").bytes;
export const PNG = imageOf({ type: "image", pieces: [] }, { format: "png", width: 3, height: 2 }).bytes;

export const recordingOf = (name = "call.wav", bytes = WAV) => new File([bytes], name);
export const fromBase64 = (text) => Buffer.from(text, "base64");
export const bytesOf = async (response) => Buffer.from(await (await response).arrayBuffer());
export const sidesOf = (png) => `${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`;

export async function all(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}
