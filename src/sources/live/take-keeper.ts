import { CASSETTE_VERSION, type Cassette, type RecordedIn, type Take } from "../../cassettes/schema.js";
import type { CassetteStore, Summary } from "../../cassettes/store.js";
import { CassetteWriter } from "../../cassettes/writer.js";
import { messageOf } from "../../core/errors.js";
import { type Operation, resolveOperation } from "../../protocols/operation.js";
import type { Redactor } from "../../redaction/redactor.js";
import { type LiveExchange, RedactionQueue, type StorableExchange } from "./redaction-queue.js";
import { issuesCredential } from "./stand-ins.js";
import { type Decision, decide, isFromThisRun, type TakePolicy, wholeTakes } from "./take-policy.js";
import { errorIn } from "./take-quality.js";

export interface KeeperOptions extends Omit<TakePolicy, "since"> {
  readonly store: CassetteStore;
  readonly redactor: Redactor;
  readonly notify: (message: string) => void;
  /** Told of each file that a live request was for. */
  readonly onUse: (path: string) => void;
}

export type TakeUse = "replay" | "ask again";

/** Where a take goes. */
export interface Place {
  /** The scope's own. */
  readonly folder: string;
  /** The cassette that matches already. */
  readonly file: Summary | undefined;
  /** The index of the take that it is to replace, if it differs. */
  readonly askedAgain?: number | undefined;
  /** Goes with the request, wherever that is stored. */
  readonly recordedIn?: RecordedIn | undefined;
  /** A take as it must stand beside the matching cassette's request, which may name other folders. */
  readonly asRecorded?: ((take: Take) => Take) | undefined;
}

/** Redacts live exchanges and stores them, whatever carried them. */
export class TakeKeeper {
  /** Why each take that could not be written was not. */
  readonly failures: string[] = [];
  takesWritten = 0;
  private readonly policy: TakePolicy;
  private readonly queue: RedactionQueue;
  private readonly writer: CassetteWriter;
  private readonly writes = new Set<Promise<unknown>>();
  private readonly knownUses = new WeakMap<Summary, readonly TakeUse[]>();

  constructor(private readonly options: KeeperOptions) {
    const { overwrite, keepFailures, redactor, store } = options;
    this.policy = { overwrite, keepFailures, since: Date.now() };
    this.queue = new RedactionQueue(redactor);
    this.writer = new CassetteWriter(store.root);
  }

  /** It knows the secrets of all that has been stored. */
  get redactor(): Redactor {
    return this.queue.redactor;
  }

  async prepare(): Promise<void> {
    await this.writer.checkWritable();
    void this.track(this.writer.clearLeftovers());
  }

  /** What to do with a cassette's take at this index. `undefined` if it has none, or none that counts. */
  useOf(file: Summary, index: number): TakeUse | undefined {
    let uses = this.knownUses.get(file);
    if (!uses) {
      const { operation } = file;
      const takes = this.options.store.takesOf(file);
      const isOutdated = this.policy.overwrite && !takes.every((take) => isFromThisRun(take, this.policy));
      const counted = isOutdated ? [] : wholeTakes(takes);
      uses = counted.map((take) =>
        errorIn(operation, take) || issuesCredential(operation, take) ? "ask again" : "replay",
      );
      this.knownUses.set(file, uses);
    }
    return uses[index];
  }

  /**
   * Resolves to the cassette in which the take now has its turn, if it has one. It never rejects.
   * `onLeftOut` is told why a take is not stored.
   */
  keep(
    exchange: LiveExchange,
    place: Place,
    onLeftOut: (reason: string) => void,
  ): Promise<string | undefined> {
    const operation = resolveOperation(exchange.request, exchange.profile);
    return this.track(
      this.queue.redact(exchange).then((redacted) => this.write(redacted, operation, place, onLeftOut)),
    );
  }

  /** Finishes pending writes. */
  async close(): Promise<void> {
    await Promise.all(this.writes);
  }

  private async write(
    exchange: StorableExchange,
    operation: Operation,
    place: Place,
    onLeftOut: (reason: string) => void,
  ): Promise<string | undefined> {
    const { store, notify, onUse } = this.options;
    const { folder, file, askedAgain, recordedIn, asRecorded = (take) => take } = place;
    const isOwn = file && (folder === "" || file.folder === folder);
    // A shared cassette is never changed. The scope's own copy wins from now on, so it needs the takes played so far.
    const shared = file && !isOwn ? store.load(file.path) : undefined;
    const decideOn = (takes: readonly Take[] = []): Decision =>
      decide(takes, exchange, operation, askedAgain, this.policy);
    let decision = decideOn(isOwn ? store.load(file.path).takes : shared?.takes);
    const update = (current: Cassette | undefined = shared): Cassette | undefined => {
      decision = decideOn(current?.takes);
      const { takes } = decision;
      if (!takes) return undefined;
      const version = CASSETTE_VERSION;
      // The old request stays for as long as any old take does.
      if (!current || takes.length === 1)
        return { ...current, version, recordedIn, request: exchange.request, takes };
      return {
        ...current,
        version,
        takes: takes.map((take) => (take === exchange.take ? asRecorded(take) : take)),
      };
    };
    let path = file?.path;
    if (decision.takes && isOwn) await this.writer.update(file.path, update);
    else if (decision.takes) path = await this.writer.updateFor(exchange.request, operation, folder, update);

    if (decision.leftOut) onLeftOut(decision.leftOut);
    if (path === undefined) return undefined;
    onUse(path);
    if (decision.takes) {
      this.takesWritten++;
      store.touch(path);
      if (exchange.summary) notify(`redacted ${exchange.summary} in ${store.label(path)}`);
    }
    return decision.isPlayable ? path : undefined;
  }

  private track<Result>(work: Promise<Result>): Promise<Result | undefined> {
    const write = work
      .catch((error: unknown) => {
        const message = this.redactor.text(messageOf(error));
        this.failures.push(message);
        this.options.notify(message);
        return undefined;
      })
      .finally(() => this.writes.delete(write));
    this.writes.add(write);
    return write;
  }
}
