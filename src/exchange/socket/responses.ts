import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { CREATED_BASE } from "../../core/answer.js";
import { Refusal } from "../../core/errors.js";
import { frameOf } from "../../core/frame.js";
import type { StreamEvent } from "../../core/framing.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { parseJson, stringifyExact } from "../../core/json-text.js";
import { LIMITS } from "../../core/limits.js";
import { Random } from "../../core/random.js";
import { JSON_TYPE, plainReply } from "../../core/reply.js";
import { PROTOCOL_HEADER, type SocketMessage, SWITCHING_PROTOCOLS } from "../../core/socket.js";
import { sse } from "../../framing/sse.js";
import { webSocket } from "../../framing/websocket.js";
import { resolveOperation } from "../../protocols/operation.js";
import type { Storage } from "../../protocols/state.js";
import { checkKey } from "../../providers/admission.js";
import { Call } from "../../sources/call.js";
import { storageFor } from "../emulation.js";
import { Exchange } from "../exchange.js";
import type { Services } from "../services.js";
import type { SocketArrival } from "./arrival.js";
import { TurnSink } from "./turn-sink.js";

const CREATE = "response.create";

/** Whether a POST to this WebSocket's path would be emulated as the Responses API. */
export function speaksResponses({ content, profile }: Call): boolean {
  const { endpoint, format } = resolveOperation({ ...content.stored, method: "POST" }, profile);
  return endpoint !== undefined && format === "responses";
}

/** The body of the streamed POST that asks for the same as a message, or why there is none. */
function bodyOf({ data }: SocketMessage): JsonObject | Refusal {
  let event: unknown;
  try {
    event = parseJson(data.toString()).exact;
  } catch (error) {
    return new Refusal(
      400,
      error instanceof RangeError
        ? `The message is past a limit: ${error.message}.`
        : "The message is not valid JSON.",
    );
  }
  const { type, background: _, ...body } = isObject(event) ? event : ({} as JsonObject);
  if (type === CREATE) return { ...body, stream: true };
  return new Refusal(400, `The message's type must be '${CREATE}'.`, {
    param: "type",
    code: "invalid_value",
  });
}

function warmUpEvents({ model }: JsonObject, id: string): StreamEvent[] {
  const response = { id: `resp_${id}`, object: "response", created_at: CREATED_BASE, model, output: [] };
  return Object.entries({ "response.created": "in_progress", "response.completed": "completed" }).map(
    ([type, status], index) => ({
      event: type,
      data: JSON.stringify({ type, sequence_number: index, response: { ...response, status } }),
    }),
  );
}

/** The Responses API on a WebSocket. Each `response.create` is an exchange of its own, and they take turns. */
export class ResponsesSocket {
  private turns: Promise<void> = Promise.resolve();
  private current: TurnSink | undefined;
  private waitingBytes = 0;
  private readonly kept = new Map<unknown, object>();
  private readonly connection: Storage["resource"] = (kind) => {
    if (!this.kept.has(kind)) this.kept.set(kind, new kind());
    return this.kept.get(kind) as InstanceType<typeof kind>;
  };
  private warmUps = 0;

  constructor(
    private readonly arrival: SocketArrival,
    private readonly services: Services,
  ) {}

  /** Throws a `Refusal` where the provider would turn the handshake down. */
  open(): void {
    const { call, scope, sink, headers } = this.arrival;
    if (!scope.settings.strict) checkKey(call.profile, call.apiKey);
    const cutOff = (): void => sink.destroy();
    setMaxListeners(0, scope.closed);
    scope.closed.addEventListener("abort", cutOff);
    sink.onClose(() => {
      scope.closed.removeEventListener("abort", cutOff);
      this.current?.close();
    });
    sink.onMessage((message) => this.receive(message));
    const [protocol] = sink.protocols;
    sink.head(
      SWITCHING_PROTOCOLS,
      Object.entries({ ...headers, ...(protocol && { [PROTOCOL_HEADER]: protocol }) }).flat(),
    );
  }

  private receive(message: SocketMessage): void {
    const { sink } = this.arrival;
    if (message.type === "close") return;
    this.waitingBytes += message.data.length;
    if (this.waitingBytes > LIMITS.requestBytes) sink.pause();
    this.turns = this.turns
      .then(() => {
        this.waitingBytes -= message.data.length;
        if (this.waitingBytes <= LIMITS.requestBytes) sink.resume();
        return sink.isClosed ? undefined : this.answer(message);
      })
      .catch(() => sink.destroy());
  }

  private async answer(message: SocketMessage): Promise<void> {
    const { arrival, services } = this;
    const {
      content: { raw },
      headers,
      profile,
      isBare,
      base,
    } = arrival.call;
    const body = bodyOf(message);
    const refusal = body instanceof Refusal ? body : undefined;
    const bytes = refusal ? message.data : Buffer.from(stringifyExact(body));
    const content = services.contents.contentOf({ ...raw, method: "POST", contentType: JSON_TYPE, bytes });
    const call = new Call(content, headers, profile, isBare, base);
    if (!(body instanceof Refusal) && body.generate === false && this.warmUp(call)) return;
    const sink = new TurnSink(arrival.sink);
    this.current = sink;
    void new Exchange(
      { ...arrival, call, sink, headers: {}, refusal, connection: this.connection },
      services,
    ).run();
    await sink.closed;
    // So that a long run of waiting messages holds no other request up.
    await nextTurn();
  }

  /** Remembers a request for the next to continue from, with no output. Returns false if it is to be refused. */
  private warmUp(call: Call): boolean {
    const { scope, sink } = this.arrival;
    const { action, body } = call.operation;
    const storage = { ...storageFor(call, scope, this.services), connection: this.connection };
    const recalled = action?.recall?.({ ...body, store: false }, storage);
    if (recalled?.refusal) return false;
    const events = warmUpEvents(body, new Random([call.content.key, this.warmUps++]).id());
    const frames = events.map((event) => frameOf(0, sse.encode(event), { isEvent: true }));
    const reply = { ...plainReply(200, ""), framing: sse, body: { frames, ending: "finish" } } as const;
    recalled?.remember(reply, { isEmulated: true, requestBytes: call.content.size });
    for (const event of events) sink.write(webSocket.encode(event, 0) as Buffer);
    return true;
  }
}
