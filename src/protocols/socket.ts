import type { IncomingHttpHeaders } from "node:http";
import type { StreamEvent } from "../core/framing.js";
import type { Prompt } from "../core/prompt.js";
import type { StoredRequest } from "../core/request.js";
import type { Refusal } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import type { Policy } from "./admission.js";
import type { Storage } from "./state.js";

/** Told of the response to a request that came over a WebSocket. */
export interface ResponseListener {
  /** What HTTP would have sent before the first event. */
  opened?(headers: Readonly<Record<string, string>>): void;
  events(events: readonly StreamEvent[]): void;
  /** In place of any event, where HTTP would have an error status. */
  refused(status: number, body: JsonObject, headers: Readonly<Record<string, string>>): void;
}

export interface OpenAnswer {
  readonly ended: Promise<void>;
  /** Interrupts the response, which has then had its turn in a script. The listener hears no more of it. */
  cancel(): void;
}

/** An open WebSocket, as its protocol's emulation uses it. */
export interface SocketPeer {
  readonly handshake: StoredRequest;
  readonly headers: IncomingHttpHeaders;
  readonly apiKey: string | undefined;
  readonly provider: Policy;
  readonly storage: Storage;
  /** A new one each time, and the same ones in every run. Those of one kind do not depend on how many others were made. */
  newId(kind?: string): string;
  send(messages: readonly string[], type?: "text" | "binary"): void;
  /** Call it whenever the user cuts an answer short, also one that has all been sent. */
  noteInterruption(): void;
  onClose(listener: () => void): void;
  /** What the speech at the end of a request says: the `transcript` of the rule that would answer it, or generated words. */
  hear(body: JsonObject, ms: number): string;
  close(code: number, reason: string): void;
  /** Answers a streamed request like any other, with rules, faults, limits and a line in the log. */
  ask(body: JsonObject | Refusal, listener: ResponseListener): OpenAnswer;
}

/** Takes each message of the client, or why it is no JSON object. Resolves once it has been dealt with. */
export type Receiver = (message: JsonObject | Refusal) => void | Promise<void>;

/** An API on a WebSocket, whose messages add up to requests. */
export interface SocketEmulation {
  /** Throws a `Refusal` to turn the handshake down, before it has sent anything. */
  open(peer: SocketPeer): Receiver;
  /** Set if each request is the same as a POST to the socket's path, so that HTTP cassettes answer it too. */
  readonly mirrorsHttp?: boolean;
  /** Set where the client speaks first: the request that its first message makes, or sets up. */
  firstRequest?(message: JsonObject): JsonObject;
  /** Whether a response is over with this event. */
  isLast(event: StreamEvent): boolean;
}

/** What is known of the messages on a WebSocket. */
export interface SocketProtocol {
  /** Whether a server's message only tells of the session, and answers nothing. */
  isGreeting?(message: JsonObject): boolean;
  /** What both sides have said, as one conversation. It never throws, whatever it is given. */
  readSession(messages: readonly JsonObject[]): Prompt;
  readonly emulation?: SocketEmulation;
}

/** On any WebSocket, these differ from run to run: a message's own id, and how much audio had been played. */
export const INCIDENTAL_FIELDS = ["event_id", "audio_end_ms"];
