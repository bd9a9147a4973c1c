import { bytesOf, type Frame, joinFrames } from "../../../core/frame.js";
import type { FrameChain, Reply } from "../../../core/reply.js";
import type { JsonObject } from "../../../support/json.js";
import { decodeText } from "../../../support/json-text.js";
import type { Codec } from "../../codec.js";
import { STANDARD_DIALECT } from "../../dialect.js";
import { parseObject } from "../lenient.js";

/** A reply whose body can be read again, though its source gives each link of the chain only once. */
export class KeptReply {
  readonly reply: Reply;
  private readonly read: Frame[] = [];
  private last!: FrameChain;

  /** `onBytes` is told the size of each link as it is read. */
  constructor(
    source: Reply,
    private readonly onBytes: (bytes: number) => void,
  ) {
    const body = this.keep(source.body);
    this.reply = source.body.next ? { ...source, body } : source;
  }

  get isWhole(): boolean {
    return !this.last.next;
  }

  /** All that can be had without waiting. */
  frames(): readonly Frame[] {
    while (this.last.next) {
      const next = this.last.next();
      if (!(next instanceof Promise)) continue;
      // The player waits on it too, and reports a failure.
      next.catch(() => {});
      break;
    }
    return this.read;
  }

  /** As much as has come, as a plain request would have got it. */
  plainBody(codec: Codec): JsonObject {
    const { framing } = this.reply;
    if (!framing) return parseObject(decodeText(joinFrames(this.frames()))) ?? {};
    const reader = codec.reader({ dialect: STANDARD_DIALECT, request: {} });
    for (const frame of this.frames()) for (const event of framing.decode(bytesOf(frame))) reader.push(event);
    return reader.toPlain();
  }

  private keep(link: FrameChain): FrameChain {
    let bytes = 0;
    for (const frame of link.frames) {
      this.read.push(frame);
      bytes += frame.end - frame.start;
    }
    let following: FrameChain | Promise<FrameChain> | undefined;
    const pull = (): FrameChain | Promise<FrameChain> => {
      const next = link.next?.() as FrameChain | Promise<FrameChain>;
      return next instanceof Promise ? next.then((later) => this.keep(later)) : this.keep(next);
    };
    this.last = link.next ? { frames: link.frames, next: () => (following ??= pull()) } : link;
    this.onBytes(bytes);
    return this.last;
  }
}
