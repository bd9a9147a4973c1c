// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are the first bytes of files
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^\x89PNG/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^RIFF....WEBP/s, "image/webp"],
  [/^GIF8/, "image/gif"],
  [/^RIFF....WAVE/s, "audio/wav"],
  [/^fLaC/, "audio/flac"],
  [/^OggS/, "audio/ogg"],
  [/^\xff[\xf1\xf9]/, "audio/aac"],
  [/^(?:ID3|\xff[\xe3\xf2\xf3\xfa\xfb])/, "audio/mpeg"],
  [/^....ftyp/s, "audio/mp4"],
  [/^\x1a\x45\xdf\xa3/, "audio/webm"],
];

/** The type of an image or a sound, from its first bytes. Bare samples have none. */
export function mediaTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, 12);
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}
