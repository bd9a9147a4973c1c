import type { PackedTake } from "../../cassettes/format/file-schema.js";
import { expandTake } from "../../cassettes/format/packed-take.js";
import { joinRows, timesOf } from "../../cassettes/format/templates.js";
import type { CausingRequest, Take } from "../../cassettes/schema.js";
import { frameBytes, isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import {
  asciiBytes,
  batchOf,
  bytesOf,
  type Frame,
  type FrameBatch,
  frameOf,
  joinContents,
  joinFrames,
  withBytes,
} from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import type { Ending, FrameChain, Reply } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
import { isPlainEvent } from "../../framing/sse.js";
import type { Substitution } from "../../matching/substitution.js";
import type { Operation } from "../../protocols/operation.js";
import type { Call } from "../call.js";
import { plainTokens, streamTokens } from "../token-counter.js";

/** A place where the recorded stream heard from its client. */
export interface Hold {
  /** How many frames come before it. */
  readonly position: number;
  readonly at: number;
  readonly cause: CausingRequest;
}

/** What a frame costs in memory beside its bytes. */
const FRAME_BYTES = 100;
/** The deltas around a value show whether it is only a part of a longer word. */
const NEIGHBOURS = { before: 2, after: 16 };

/** A stream is cut anew, since a line edited by hand may hold two events, or half of one. */
function layOut(take: Take, framing: Framing | undefined): { frames: Frame[]; holds: Hold[] } {
  const contents = take.frames.map((frame) => (typeof frame[1] === "string" ? frame[1] : frameBytes(frame)));
  const { source, ends } = joinContents(contents);
  const cuts = framing ? [...framing.splitter().frameEnds(source), source.length] : ends;
  const frames: Frame[] = [];
  const holds: Hold[] = [];
  let start = 0;
  let next = 0;
  take.frames.forEach(([at, content], index) => {
    if (typeof content === "object" && "waitFor" in content)
      holds.push({ position: frames.length, at, cause: content.waitFor });
    for (; (cuts[next] as number) <= (ends[index] as number); next++) {
      const end = cuts[next] as number;
      if (end === start) continue;
      const isEvent = framing?.isEvent(source.subarray(start, end)) ?? false;
      frames.push({ at, source, start, end, isEvent, tokens: 0, marker: undefined });
      start = end;
    }
  });
  return { frames, holds };
}

/** A stream of plain events as one write. It is cut into frames only if it is paced, edited or broken. */
function inOneWrite(
  take: PackedTake,
  framing: Framing | undefined,
): { body: FrameChain; whole: FrameBatch } | undefined {
  if (framing?.name !== "sse" || take.ending !== "finish" || take.framing) return undefined;
  const joined = joinRows(take.frames, take, isPlainEvent);
  if (!joined) return undefined;
  const source = asciiBytes(joined.text) ?? Buffer.from(joined.text);
  const whole = { bytes: source, frameCount: joined.count, events: joined.count, tokens: 0 };
  return { body: new UncutStream(take, source), whole };
}

/** A class, since V8 keeps what an object literal's getter holds until a full collection. */
class UncutStream {
  readonly ending = "finish";
  private cut: Frame[] | undefined;

  constructor(
    private readonly take: PackedTake,
    private readonly source: Buffer,
  ) {}

  get frames(): readonly Frame[] {
    if (this.cut) return this.cut;
    const { source } = this;
    const text = source.toString("latin1");
    let end = 0;
    this.cut = this.take.frames.flatMap(timesOf).map((at) => {
      const start = end;
      end = text.indexOf("\n\n", start) + 2;
      return { at, source, start, end, isEvent: true, tokens: 0, marker: undefined };
    });
    return this.cut;
  }
}

type Remake = () => PreparedTake;

// These stand apart so that they hold nothing but their arguments, as the log keeps them.
const remakeOf =
  (take: PackedTake, operation: Operation, method: string): Remake =>
  () =>
    PreparedTake.of(take, operation, method);
const remakeWith =
  (remake: Remake, substitution: Substitution): Remake =>
  () =>
    remake().with(substitution);
const bytesFrom = (remake: Remake) => (): Buffer => remake().bytes;

/** A take as bytes, which every response that plays it can share. */
export class PreparedTake {
  plays = 0;
  private tokens: readonly number[] | undefined;
  private counted: readonly Frame[] | undefined;

  private constructor(
    readonly reply: Reply,
    readonly ending: Ending,
    readonly holds: readonly Hold[],
    private readonly packed: PackedTake,
    private readonly remake: Remake,
    readonly whole = ending === "finish" ? batchOf(reply.body.frames) : undefined,
  ) {}

  static of(take: PackedTake, operation: Operation, method: string): PreparedTake {
    const isKept = (name: string): boolean =>
      !isTransportHeader(name) || (method === "HEAD" && name === "content-length");
    const { status, headersAt: headAt } = take;
    const headers = selectHeaders(take.headers, isKept);
    const framing = framingOf({ status, headers }, operation.framing);
    const remake = remakeOf(take, operation, method);
    const joined = inOneWrite(take, framing);
    if (joined)
      return new PreparedTake(
        { status, headers, headAt, body: joined.body, framing },
        "finish",
        [],
        take,
        remake,
        joined.whole,
      );
    // A cut take must never look like a success.
    const ending: Ending = take.ending === "cut" ? "close" : take.ending === "open" ? "hang" : take.ending;
    const { frames, holds } = layOut(expandTake(take), framing);
    return new PreparedTake(
      { status, headers, headAt, body: { frames, ending }, framing },
      ending,
      holds,
      take,
      remake,
    );
  }

  get baseUrl(): string | undefined {
    return this.packed.baseUrl;
  }

  get saidWith(): Take["saidWith"] {
    return this.packed.saidWith;
  }

  get bytes(): Buffer {
    return this.whole?.bytes ?? joinFrames(this.reply.body.frames);
  }

  /** Makes its bytes again, and holds none of them meanwhile. */
  get bytesAgain(): () => Buffer {
    return bytesFrom(this.remake);
  }

  get size(): number {
    return this.bytes.length + this.frameCount * FRAME_BYTES;
  }

  private get frameCount(): number {
    return this.whole?.frameCount ?? this.reply.body.frames.length;
  }

  tokensByFrame(call: Call): readonly number[] {
    const { framing } = this.reply;
    this.tokens ??= framing
      ? streamTokens(call, this.bytes, framing)
      : Array<number>(this.frameCount).fill(0).fill(plainTokens(call, this.bytes.toString()), -1);
    return this.tokens;
  }

  /** With a client's own values in place of the recorded ones. */
  with(substitution: Substitution): PreparedTake {
    const { reply, ending } = this;
    const headers = substitution.inHeaders(reply.headers);
    const frames = this.framesWith(substitution);
    if (headers === reply.headers && !frames) return this;
    const body = frames ? { frames, ending } : reply.body;
    const remake = remakeWith(this.remake, substitution);
    return new PreparedTake({ ...reply, headers, body }, ending, this.holds, this.packed, remake);
  }

  /** `undefined` if none changes. */
  private framesWith(substitution: Substitution): readonly Frame[] | undefined {
    const { framing, body } = this.reply;
    const { bytes } = this;
    const reach = substitution.reachIn(bytes, framing);
    if (!reach) return undefined;
    const [from, to] = reach;
    // A plain body's pieces can end anywhere.
    const frames = framing ? body.frames : [frameOf(body.frames.at(-1)?.at ?? 0, bytes)];
    const last = frames.findLastIndex(({ start }) => start < to) + NEIGHBOURS.after;
    const editFrom = (first: number): { first: number; before: Buffer[]; after: Buffer[] } => {
      const before = frames.slice(first, last + 1).map(bytesOf);
      const { frames: after, needsEarlier } = substitution.inLaterFrames(before, framing);
      return needsEarlier && first > 0
        ? editFrom(Math.max(0, first - before.length * 2))
        : { first, before, after };
    };
    const { first, before, after } = editFrom(
      Math.max(0, frames.findIndex(({ end }) => end > from) - NEIGHBOURS.before),
    );
    if (after.every((edited, index) => edited === before[index])) return undefined;
    const edited = [...frames];
    after.forEach((bytes, index) => {
      if (bytes !== before[index]) edited[first + index] = withBytes(frames[first + index] as Frame, bytes);
    });
    return edited;
  }

  countedFrames(call: Call): readonly Frame[] {
    const tokens = this.tokensByFrame(call);
    this.counted ??= this.reply.body.frames.map((frame, index) => ({ ...frame, tokens: tokens[index] ?? 0 }));
    return this.counted;
  }
}
