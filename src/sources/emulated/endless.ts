import type { Clock } from "../../core/clock.js";
import { frameOf, packFrames } from "../../core/frame.js";
import type { FrameChain } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { asText, type CannedReply, splitReply } from "../../generator/canned-reply.js";
import { type Pace, pacer } from "../../generator/pace.js";
import { writeSentence } from "../../generator/prose.js";
import { readTopic, type Topic } from "../../generator/topic.js";
import { tokenUsage } from "../../protocols/common/usage.js";
import { eventText } from "../../protocols/continuous.js";
import type { Profile } from "../../providers/profile.js";
import type { JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";

/** Whatever the pace, so that an endless stream cannot spin a core. */
const SHORTEST_GAP_MS = 5;

interface EndlessOptions {
  readonly id: string;
  readonly events: NonNullable<Profile["continuous"]>;
  readonly random: Random;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly input: string;
  readonly canned: CannedReply | undefined;
}

/** The stream of one continuous session. Output is made only as the player asks for it. */
export class EndlessStream {
  /** Events that are due at once, ahead of any more output. */
  readonly notices: string[] = [];
  private readonly startedAt: number;
  private readonly waitFor: (tokens: number) => number;
  private topic: Topic;
  private pieces: readonly string[];
  private position = 0;
  private lastPiece = "";
  private lastDue: number;
  /** When the next delta goes. It outlasts a change of context, so that context cannot hold output up. */
  private due: number | undefined;
  private inputTokens: number;
  private outputTokens = 0;
  private isOver = false;
  private wake: (() => void) | undefined;

  constructor(private readonly options: EndlessOptions) {
    const { id, events, clock, pace, random, input, canned } = options;
    this.startedAt = this.lastDue = clock.now();
    this.waitFor = pacer(pace, random);
    this.topic = readTopic(input);
    this.pieces = cannedPieces(canned);
    this.inputTokens = estimateTokens(input);
    this.notices.push(eventText(events.startedEvent, { id }));
  }

  addContext(input: string, canned: CannedReply | undefined): void {
    this.topic = readTopic(input);
    this.pieces = cannedPieces(canned);
    this.position = 0;
    this.inputTokens += estimateTokens(input);
    this.notices.push(eventText(this.options.events.contextEvent, { id: this.options.id }));
    this.wake?.();
  }

  /** Ends the stream, and returns its usage. */
  stop(): JsonObject {
    const usage = tokenUsage({ input: this.inputTokens, output: this.outputTokens });
    this.notices.push(eventText(this.options.events.stoppedEvent, { id: this.options.id, usage }));
    this.isOver = true;
    this.wake?.();
    return usage;
  }

  readonly next = (): FrameChain | Promise<FrameChain> => {
    if (this.isOver || this.notices.length > 0) return this.noticeChain();
    const { clock } = this.options;
    const gap = (): number => Math.max(this.waitFor(estimateTokens(this.upcoming())), SHORTEST_GAP_MS);
    // A reader that fell behind is not sent a burst to catch up.
    this.due ??= Math.max(this.lastDue + gap(), clock.now());
    const { due } = this;
    return new Promise((resolve) => {
      const cancel = clock.at(due, () => {
        this.wake = undefined;
        this.lastDue = due;
        this.due = undefined;
        resolve(this.deltaChain());
      });
      this.wake = (): void => {
        this.wake = undefined;
        cancel();
        resolve(this.noticeChain());
      };
    });
  };

  noticeChain(): FrameChain {
    const at = this.elapsed();
    const frames = packFrames(
      this.notices.splice(0).map((content) => ({ at, content, isEvent: true, tokens: 0 })),
    );
    return this.isOver ? { frames, ending: "finish" } : { frames, next: this.next };
  }

  private deltaChain(): FrameChain {
    const delta = this.upcoming();
    const tokens = estimateTokens(delta);
    this.position++;
    this.lastPiece = delta;
    this.outputTokens += tokens;
    const text = eventText(this.options.events.deltaEvent, { delta });
    return { frames: [frameOf(this.elapsed(), text, { isEvent: true, tokens })], next: this.next };
  }

  private upcoming(): string {
    if (this.position >= this.pieces.length) {
      const sentence = writeSentence(this.topic, this.options.random);
      this.pieces = /\S$/.test(this.lastPiece) ? sentence.with(0, ` ${sentence[0]}`) : sentence;
      this.position = 0;
    }
    return this.pieces[this.position] as string;
  }

  private elapsed(): number {
    return this.options.clock.now() - this.startedAt;
  }
}

function cannedPieces(canned: CannedReply | undefined): readonly string[] {
  return asText((canned && splitReply(canned).content) ?? []);
}
