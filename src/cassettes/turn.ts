import { type Conversation, splitConversation } from "../conversation/conversation.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import type { Registry, Resolved } from "../providers/registry.js";
import { utcDay } from "../surroundings/days.js";
import { recordedInFor } from "../surroundings/surroundings.js";
import type { PackedTake } from "./format/file-schema.js";
import { expandTake } from "./format/packed-take.js";
import { hintOf, isNamedFor, nameCluesOf } from "./names.js";
import { requestKey } from "./request.js";
import { requestHash } from "./request-hash.js";
import type { RecordedIn, Take } from "./schema.js";

/** One whole request of a conversation, and the responses that were recorded for it. */
export interface TurnContent {
  readonly request: StoredRequest;
  readonly takes: readonly Take[];
  readonly recordedIn?: RecordedIn | undefined;
  readonly note?: string | undefined;
  readonly lenient?: boolean | undefined;
}

/** With its takes as a file holds them, which is far smaller. */
export interface StoredTurn extends Omit<TurnContent, "takes"> {
  readonly takes: readonly PackedTake[];
}

/** What is known of a turn's takes without expanding them. */
export interface TakeFacts {
  /** Whether it has a take that was not cut. */
  readonly isWhole: boolean;
  /** When each take that plays was recorded, in milliseconds since the epoch. 0 where it does not say. */
  readonly times: readonly number[];
}

export type Resolver = Pick<Registry, "operationOf">;

/** A cut take is passed over once a whole one exists. */
export function playedTakes<Some extends Pick<Take, "ending">>(takes: readonly Some[]): readonly Some[] {
  const whole = takes.filter(({ ending }) => ending !== "cut");
  return whole.length > 0 ? whole : takes;
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function addressOf(cassette: string, number: number): string {
  return number > 1 ? `${cassette}#${number}` : cassette;
}

/** The file and the turn that an address such as `checkout/openai.hello.1a2b3c4d.json#2` names. */
export function partsOf(address: string): { cassette: string; number: number } {
  const [, cassette = address, number = 1] = /^(.*\.json)#([1-9]\d*)$/is.exec(address) ?? [];
  return { cassette, number: Number(number) };
}

/** A turn of a cassette. It never changes: an edit makes a new one. */
export class Turn {
  /** Its address: the cassette's path and, from the second turn on, `#` and its number. */
  readonly path: string;
  readonly folder: string;
  readonly request: StoredRequest;
  readonly isLenient: boolean;
  private knownOperation: Operation | undefined;
  private knownFacts: TakeFacts | undefined;
  private knownRecordedIn: RecordedIn | undefined;
  private knownKey: string | undefined;
  private knownHash: string | undefined;

  constructor(
    /** The file's path inside the cassette folder, with forward slashes. */
    readonly cassette: string,
    /** Counted from 1. */
    readonly number: number,
    readonly stored: StoredTurn,
    private readonly profiles: Resolver,
  ) {
    this.path = addressOf(cassette, number);
    this.folder = folderOf(cassette);
    this.request = stored.request;
    this.isLenient = stored.lenient === true;
  }

  get operation(): Operation {
    this.knownOperation ??= this.profiles.operationOf(this.request);
    return this.knownOperation;
  }

  /** Of its request. */
  get hash(): string {
    this.knownHash ??= requestHash(this.request);
    return this.knownHash;
  }

  /** What a stream that waits for this request knows it by. */
  readonly key = (): string => {
    this.knownKey ??= requestKey(this.request);
    return this.knownKey;
  };

  get facts(): TakeFacts {
    if (this.knownFacts) return this.knownFacts;
    const played = playedTakes(this.stored.takes);
    this.knownFacts = {
      isWhole: played[0]?.ending !== "cut",
      times: played.map(({ recordedAt }) => Date.parse(recordedAt ?? "") || 0),
    };
    return this.knownFacts;
  }

  get recordedIn(): RecordedIn {
    this.knownRecordedIn ??= this.stored.recordedIn ?? recordedInFor(this.request);
    return this.knownRecordedIn;
  }

  /** Made anew for each call, as most are played once. Each names the request that it answered. */
  takes(): Take[] {
    return this.stored.takes.map((packed) => {
      const take = expandTake(packed);
      take.requestHash ??= this.hash;
      return take;
    });
  }

  /** Only those that play, and only to be played: one from an older format does not name its request. */
  playedTakes(): Take[] {
    return playedTakes(this.stored.takes).map(expandTake);
  }

  /** Its setup and its messages, if its format has those. */
  conversation(): Conversation | undefined {
    return splitConversation(this.request.body, this.operation.codec?.conversation);
  }

  /** All that is needed to store it elsewhere. */
  content(): Resolved<TurnContent> {
    return { ...this.stored, operation: this.operation, takes: this.takes() };
  }

  /** Whether its file's name was made for another request, so that it has been edited or copied. */
  isMisnamed(): boolean {
    return (
      hintOf(this.cassette) !== undefined &&
      !isNamedFor(this.cassette, nameCluesOf(this.request, this.operation))
    );
  }

  /** Whether a take is a real answer to an earlier form of this request. */
  isStale({ requestHash: answered }: Pick<Take, "requestHash">): boolean {
    return answered !== undefined && answered !== this.hash;
  }

  /** Among those that play. */
  readonly hasStaleTake = (): boolean => playedTakes(this.stored.takes).some((take) => this.isStale(take));

  daysOfRecording(): string[] {
    const [first] = this.facts.times;
    return [
      ...(this.recordedIn.day ? [this.recordedIn.day] : []),
      ...(first ? [utcDay(new Date(first))] : []),
    ];
  }
}
