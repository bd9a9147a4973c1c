import { randomUUID } from "node:crypto";
import { answersOnlyItsHeaders, isTransientStatus } from "../../cassettes/failures.js";
import { requestKey } from "../../cassettes/request.js";
import type { CausingRequest } from "../../cassettes/schema.js";
import type { RawTake } from "../../cassettes/take.js";
import type { Turn } from "../../cassettes/turn.js";
import type { Clock } from "../../core/clock.js";
import type { StoredRequest } from "../../core/request.js";
import { Refusal } from "../../support/errors.js";
import type { Call } from "../call.js";

import type { OwnUrls } from "../own-urls.js";
import type { Opened, Playing, Source, SourceScope } from "../source.js";
import { Connections } from "./connection.js";
import { LiveStream, LiveStreams } from "./live-streams.js";
import type { Outbound } from "./outbound.js";
import { Relay } from "./relay.js";
import { type KeeperOptions, TakeKeeper, type TakeTarget } from "./take-keeper.js";
import { TakeOrder } from "./take-order.js";
import { outboundFor } from "./target.js";

export interface RecorderOptions extends KeeperOptions {
  readonly providers: readonly string[];
  readonly clock: Clock;
  readonly environment: NodeJS.ProcessEnv;
  readonly ownUrls: OwnUrls;
}

/** Where one scope's recordings go. */
export interface ScopeTarget extends Omit<TakeTarget, "keepFailures"> {
  readonly scope: SourceScope & { readonly settings: Pick<TakeTarget, "keepFailures"> };
  /** The request to store, where it has more than the call's own, such as the headers that count in a match. */
  readonly request?: StoredRequest;
}

const VIA_HEADER = "x-tokentape-via";

/** Forwards requests to live providers, and has what comes back stored. */
export class Recorder {
  readonly keeper: TakeKeeper;
  private readonly id = randomUUID();
  private readonly connections: Connections;
  private readonly order: TakeOrder;

  constructor(private readonly options: RecorderOptions) {
    this.connections = new Connections(options.environment);
    this.keeper = new TakeKeeper(options);
    this.order = new TakeOrder(this.keeper);
  }

  records(provider: string): boolean {
    return this.options.providers.includes(provider);
  }

  /** Whether this scope's next take spares the call. */
  mayReplay(file: Turn, call: Call, scope: SourceScope): boolean {
    return this.order.useOf(file, call, scope) === "replay";
  }

  /** Set while another scope is recording the take that this request is to play. */
  pendingFor(call: Call, scope: SourceScope, folder: string): Promise<void> | undefined {
    return this.order.pendingFor(call, scope, folder);
  }

  /** The request to send for a call. Throws a `Refusal` if it must not be sent. */
  outboundOf(call: Call): Outbound {
    const { method, target, bytes } = call.content.raw;
    const inbound = { method, target, headers: call.headers, body: bytes };
    const outbound = outboundFor(call.profile, inbound, this.options.environment);
    this.refuseLoop(call, outbound);
    return outbound;
  }

  /** Tells the user something about a call, with none of its secrets. */
  tell(call: Call, message: string): void {
    this.options.notify(call.redactorFrom(this.keeper.redactor).text(message));
  }

  source(call: Call, target: ScopeTarget): Source {
    const outbound = this.outboundOf(call);
    return {
      name: "live",
      // Only the response can tell, on a path of no known format.
      isStream: !call.operation.format || call.operation.framing !== undefined,
      isLive: true,
      open: (playing) => this.forward(call, outbound, target, playing),
    };
  }

  /** Finishes pending writes. Open responses must have been ended first. */
  async close(): Promise<void> {
    await this.keeper.close();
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
    target: ScopeTarget,
    playing: Playing,
  ): Promise<Opened> {
    const { clock, ownUrls } = this.options;
    const { content, operation, profile, headers } = call;
    const label = `${content.stored.method} /${profile.name}${content.stored.path}`;
    const tell = (message: string): void => this.tell(call, message);
    const notStored = (reason: string): void => tell(`${label} is relayed but not stored: ${reason}`);
    const { scope, request = content.stored } = target;
    const { keepFailures } = scope.settings;
    const streams = scope.resource(LiveStreams);
    const retractCause = streams.fedBy(call)?.noteCause(this.causeOf(call, target));

    const claim = this.order.claim(call, scope, target);
    const stream = new LiveStream(content.raw);

    const store = async (raw: RawTake | undefined): Promise<string | undefined> => {
      if (raw && answersOnlyItsHeaders(raw.status))
        notStored(`a ${raw.status} is no answer to a plain request`);
      if (!raw || answersOnlyItsHeaders(raw.status)) return void retractCause?.();
      const exchange = { request, requestBytes: outbound.body.length, headers, profile, raw };
      return this.keeper.keep(exchange, { ...target, keepFailures, askedAgain: claim.askedAgain }, (reason) =>
        tell(`${label} is not stored: ${reason} (--keep-failures would keep it)`),
      );
    };
    const relay = new Relay(this.connections, {
      outbound,
      operation,
      dialect: profile.dialect,
      playing,
      clock,
      onAbandoned: notStored,
      onDamage: (problem) => tell(`${label} is relayed as it came, but ${problem}`),
      onText: (text) => stream.read(text),
      conclude: async (raw) => {
        stream.close();
        claim.end(await store(raw));
      },
    });
    stream.relay = relay;
    const reply = await relay.reply;
    if (reply.framing) streams.add(stream);
    // Replay must not wait for a request that it cannot answer.
    if (isTransientStatus(reply.status) && !keepFailures) retractCause?.();
    const opened = { reply, giveBack: claim.giveBack, isComplete: () => relay.hasEnded };
    return ownUrls.leadBack(opened, call, outbound.root);
  }

  /** How a stream that this request feeds names it: by the key of the cassette that will answer it. */
  private causeOf(call: Call, { file, request = call.content.stored }: ScopeTarget): CausingRequest {
    const stored = file?.request ?? call.redactorFrom(this.keeper.redactor).request(request);
    return { method: stored.method, path: stored.path, key: requestKey(stored) };
  }
}
