import { CREATED_BASE } from "../../../core/answer.js";
import { frameOf } from "../../../core/frame.js";
import type { StreamEvent } from "../../../core/framing.js";
import type { Prompt } from "../../../core/prompt.js";
import { plainReply } from "../../../core/reply.js";
import { sse } from "../../../framing/sse.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { asArray, asObject, asString, parseObject } from "../../common/lenient.js";
import type { Receiver, ResponseListener, SocketPeer, SocketProtocol } from "../../socket.js";
import { recall } from "../stored/recall.js";
import { readPrompt } from "./prompt.js";

const CREATE = "response.create";
const LAST_EVENT = /^(?:response\.(?:completed|incomplete|failed)|error)$/;

/** The body of the streamed POST that asks for the same as a message. */
function bodyOf({ type, background, stream_id, ...body }: JsonObject): JsonObject {
  return { ...body, stream: true };
}

/** Each message of the response names the lane that its request named. */
function listenerFor(peer: SocketPeer, lane: string | undefined): ResponseListener {
  const opening = `{"stream_id":${JSON.stringify(lane)},`;
  const send = (messages: readonly string[]): void =>
    peer.send(
      lane === undefined ? messages : messages.map((text) => text.replace(/^\s*\{(?!\s*\})/, () => opening)),
    );
  return {
    events: (events) => send(events.map(({ data }) => data)),
    refused(status, body, all) {
      const retry = Object.entries(all).filter(([name]) => name.startsWith("retry-after"));
      const headers = retry.length > 0 ? Object.fromEntries(retry) : undefined;
      send([stringifyExact({ type: "error", status, ...body, headers })]);
    },
  };
}

/** Remembers a request for the next to continue from, with no output. Gives no events if it is to be refused. */
function warmUp(body: JsonObject, peer: SocketPeer): StreamEvent[] | undefined {
  const recalled = recall({ ...body, store: false }, peer.storage);
  if (recalled?.refusal) return undefined;
  const id = `resp_${peer.newId()}`;
  const response = { id, object: "response", created_at: CREATED_BASE, model: body.model, output: [] };
  const events = Object.entries({ "response.created": "in_progress", "response.completed": "completed" }).map(
    ([type, status], index) => ({
      event: type,
      data: JSON.stringify({ type, sequence_number: index, response: { ...response, status } }),
    }),
  );
  const frames = events.map((event) => frameOf(0, sse.encode(event), { isEvent: true }));
  const reply = { ...plainReply(200, ""), framing: sse, body: { frames, ending: "finish" } } as const;
  recalled?.remember(reply, { isEmulated: true, requestBytes: stringifyExact(body).length });
  return events;
}

async function respond(
  message: JsonObject | Refusal,
  listener: ResponseListener,
  peer: SocketPeer,
): Promise<void> {
  if (message instanceof Refusal) return peer.ask(message, listener).ended;
  if (message.type !== CREATE) {
    const details = { param: "type", code: "invalid_value" };
    return respond(new Refusal(400, `The message's type must be '${CREATE}'.`, details), listener, peer);
  }
  const events = message.generate === false && warmUp(bodyOf(message), peer);
  return events ? listener.events(events) : peer.ask(bodyOf(message), listener).ended;
}

/** The requests of one lane are answered in order, and lanes side by side. */
function open(peer: SocketPeer): Receiver {
  const lanes = new Map<string | undefined, Promise<void>>();
  return async (message) => {
    const lane = message instanceof Refusal ? undefined : asString(message.stream_id);
    const ended = Promise.resolve(lanes.get(lane)).then(() =>
      respond(message, listenerFor(peer, lane), peer),
    );
    lanes.set(lane, ended);
    await ended;
    if (lanes.get(lane) === ended) lanes.delete(lane);
  };
}

/** The requests and their outputs, in the order in which they came. */
function readSession(messages: readonly JsonObject[]): Prompt {
  let setup: JsonObject = {};
  const input = messages.flatMap((json) => {
    if (json.type !== CREATE)
      return LAST_EVENT.test(`${json.type}`) ? asArray(asObject(json.response).output) : [];
    setup = json;
    return typeof json.input === "string" ? { role: "user", content: json.input } : asArray(json.input);
  });
  return readPrompt({ ...setup, input });
}

/** The Responses API on a WebSocket. */
export const responsesSocket: SocketProtocol = {
  readSession,
  emulation: {
    open,
    mirrorsHttp: true,
    firstRequest: bodyOf,
    isLast: ({ event, data }) => LAST_EVENT.test(event ?? String(parseObject(data)?.type)),
  },
};
