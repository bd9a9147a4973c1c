import type { SocketClient } from "../core/socket.js";
import { lookUp, recorderFor } from "../sources/look-up.js";
import { liveSession } from "../sources/socket/live.js";
import type { SessionContext } from "../sources/socket/recording.js";
import { replayedSession } from "../sources/socket/replayed.js";
import { Refusal } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import { answer } from "./answer.js";
import type { Arrival } from "./arrival.js";
import { callOn, EmulatedSocket, parseMessage } from "./emulated-socket.js";
import { explainSessionMiss } from "./miss.js";
import type { Services } from "./services.js";

/** The whole session as one request, whose reply's events are the server's messages. */
function answerWhole(arrival: Arrival, client: SocketClient, services: Services): Promise<void> {
  const { call, scope } = arrival;
  const explain: SessionContext["explain"] = (account) =>
    explainSessionMiss(call, scope.settings, services, account);
  const context = { call, scope, client, services, explain };
  const session: Arrival["session"] = {
    client,
    replayed: (fit) => replayedSession(context, fit),
    live: (recorder, fit) => liveSession(context, recorder, fit),
  };
  return answer({ ...arrival, session }, services);
}

/** A session is recorded or replayed whole, unless a rule answers its first request. With no recording, it is emulated. */
export async function serveSocket(arrival: Arrival, client: SocketClient, services: Services): Promise<void> {
  const { call, scope } = arrival;
  const { action, endpoint, body } = call.operation;
  const emulation = endpoint && action?.socket?.emulation;
  if (!emulation) return answerWhole(arrival, client, services);
  // Where no rule and no cassette of single requests could answer, the miss is the session's.
  const isTaped =
    (scope.settings.strict && !emulation.mirrorsHttp && !scope.rules.hasReplies) ||
    recorderFor(call, scope, services) !== undefined ||
    (await lookUp(call, scope, services, async ({ kind }) => kind !== "none"));
  if (client.isClosed) return;
  const isRuled = (request: JsonObject): boolean =>
    scope.rules.select(callOn(call, emulation, request, services), scope.settings.seed).reply !== undefined;
  const { firstRequest } = emulation;
  if (isTaped && !(firstRequest ? scope.rules.hasReplies : isRuled(body)))
    return answerWhole(arrival, client, services);

  const socket = new EmulatedSocket(arrival, client, emulation, services);
  let isInDoubt = isTaped && firstRequest !== undefined;
  client.onMessage((message) => {
    const first = isInDoubt && message.type !== "close" && parseMessage(message);
    isInDoubt = false;
    if (!first || (!(first instanceof Refusal) && isRuled(firstRequest?.(first) ?? first)))
      return void socket.receive(message);
    client.handOver(message);
    void answerWhole(arrival, client, services);
  });
}
