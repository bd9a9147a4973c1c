import { setMaxListeners } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import type { StoredRequest } from "../core/request.js";
import {
  closeMessage,
  PROTOCOL_HEADER,
  type SocketClient,
  type SocketMessage,
  SWITCHING_PROTOCOLS,
} from "../core/socket.js";
import { encodeMessage } from "../framing/websocket.js";
import { writeHeard } from "../generator/prose.js";
import type { Policy } from "../protocols/admission.js";
import type {
  OpenAnswer,
  Receiver,
  ResponseListener,
  SocketEmulation,
  SocketPeer,
} from "../protocols/socket.js";
import type { Storage } from "../protocols/state.js";
import { checkKey } from "../providers/access.js";
import type { Call } from "../sources/call.js";
import { Repeats } from "../sources/emulated/repeats.js";
import { messageOf, Refusal } from "../support/errors.js";
import { isObject, type JsonObject } from "../support/json.js";
import { parseJson } from "../support/json-text.js";
import { LIMITS } from "../support/limits.js";
import { Random } from "../support/random.js";
import { answer } from "./answer.js";
import { type Arrival, innerCall, storageFor } from "./arrival.js";
import { MessageSink } from "./message-sink.js";
import type { Services } from "./services.js";

export function parseMessage({ data }: SocketMessage): JsonObject | Refusal {
  try {
    const { exact } = parseJson(data.toString());
    return isObject(exact) ? exact : {};
  } catch (error) {
    const fault = error instanceof RangeError ? `past a limit: ${error.message}` : "not valid JSON";
    return new Refusal(400, `The message is ${fault}.`);
  }
}

/** The request that a body makes on the WebSocket that `handshake` opened. */
export function callOn(
  handshake: Call,
  emulation: SocketEmulation,
  body: JsonObject,
  services: Services,
): Call {
  const { content, headers } = handshake;
  const upgrade = emulation.mirrorsHttp ? undefined : content.raw.upgrade;
  return innerCall(handshake, { target: content.raw.target, headers, body, upgrade }, services);
}

/** An open WebSocket that its protocol emulates. It is no request itself, but carries them. */
export class EmulatedSocket implements SocketPeer {
  readonly handshake: StoredRequest;
  readonly headers: IncomingHttpHeaders;
  readonly apiKey: string | undefined;
  readonly provider: Policy;
  readonly storage: Storage;
  private readonly connection: NonNullable<Arrival["connection"]>;
  private readonly seed: unknown;
  private readonly receiver: Receiver;
  private readonly draws = new Map<string, Random>();
  private readonly kept = new Map<unknown, object>();
  private readonly responses = new Set<MessageSink>();
  private waitingBytes = 0;

  /** Throws a `Refusal` where the provider would turn the handshake down. */
  constructor(
    private readonly arrival: Arrival,
    private readonly client: SocketClient,
    private readonly emulation: SocketEmulation,
    private readonly services: Services,
  ) {
    const { call, scope } = arrival;
    if (!scope.settings.strict) checkKey(call.profile, call.apiKey, call.operation.style);
    const resource: Storage["resource"] = (kind) => {
      if (!this.kept.has(kind)) this.kept.set(kind, new kind());
      return this.kept.get(kind) as InstanceType<typeof kind>;
    };
    const { fingerprint } = call.shape;
    this.seed = [scope.settings.seed, fingerprint, scope.resource(Repeats).count(fingerprint).repeat];
    this.handshake = call.content.stored;
    this.headers = call.headers;
    this.apiKey = call.apiKey;
    this.provider = call.profile;
    this.connection = { resource, history: { wasInterrupted: false } };
    this.storage = storageFor({ ...arrival, connection: this.connection }, services);
    client.onClose(() => {
      for (const sink of this.responses) sink.close();
    });
    this.receiver = emulation.open(this);
    this.accept();
  }

  async receive(message: SocketMessage): Promise<void> {
    const { client } = this;
    if (message.type === "close") return;
    this.waitingBytes += message.data.length;
    if (this.waitingBytes > LIMITS.requestBytes) client.pause();
    try {
      await this.receiver(parseMessage(message));
    } catch (error) {
      this.arrival.scope.report(`tokentape failed on a WebSocket: ${messageOf(error)}`);
      client.destroy();
    }
    this.waitingBytes -= message.data.length;
    if (this.waitingBytes <= LIMITS.requestBytes) client.resume();
  }

  newId(kind = ""): string {
    return this.randomFor(kind).id();
  }

  send(messages: readonly string[], type: "text" | "binary" = "text"): void {
    this.accept();
    this.client.send(messages, type);
  }

  noteInterruption(): void {
    this.connection.history.wasInterrupted = true;
  }

  onClose(listener: () => void): void {
    this.client.onClose(listener);
  }

  hear(body: JsonObject, ms: number): string {
    const { call, scope } = this.arrival;
    const { reply } = scope.rules.select(
      callOn(call, this.emulation, body, this.services),
      scope.settings.seed,
    );
    const generated = writeHeard(ms, this.randomFor("heard")).join("");
    return (typeof reply === "object" && "transcript" in reply ? reply.transcript : undefined) ?? generated;
  }

  close(code: number, reason: string): void {
    this.client.end(encodeMessage(closeMessage("server", code, reason)));
  }

  ask(body: JsonObject | Refusal, listener: ResponseListener): OpenAnswer {
    const { arrival, client, emulation, services } = this;
    if (client.isClosed) return { ended: Promise.resolve(), cancel() {} };
    const refusal = body instanceof Refusal ? body : undefined;
    const call = callOn(arrival.call, emulation, body instanceof Refusal ? {} : body, services);
    const sink = new MessageSink(client, listener, emulation, call.operation.framing);
    this.responses.add(sink);
    const spokenTurn = emulation.mirrorsHttp ? undefined : sink;
    void answer(
      { ...arrival, call, sink, headers: {}, refusal, connection: this.connection, spokenTurn },
      services,
    );
    const ended = new Promise<void>((resolve) => sink.onClose(resolve));
    sink.onClose(() => this.responses.delete(sink));
    return { ended, cancel: () => sink.interrupt() };
  }

  private randomFor(kind: string): Random {
    if (!this.draws.has(kind)) this.draws.set(kind, new Random([this.seed, kind]));
    return this.draws.get(kind) as Random;
  }

  private accept(): void {
    const { client, arrival } = this;
    if (client.isHeadSent || client.isClosed) return;
    const { closed } = arrival.scope;
    const cutOff = (): void => client.destroy();
    setMaxListeners(0, closed);
    closed.addEventListener("abort", cutOff);
    client.onClose(() => closed.removeEventListener("abort", cutOff));
    const [protocol] = client.protocols;
    const headers = { ...arrival.headers, ...(protocol && { [PROTOCOL_HEADER]: protocol }) };
    client.head(SWITCHING_PROTOCOLS, Object.entries(headers).flat());
  }
}
