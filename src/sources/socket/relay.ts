import type { IncomingMessage } from "node:http";
import type { WebSocket } from "ws";
import type { AudioSpool } from "../../cassettes/audio-file.js";
import { isTransportHeader, type RawTake, selectHeaders } from "../../cassettes/take.js";
import type { Clock } from "../../core/clock.js";
import { frameOf } from "../../core/frame.js";
import { type HeaderMap, plainReply } from "../../core/reply.js";
import {
  CLOSE_CODES,
  closeMessage,
  deliver,
  PROTOCOL_HEADER,
  type SocketClient,
  type SocketMessage,
  SWITCHING_PROTOCOLS,
} from "../../core/socket.js";
import { encodeMessage, webSocket } from "../../framing/websocket.js";
import { LIMITS } from "../../support/limits.js";
import { FrameQueue } from "../live/frame-queue.js";
import type { Opened, Playing } from "../source.js";
import { SessionCapture } from "./capture.js";
import type { Handshake } from "./upstream.js";

/** With more than this waiting for one side, the other is not read. */
const MOST_WAITING_BYTES = LIMITS.eventBytes;
/** A provider gets this long to answer our close. */
const CLOSING_MS = 1000;

export interface SessionRelayOptions {
  readonly client: SocketClient;
  readonly playing: Playing;
  readonly clock: Clock;
  readonly recordedAt: string;
  /** Called at most once, with the take or with why there is none. The client sees the end only after it resolves. */
  readonly conclude: (raw: RawTake | string, spool?: AudioSpool) => Promise<void>;
}

const relayedHeaders = ({ headers }: IncomingMessage): HeaderMap =>
  selectHeaders(headers, (name) => !isTransportHeader(name));

/** Passes on the HTTP response by which a provider turned a handshake down. */
async function relayRefusal(response: IncomingMessage, options: SessionRelayOptions): Promise<Opened> {
  const { clock, playing, recordedAt, conclude } = options;
  const { statusCode: status = 502, headers } = response;
  const at = clock.now() - playing.startedAt;
  const chunks: Buffer[] = [];
  let size = 0;
  playing.signal.addEventListener("abort", () => response.destroy());
  for await (const chunk of response) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LIMITS.eventBytes) break;
  }
  response.socket?.destroy();
  const bytes = Buffer.concat(chunks);
  const ending = response.complete ? "finish" : "close";
  await conclude({ recordedAt, status, headers, headersAt: at, ending, pieces: [{ at, bytes }] });
  return { reply: { ...plainReply(status, bytes), headers: relayedHeaders(response) } };
}

/** Passes a session's messages on in both directions, and captures them. */
function relaySession(
  { response, protocol }: Handshake,
  upstream: WebSocket,
  options: SessionRelayOptions,
): Opened {
  const { client, clock, playing, recordedAt, conclude } = options;
  const elapsed = (): number => clock.now() - playing.startedAt;
  const headersAt = elapsed();
  const queue = new FrameQueue(() => upstream.resume());

  const capture = new SessionCapture();
  let isOver = false;

  const end = (ending: RawTake["ending"]): Promise<void> => {
    isOver = true;
    const headers = { ...response.headers, [PROTOCOL_HEADER]: protocol };
    const { excess, pieces, spool } = capture;
    const raw = { recordedAt, status: SWITCHING_PROTOCOLS, headers, headersAt, ending, pieces };
    const stored = conclude(excess ?? raw, spool).finally(() => spool.discard());
    client.holdClose(stored);
    return stored;
  };
  const toClient = (message: SocketMessage): void => {
    capture.add(elapsed(), message);
    queue.push(frameOf(elapsed(), encodeMessage(message), { isEvent: message.type !== "close" }));
    if (queue.waitingBytes > MOST_WAITING_BYTES) upstream.pause();
  };

  client.onMessage((message) => {
    if (isOver) return;
    capture.add(elapsed(), message);
    deliver(message, upstream, () => client.resume());
    if (upstream.bufferedAmount > MOST_WAITING_BYTES) client.pause();
    if (message.type === "close") void end("finish");
  });
  upstream
    .on("message", (data, isBinary) => {
      if (!isOver) toClient({ from: "server", type: isBinary ? "binary" : "text", data: data as Buffer });
    })
    .on("close", (code, reason) => {
      if (isOver) return;
      const message = closeMessage("server", code, reason);
      const ending = code === CLOSE_CODES.broken ? "close" : "finish";
      queue.holdBack();
      if (ending === "finish") toClient(message);
      else capture.add(elapsed(), message);
      void end(ending).then(() => queue.end(ending));
    });
  playing.signal.addEventListener("abort", () => {
    // A session that a fault has ended would replay that fault.
    if (!isOver && playing.signal.reason !== "fault") void end("finish");
    else if (!isOver) void capture.spool.discard();
    isOver = true;
    upstream.resume();
    upstream.close(CLOSE_CODES.goingAway);
    setTimeout(() => upstream.terminate(), CLOSING_MS).unref();
  });

  const headers = { ...relayedHeaders(response), ...(protocol && { [PROTOCOL_HEADER]: protocol }) };
  return {
    reply: {
      status: SWITCHING_PROTOCOLS,
      headers,
      headAt: 0,
      body: queue.take(),
      framing: webSocket,
      isLive: true,
    },
    isComplete: () => isOver,
  };
}

export function relay(handshake: Handshake, options: SessionRelayOptions): Opened | Promise<Opened> {
  const { response, socket } = handshake;
  return socket ? relaySession(handshake, socket, options) : relayRefusal(response, options);
}
