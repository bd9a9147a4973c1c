import type { IncomingHttpHeaders } from "node:http";
import { type HeaderMap, JSON_TYPE } from "../core/reply.js";
import type { Sink } from "../core/sink.js";
import type { SocketClient } from "../core/socket.js";
import type { Fit } from "../matching/ranking.js";
import type { Storage } from "../protocols/state.js";
import type { Scope } from "../scopes/scope.js";
import { speedOf } from "../scopes/settings.js";
import { Call } from "../sources/call.js";
import type { Recorder } from "../sources/live/recorder.js";
import type { Source } from "../sources/source.js";
import type { Refusal } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import { stringifyExact } from "../support/json-text.js";
import type { Services } from "./services.js";

/** A request, and where its answer goes. */
export interface Arrival {
  readonly call: Call;
  readonly scope: Scope;
  readonly sink: Sink;
  /** Added to whatever is answered. */
  readonly headers: HeaderMap;
  /** Throws a `Refusal` if this caller may not spend the recorder's key. */
  readonly authorizeLive: () => void;
  /** Set if the request was refused before it could be read. */
  readonly refusal?: Refusal | undefined;
  /** No client waits for it, so it is not paced, and it counts toward no rate limit. */
  readonly isBatchLine?: boolean;
  /** Set if it came as a message on a WebSocket. */
  readonly connection?: {
    readonly resource: Storage["resource"];
    readonly history: { wasInterrupted: boolean };
  };
  /** Set if that WebSocket's client can interrupt it. */
  readonly spokenTurn?: { readonly isInterrupted: boolean } | undefined;
  /** Set if it is a whole WebSocket session, which is played and recorded in its own way. */
  readonly session?: {
    readonly client: SocketClient;
    replayed(fit: Fit): Source | undefined;
    live(recorder: Recorder, fit: Fit | undefined): Source;
  };
}

export function storageFor({ call, scope, connection }: Arrival, { clock }: Services): Storage {
  const resource: Storage["resource"] = (kind) => scope.resource(kind);
  return {
    resource,
    connection: connection?.resource,
    clock,
    speed: speedOf(scope.settings),
    dialect: call.profile.dialect,
  };
}

interface InnerRequest {
  readonly target: string;
  readonly body: JsonObject;
  readonly headers: IncomingHttpHeaders;
  readonly upgrade?: "websocket" | undefined;
}

/** A POST that another request carries: a line of a batch, or a message on a WebSocket. */
export function innerCall(
  outer: Call,
  { body, headers, ...place }: InnerRequest,
  { contents }: Services,
): Call {
  const { profile, isBare, base } = outer;
  const bytes = Buffer.from(stringifyExact(body));
  const raw = { ...place, provider: profile.name, method: "POST", contentType: JSON_TYPE, bytes };
  return new Call(contents.contentOf(raw), headers, profile, isBare, base);
}
