// A long session keeps its audio in a file beside its cassette, so that no step has to hold it all as text.
import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, createWriteStream, openSync, readSync, type WriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SocketMessage } from "../core/socket.js";
import { type AudioMessage, audioMessageOf, samplesOf, withPayload } from "../protocols/audio-message.js";
import { codeOf, TapeError } from "../support/errors.js";
import { pathLabel } from "../support/files.js";
import { LIMITS } from "../support/limits.js";
import type { Turn } from "./turn.js";

/** Up to this much, a cassette holds its audio itself. */
const INLINE_BYTES = 256 * 1024;
/** Nothing in the file is redacted, so it takes only what is too long for a key, and is no text. */
const SHORTEST_BYTES = 128;
const WORD = /[!-~]{8}/;
const REFERENCE = /^<audio (\w+) (\d+)\+(\d+)>$/;

/** A stretch of the file. */
export interface AudioSpan {
  readonly start: number;
  readonly length: number;
}

export interface CarriedAudio {
  readonly audio: AudioMessage;
  readonly length: number;
  readonly isInFile: boolean;
  read(from?: number, length?: number): Buffer;
}

const idOf = (name: string): string => name.slice(0, name.indexOf("."));

/** Whether the samples would be written just so again. Only the last group has bits to spare. */
function isUsualBase64(payload: Buffer, samples: Buffer): boolean {
  const last = samples.toString("base64", samples.length - (samples.length % 3 || 3));
  return (
    !payload.includes("-") &&
    !payload.includes("_") &&
    payload.length === 4 * Math.ceil(samples.length / 3) &&
    payload.toString("latin1", payload.length - 4) === last
  );
}

export function audioFilesOf(turns: readonly Turn[]): string[] {
  return turns.flatMap(({ stored }) => stored.takes.flatMap(({ socket }) => socket?.audio ?? []));
}

/** Takes the audio out of a session's messages as they pass, into a temporary file. */
export class AudioSpool {
  /** What the file is to be called beside the cassette. */
  readonly name = `${randomBytes(8).toString("hex")}.audio`;
  readonly path = join(tmpdir(), `tokentape-${this.name}`);
  size = 0;
  private inlineBytes = 0;
  private stream: WriteStream | undefined;
  private failure: unknown;

  /** Where a message's audio has been put, unless it is to stay in the message. */
  take(message: SocketMessage, audio: AudioMessage): AudioSpan | undefined {
    this.inlineBytes += audio.payload.length;
    if (this.inlineBytes <= INLINE_BYTES) return undefined;
    const samples = samplesOf(audio);
    if (samples.length < SHORTEST_BYTES || (isUtf8(samples) && WORD.test(samples.toString("latin1"))))
      return undefined;
    // The client is sent the server's very bytes.
    if (message.from === "server" && audio.around && !isUsualBase64(audio.payload, samples)) return undefined;
    this.stream ??= createWriteStream(this.path, { flags: "wx", mode: 0o600 }).on("error", (error) => {
      this.failure = error;
    });
    if (this.size <= LIMITS.audioBytes) this.stream.write(samples);
    this.size += samples.length;
    return { start: this.size - samples.length, length: samples.length };
  }

  /** The message with a reference in place of its audio. */
  refer(message: SocketMessage, audio: AudioMessage, { start, length }: AudioSpan): SocketMessage {
    return { ...message, data: withPayload(audio, `<audio ${idOf(this.name)} ${start}+${length}>`) };
  }

  /** Resolves once the file is whole. */
  async finish(): Promise<void> {
    if (this.stream && !this.stream.closed) await once(this.stream.end(), "close");
    if (this.failure) throw this.failure;
  }

  async discard(): Promise<void> {
    await this.finish().catch(() => {});
    if (this.stream) await rm(this.path, { force: true });
  }
}

/** The audio of one recorded session, whether that lies in its messages or in a file. */
export class RecordedAudio {
  constructor(
    private readonly folder: string,
    private readonly name: string | undefined,
  ) {}

  /** The audio that a message carries, if it does. Nothing is read from the file until `read`. */
  in(message: SocketMessage): CarriedAudio | undefined {
    const audio = this.audioIn(message);
    if (!audio) return undefined;
    const stretch = this.stretchOf(audio);
    if (stretch) {
      const read = (from = 0, length = stretch.length): Buffer =>
        this.read({ start: stretch.start + from, length: Math.min(length, stretch.length - from) });
      return { audio, length: stretch.length, isInFile: true, read };
    }
    const samples = samplesOf(audio);
    return {
      audio,
      length: samples.length,
      isInFile: false,
      read: (from = 0, length = Infinity) => samples.subarray(from, from + length),
    };
  }

  /** A message as it was sent. */
  restore(message: SocketMessage): SocketMessage {
    const audio = this.name === undefined ? undefined : this.audioIn(message);
    const stretch = audio && this.stretchOf(audio);
    if (!audio || !stretch) return message;
    const samples = this.read(stretch);
    return { ...message, data: withPayload(audio, audio.around ? samples.toString("base64") : samples) };
  }

  private audioIn(message: SocketMessage): AudioMessage | undefined {
    const bare = { payload: message.data };
    return message.type === "binary" && this.stretchOf(bare) ? bare : audioMessageOf(message);
  }

  private stretchOf({ payload }: AudioMessage): AudioSpan | undefined {
    const [, id, start, length] = REFERENCE.exec(payload.toString("latin1", 0, 100)) ?? [];
    return this.name && id === idOf(this.name) ? { start: Number(start), length: Number(length) } : undefined;
  }

  /** Throws a `TapeError` if the file does not have it. */
  private read({ start, length }: AudioSpan): Buffer {
    const path = join(this.folder, this.name as string);
    const failure = (reason: string): TapeError =>
      new TapeError(
        `${pathLabel(path)}, which holds this session's audio, ${reason}. Keep it beside its cassette, or record again.`,
      );
    if (length > LIMITS.requestBytes) throw failure("is named wrongly in a message");
    const samples = Buffer.allocUnsafe(length);
    let [file, read] = [-1, 0];
    try {
      file = openSync(path, "r");
      read = readSync(file, samples, 0, length, start);
    } catch (error) {
      throw failure(`cannot be read (${codeOf(error)})`);
    } finally {
      if (file >= 0) closeSync(file);
    }
    if (read < length) throw failure("is cut short");
    return samples;
  }
}
