import { LRUCache } from "lru-cache";
import { movedTake } from "../../cassettes/format/moved-take.js";
import type { CassetteStore } from "../../cassettes/store.js";
import { playedTakes, type Turn } from "../../cassettes/turn.js";
import type { Clock } from "../../core/clock.js";
import type { Fit } from "../../matching/ranking.js";
import { Substitution } from "../../matching/substitution.js";
import { RecentMap } from "../../support/recent-map.js";
import type { Call } from "../call.js";
import type { OwnUrls } from "../own-urls.js";
import { missing, type Opened, type Playing, type Source, type SourceScope } from "../source.js";
import { TakePositions } from "../take-positions.js";
import { convertTake } from "./convert.js";
import { EndingOrder, endingAfter } from "./ending-order.js";
import { HeldStreams } from "./held-streams.js";
import { Overlaps } from "./overlaps.js";
import { PreparedTake } from "./prepared-take.js";

export interface ReplayOptions {
  readonly store: CassetteStore;
  readonly ownUrls: OwnUrls;
  readonly clock: Clock;
  readonly notify: (message: string) => void;
  /** Told of each file when it is first used. */
  readonly onUse: (path: string) => void;
}

const PREPARED_BYTES = 128 * 1024 * 1024;
const VALUES_REMEMBERED = 1000;

/** What a scope's requests have bound. A turn whose history the provider holds does not send those values again. */
class BoundValues {
  readonly texts = new RecentMap<string, string>(VALUES_REMEMBERED);
}

/** A turn's takes, with one request's values in them. */
interface BoundTakes {
  readonly takes: readonly PreparedTake[];
  readonly texts: Substitution["texts"];
  readonly problem: string | undefined;
}

interface Manner {
  /** Set if the request asks for a stream and the take is none, or the reverse. */
  readonly isConverted: boolean;
  readonly speed: number;
}

/** Answers from cassettes. */
export class Replays {
  private readonly used = new WeakSet<Turn>();
  /** Only for files that are played again. In a test run most are not. */
  private readonly prepared = new LRUCache<Turn, readonly PreparedTake[]>({
    maxSize: PREPARED_BYTES,
    sizeCalculation: (takes) => takes.reduce((sum, take) => sum + take.size, 1),
  });
  /** A request that is sent again has the same fit. */
  private overlaps = { revision: -1, byFolder: new Map<string, Overlaps>() };

  constructor(private readonly options: ReplayOptions) {}

  source(fit: Fit, call: Call, scope: SourceScope, { isConverted, speed }: Manner): Source {
    const { file, loosened } = fit;
    const { store, ownUrls, clock, notify } = this.options;
    const { takes, problem } = this.bind(fit, call, scope);
    if (problem) {
      const message = `tokentape has no cassette that is safe to replay here. ${store.label(file.path)} matches, but ${problem}. Run in the folder of the recording, or in one whose path has no spaces or quotes, or record it again here.`;
      return missing(async () => ({ message }), true);
    }
    const play = (take: PreparedTake, playing: Playing): Opened => {
      if (isConverted && call.operation.codec)
        return { reply: convertTake(take, call, call.operation.codec) };
      if (!playing.hasFaults && take.holds.length === 0)
        return {
          reply: take.reply,
          whole: take.whole,
          tokensByFrame: take.tokensByFrame.bind(take, call),
          bytesAgain: take.bytesAgain,
        };
      const context = { file: store.label(file.path), signal: playing.signal, scope, clock, notify };
      const body = scope
        .resource(HeldStreams)
        .hold(take.countedFrames(call), take.ending, take.holds, context);
      return { reply: { ...take.reply, body } };
    };
    const open = (playing: Playing): Opened | Promise<Opened> => {
      const { index, giveBack } = scope.resource(TakePositions).reserve(file.path, takes.length);
      const take = takes[index] as PreparedTake;
      this.releaseHeld(file, scope.resource(HeldStreams));
      const { reply, whole, tokensByFrame, bytesAgain } = play(take, playing);
      const opened = ownUrls.leadBack(
        { reply, whole, tokensByFrame, bytesAgain, giveBack, isKept: take.plays++ > 0 },
        call,
        take.baseUrl,
      );
      const overlaps = this.overlapsIn(file.folder);
      const overlapped = take.holds.length === 0 && overlaps?.of(file, index);
      const wait =
        overlaps &&
        overlapped &&
        scope.resource(EndingOrder).start(overlapped, { playing, overlaps, clock, speed });
      return wait ? endingAfter(wait, opened) : opened;
    };
    return {
      name: isConverted ? "converted" : "cassette",
      isStream: isConverted ? call.operation.framing !== undefined : takes.some(({ reply }) => reply.framing),
      isLive: false,
      file: file.path,
      isStale: file.hasStaleTake,
      loosened,
      open,
    };
  }

  private bind(fit: Fit, call: Call, scope: SourceScope): BoundTakes {
    const { codec, body } = call.operation;
    const hasStoredHistory = codec?.conversation.storedHistory?.some((field) => body[field]);
    const earlier = hasStoredHistory ? scope.resource(BoundValues).texts : undefined;
    const make = (): BoundTakes => {
      const substitution = Substitution.of(fit, earlier?.entries());
      return this.moved(fit.file, call, substitution) ?? this.edited(fit.file, call, substitution);
    };
    const bound = earlier ? make() : call.content.derive("takes", [fit], make);
    for (const [recorded, sent] of bound.texts) scope.resource(BoundValues).texts.set(recorded, sent);
    return bound;
  }

  /** For a turn's first replay, where only folders differ. */
  private moved(file: Turn, { operation }: Call, substitution: Substitution): BoundTakes | undefined {
    const move = this.used.has(file) ? undefined : substitution.move;
    const packed = move && playedTakes(file.stored.takes).map((take) => movedTake(take, move));
    if (!packed?.every((take) => take !== undefined)) return undefined;
    this.options.onUse(file.path);
    this.used.add(file);
    const standIns = Substitution.of({ bindings: [], ignored: [], isReordered: false });
    const takes = packed.map((take) => PreparedTake.of(take, operation, file.request.method).with(standIns));
    return { takes, texts: substitution.texts, problem: substitution.problem };
  }

  private edited(file: Turn, call: Call, substitution: Substitution): BoundTakes {
    let problem: string | undefined;
    const takes = this.takesOf(file, call).map((take) => {
      const own = substitution.forTake(take.saidWith);
      const edited = take.with(own);
      problem ??= own.problem;
      return edited;
    });
    return { takes, texts: substitution.texts, problem };
  }

  private takesOf(file: Turn, { operation }: Call): readonly PreparedTake[] {
    const { onUse } = this.options;
    const known = this.prepared.get(file);
    if (known) return known;
    const takes = playedTakes(file.stored.takes).map((take) =>
      PreparedTake.of(take, operation, file.request.method),
    );
    if (this.used.has(file)) this.prepared.set(file, takes);
    else onUse(file.path);
    this.used.add(file);
    return takes;
  }

  /** Unknown while a large folder is still unread. */
  private overlapsIn(folder: string): Overlaps | undefined {
    const { store } = this.options;
    if (store.isSlowToRead(folder)) return undefined;
    const revision = store.revision();
    if (this.overlaps.revision !== revision) this.overlaps = { revision, byFolder: new Map() };
    const { byFolder } = this.overlaps;
    if (!byFolder.has(folder)) byFolder.set(folder, new Overlaps(store.turnsIn(folder)));
    return byFolder.get(folder);
  }

  private releaseHeld({ key, request, folder }: Turn, held: HeldStreams): void {
    held.release((cause) => {
      if (cause.key === key()) return true;
      // If the cause's own cassette was edited, its hash is gone, and the place it was sent to must do.
      const isSamePlace = cause.method === request.method && cause.path === request.path;
      return (
        isSamePlace &&
        !this.options.store
          .turnsIn(folder)
          .some((other) => other.request.path === cause.path && other.key() === cause.key)
      );
    });
  }
}
