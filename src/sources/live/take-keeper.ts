import type { FolderDraft } from "../../cassettes/draft.js";
import type { RecordedIn, Take } from "../../cassettes/schema.js";
import type { CassetteStore } from "../../cassettes/store.js";
import type { Turn } from "../../cassettes/turn.js";
import { opensSession } from "../../protocols/common/mcp.js";
import { type Operation, resolveOperation } from "../../protocols/operation.js";
import type { Redactor } from "../../redaction/redactor.js";
import { messageOf } from "../../support/errors.js";
import { LateSecrets } from "./late-secrets.js";
import { type LiveExchange, RedactionQueue, type StorableExchange } from "./redaction-queue.js";
import { issuesCredential } from "./stand-ins.js";
import { type Decision, decide, isFromThisRun, type TakePolicy, wholeTakes } from "./take-policy.js";
import { errorIn } from "./take-quality.js";

export interface KeeperOptions extends Pick<TakePolicy, "overwrite"> {
  readonly store: CassetteStore;
  readonly redactor: Redactor;
  readonly notify: (message: string) => void;
  /** Told of each file that a live request was for. */
  readonly onUse: (path: string) => void;
}

export type TakeUse = "replay" | "ask again";

/** Where a take goes. */
export interface TakeTarget {
  /** The scope's own. */
  readonly folder: string;
  readonly keepFailures: boolean;
  /** The cassette that matches already. */
  readonly file: Turn | undefined;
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
  private readonly late: LateSecrets;
  private readonly writes = new Set<Promise<unknown>>();
  private readonly knownUses = new WeakMap<Turn, readonly TakeUse[]>();

  constructor(private readonly options: KeeperOptions) {
    const { overwrite, redactor } = options;
    this.policy = { overwrite, keepFailures: false, since: Date.now() };
    this.queue = new RedactionQueue(redactor);
    this.late = new LateSecrets(options);
  }

  /** It knows the secrets of all that has been stored. */
  get redactor(): Redactor {
    return this.queue.redactor;
  }

  async prepare(): Promise<void> {
    await this.options.store.writer.checkWritable();
    void this.track(this.options.store.writer.clearLeftovers());
  }

  /** What to do with a cassette's take at this index. `undefined` if it has none, or none that counts. */
  useOf(file: Turn, index: number): TakeUse | undefined {
    let uses = this.knownUses.get(file);
    if (!uses) {
      const { operation } = file;
      if (!this.late.isWatched(file.cassette)) this.late.watch(file.cassette);
      const takes = file.takes();
      const isOutdated = this.policy.overwrite && !takes.every((take) => isFromThisRun(take, this.policy));
      const counted = isOutdated ? [] : wholeTakes(takes);
      uses = counted.map((take) =>
        file.isStale(take) ||
        errorIn(operation, take) ||
        issuesCredential(operation, take) ||
        opensSession(operation) ||
        take.ending === "open"
          ? "ask again"
          : "replay",
      );
      this.knownUses.set(file, uses);
    }
    return uses[index];
  }

  /**
   * Resolves to the address of the turn in which the take now plays, if it does. It never rejects.
   * `onLeftOut` is told why a take is not stored.
   */
  keep(
    exchange: LiveExchange,
    target: TakeTarget,
    onLeftOut: (reason: string) => void,
  ): Promise<string | undefined> {
    const operation = resolveOperation(exchange.request, exchange.profile);
    const { late } = this;
    const known = late.count;
    const store = async (redacted: StorableExchange): Promise<string | undefined> => {
      late.learn(redacted.secrets);
      // First, so that the take joins its conversation under the name that that keeps.
      await late.remove(this.redactor);
      const address = await this.write(redacted, operation, target, onLeftOut, (path) =>
        late.watch(path, known),
      );
      // Another exchange may have given a secret away meanwhile.
      await late.remove(this.redactor);
      return address;
    };
    return this.track(this.queue.redact(exchange).then(store));
  }

  /** Finishes pending writes. */
  async close(): Promise<void> {
    await Promise.all(this.writes);
  }

  private async write(
    exchange: StorableExchange,
    operation: Operation,
    target: TakeTarget,
    onLeftOut: (reason: string) => void,
    onWritten: (cassette: string) => void,
  ): Promise<string | undefined> {
    const { store, notify, onUse } = this.options;
    const { folder, file, askedAgain, recordedIn, asRecorded = (take) => take } = target;
    const isOwn = file && (folder === "" || file.folder === folder);
    const decideOn = (turn: Turn | undefined): Decision =>
      decide(turn, exchange, operation, askedAgain, { ...this.policy, keepFailures: target.keepFailures });
    let decision = decideOn(file);
    const change = (draft: FolderDraft): Turn | undefined => {
      const own = isOwn ? draft.current(file) : draft.find(exchange.request);
      // A shared cassette is never changed. The scope's own copy wins from now on, so it needs the takes played so far.
      const current = own ?? (isOwn ? undefined : file);
      decision = decideOn(current);
      if (!decision.takes) return current;
      // The old request stays for as long as any old take does.
      const content =
        !current || decision.takes.length === 1
          ? { request: exchange.request, recordedIn, lenient: undefined, takes: decision.takes }
          : {
              ...current.stored,
              takes: decision.takes.map((take) => (take === exchange.take ? asRecorded(take) : take)),
            };
      return own ? draft.replace(own, content) : draft.add(content);
    };
    const stored = decision.takes ? await store.writer.edit(isOwn ? file.folder : folder, change) : file;

    if (decision.leftOut) onLeftOut(decision.leftOut);
    if (!stored) return undefined;
    onUse(stored.path);
    if (decision.takes) {
      this.takesWritten++;
      onWritten(stored.cassette);
      if (exchange.summary) notify(`redacted ${exchange.summary} in ${store.label(stored.path)}`);
    }
    return decision.isPlayable ? stored.path : undefined;
  }

  /** `close` waits for it, and fails if it does. */
  track<Result>(work: Promise<Result>): Promise<Result | undefined> {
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
