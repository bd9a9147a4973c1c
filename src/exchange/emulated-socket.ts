import { messageOf, Refusal } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import { parseJson } from "../core/json-text.js";
import { LIMITS } from "../core/limits.js";
import { Random } from "../core/random.js";
import type { StoredRequest } from "../core/request.js";
import { closeMessage, type SocketClient, type SocketMessage } from "../core/socket.js";
import { encodeMessage, encodeTexts } from "../framing/websocket.js";
import type { Asked, Receiver, ResponseListener, SocketEmulation, SocketPeer } from "../protocols/socket.js";
import type { Storage } from "../protocols/state.js";
import type { Call } from "../sources/call.js";
import { Repeats } from "../sources/emulated/repeats.js";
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
  readonly storage: Storage;
  private readonly random: Random;
  private readonly receiver: Receiver;
  private readonly kept = new Map<unknown, object>();
  private readonly responses = new Set<MessageSink>();
  private waitingBytes = 0;

  constructor(
    private readonly arrival: Arrival,
    private readonly client: SocketClient,
    private readonly emulation: SocketEmulation,
    private readonly services: Services,
  ) {
    const { call, scope } = arrival;
    const connection: Storage["resource"] = (kind) => {
      if (!this.kept.has(kind)) this.kept.set(kind, new kind());
      return this.kept.get(kind) as InstanceType<typeof kind>;
    };
    const { fingerprint } = call.shape;
    this.random = new Random([
      scope.settings.seed,
      fingerprint,
      scope.resource(Repeats).count(fingerprint).repeat,
    ]);
    this.handshake = call.content.stored;
    this.storage = storageFor({ ...arrival, connection }, services);
    client.onClose(() => {
      for (const sink of this.responses) sink.close();
    });
    this.receiver = emulation.open(this);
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

  newId(): string {
    return this.random.id();
  }

  send(messages: readonly string[]): void {
    this.client.write(encodeTexts(messages));
  }

  close(code: number, reason: string): void {
    this.client.end(encodeMessage(closeMessage("server", code, reason)));
  }

  ask(body: JsonObject | Refusal, listener: ResponseListener): Asked {
    const { arrival, client, emulation, services } = this;
    if (client.isClosed) return { ended: Promise.resolve(), cancel() {} };
    const refusal = body instanceof Refusal ? body : undefined;
    const call = callOn(arrival.call, emulation, body instanceof Refusal ? {} : body, services);
    const sink = new MessageSink(client, listener, emulation);
    this.responses.add(sink);
    void answer(
      { ...arrival, call, sink, headers: {}, refusal, connection: this.storage.connection },
      services,
    );
    const ended = new Promise<void>((resolve) => sink.onClose(resolve));
    sink.onClose(() => this.responses.delete(sink));
    return { ended, cancel: () => sink.close() };
  }
}
