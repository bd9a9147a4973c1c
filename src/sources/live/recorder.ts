import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { isTransientStatus, transientFailureOf } from "../../cassettes/failures.js";
import { requestKey } from "../../cassettes/request.js";
import type { Cassette } from "../../cassettes/schema.js";
import type { CassetteStore, Summary } from "../../cassettes/store.js";
import { buildTake, type RawTake } from "../../cassettes/take.js";
import { CassetteWriter } from "../../cassettes/writer.js";
import type { Clock } from "../../core/clock.js";
import { messageOf, Refusal } from "../../core/errors.js";
import type { StoredRequest } from "../../core/request.js";
import type { Redactor } from "../../redaction/redactor.js";
import { secretsInHeaders } from "../../redaction/secrets.js";
import type { Call } from "../call.js";
import type { Opened, Playing, Source } from "../source.js";
import { Capture, namesIn } from "./capture.js";
import { Connections } from "./connection.js";
import type { Outbound } from "./outbound.js";
import { Relay } from "./relay.js";
import { withTake } from "./take-keeper.js";
import { outboundFor } from "./target.js";

export interface RecorderOptions {
  readonly providers: readonly string[];
  readonly overwrite: boolean;
  readonly keepFailures: boolean;
  readonly store: CassetteStore;
  readonly redactor: Redactor;
  readonly clock: Clock;
  readonly environment: NodeJS.ProcessEnv;
  readonly notify: (message: string) => void;
  /** Told of each file that is written. */
  readonly onUse: (path: string) => void;
}

/** Where one scope's recordings go. `owner` tells its streams from other scopes'. */
export interface Destination {
  readonly owner: object;
  readonly folder: string;
  /** The cassette that matches already. */
  readonly file: Summary | undefined;
}

const SECRETS_REMEMBERED = 100;
const VIA_HEADER = "x-tokentape-via";

/** Forwards requests to live providers, and stores what comes back. */
export class Recorder {
  /** Why each take that could not be written was not. */
  readonly failures: string[] = [];
  takesWritten = 0;
  private readonly id = randomUUID();
  private readonly since = Date.now();
  private readonly connections: Connections;
  private readonly writer: CassetteWriter;
  private readonly open = new Map<Capture, { owner: object; relay: Relay }>();
  private readonly writes = new Set<Promise<void>>();
  private readonly written = new Set<string>();
  /** Keys and account ids from earlier exchanges, which a later prompt or answer may repeat. */
  private seenSecrets: string[] = [];

  constructor(private readonly options: RecorderOptions) {
    this.connections = new Connections(options.environment);
    this.writer = new CassetteWriter(options.store.root);
  }

  async prepare(): Promise<void> {
    await this.writer.checkWritable();
    void this.track(this.writer.clearLeftovers());
  }

  records(provider: string): boolean {
    return this.options.providers.includes(provider);
  }

  /** Only a request that had a whole take when recording began is spared the call. */
  mayReplay({ path, isWhole }: Summary): boolean {
    const { overwrite, store } = this.options;
    return !overwrite && isWhole && store.existedAtStart(path) && !this.written.has(path);
  }

  source(call: Call, destination: Destination): Source {
    const { method, target, bytes } = call.content.raw;
    const inbound = { method, target, headers: call.headers, body: bytes };
    const outbound = outboundFor(call.profile, inbound, this.options.environment);
    this.refuseLoop(call, outbound);
    return {
      name: "live",
      // Only the response can tell, on a path of no known format.
      isStream: !call.operation.format || call.operation.framing !== undefined,
      isLive: true,
      open: (playing) => this.forward(call, outbound, destination, playing),
    };
  }

  /** Finishes pending writes. Open responses must have been ended first. */
  async close(): Promise<void> {
    await Promise.all(this.writes);
    await this.connections.close();
  }

  /** An upstream or a proxy that leads back here would forward without end. We speak no TLS, so only HTTP can. */
  private refuseLoop(call: Call, { origin, headers }: Outbound): void {
    const passed = String(call.headers[VIA_HEADER] ?? "");
    if (passed.includes(this.id)) {
      const message = `The upstream of ${call.profile.name}, ${origin}, leads back to this recorder. Give the provider's own URL.`;
      throw new Refusal(508, message, { headers: { "x-should-retry": "false" } });
    }
    if (origin.startsWith("http:")) headers[VIA_HEADER] = `${passed} ${this.id}`.trim();
  }

  private async forward(
    call: Call,
    outbound: Outbound,
    destination: Destination,
    playing: Playing,
  ): Promise<Opened> {
    const { clock, notify } = this.options;
    const redactor = call.redactorFrom(this.options.redactor);
    const { provider, method, path } = call.content.stored;
    const label = redactor.text(`${method} /${provider}${path}`);
    const names = namesIn(call.content.stored);
    const retractions = this.noteAsCause(call, names, destination.owner);
    const retract = (): void => {
      for (const takeBack of retractions) takeBack();
    };
    const capture = new Capture(names, (reason) => notify(`${label} is relayed but not stored: ${reason}`));
    const conclude = (raw: RawTake | undefined): Promise<void> => {
      this.open.delete(capture);
      if (!raw) retract();
      return raw ? this.track(this.store(call, raw, destination, label)) : Promise.resolve();
    };
    const relay = new Relay(this.connections, { call, outbound, capture, playing, clock, conclude });
    this.open.set(capture, { owner: destination.owner, relay });
    const reply = await relay.reply;
    // Replay must not wait for a request that it cannot answer.
    if (isTransientStatus(reply.status) && !this.options.keepFailures) retract();
    return { reply, isComplete: () => capture.hasEnded };
  }

  /** Marks this request's arrival in each open stream of its scope that announced an id it names. */
  private noteAsCause(call: Call, names: ReadonlySet<string>, scope: object): (() => void)[] {
    const named = [...this.open].filter(
      ([capture, { owner }]) => owner === scope && capture.isNamedBy(names),
    );
    if (named.length === 0) return [];
    const request = this.redactorFor(call).request(call.content.stored);
    const cause = { method: request.method, path: request.path, key: requestKey(request) };
    return named.map(([capture, { relay }]) => capture.noteCause(relay.elapsed, cause));
  }

  private redactorFor(call: Call): Redactor {
    return call.redactorFrom(this.options.redactor).knowing(this.seenSecrets);
  }

  private async store(call: Call, raw: RawTake, { folder, file }: Destination, label: string): Promise<void> {
    const { keepFailures, overwrite, notify, store, onUse } = this.options;
    const lasting = [call.headers, raw.headers].flatMap(({ cookie, "set-cookie": _, ...rest }) =>
      secretsInHeaders(rest),
    );
    this.seenSecrets = [...new Set([...lasting, ...this.seenSecrets])].slice(0, SECRETS_REMEMBERED);
    const redactor = this.redactorFor(call);
    const take = buildTake(raw, redactor, call.operation);
    const failure = transientFailureOf(call.content.stored, take);
    let isLeftOut = false;
    const leaveOut = (reason: string): void => {
      isLeftOut = true;
      notify(`${label} is not stored: ${reason} (--keep-failures would keep it)`);
    };
    if (failure && !keepFailures) return leaveOut(failure);
    const request: StoredRequest = redactor.request(call.content.stored);
    const update = (current: Cassette | undefined): Cassette | undefined =>
      withTake(current, request, take, { overwrite, keepFailures, since: this.since, onWorse: leaveOut });
    // A scope with a folder of its own never changes another's cassette.
    let path = file && (folder === "" || posix.dirname(file.path) === folder) ? file.path : undefined;
    if (path) await this.writer.update(path, update);
    else path = await this.writer.updateFor(request, folder, update);
    this.written.add(path);
    if (!isLeftOut) this.takesWritten++;
    store.touch(path);
    onUse(path);
  }

  private track(work: Promise<void>): Promise<void> {
    const write = work
      .catch((error: unknown) => {
        const message = this.options.redactor.text(messageOf(error));
        this.failures.push(message);
        this.options.notify(message);
      })
      .finally(() => this.writes.delete(write));
    this.writes.add(write);
    return write;
  }
}
