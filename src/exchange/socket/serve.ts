import { StaleCassette } from "../../cassettes/store.js";
import { plainReply } from "../../core/reply.js";
import { needsSource } from "../../faults/index.js";
import { encodeMessage } from "../../framing/websocket.js";
import { NO_CASSETTE } from "../../matching/finder.js";
import { Matcher } from "../../matching/matcher.js";
import { type Fit, fitOf } from "../../matching/ranking.js";
import type { Offer } from "../../scopes/rate-limiter.js";
import type { Rule } from "../../scopes/rule.js";
import type { Scope } from "../../scopes/scope.js";
import { Call } from "../../sources/call.js";
import { RequestContent } from "../../sources/request-content.js";
import { MessageMatcher } from "../../sources/socket/recording.js";
import type { Source } from "../../sources/source.js";
import { admit, withOffer } from "../admission.js";
import { recorderFor, sentRequestOf } from "../look-up.js";
import { OpenResponse } from "../open-response.js";
import type { Cassettes, Services } from "../services.js";
import { whoAnswers } from "../who-answers.js";
import type { SocketArrival } from "./arrival.js";
import { liveSession } from "./live.js";
import { replayedSession } from "./replayed.js";
import { ResponsesSocket, speaksResponses } from "./responses.js";

function upgraded(
  { content, headers, profile, isBare, base }: Call,
  { cassettes }: Services,
  scope: Scope,
): Call {
  const stored = { ...content.stored, upgrade: "websocket" } as const;
  const matcher = cassettes?.finder.matcherFor(scope.settings.match) ?? new Matcher();
  return new Call(
    new RequestContent(content.raw, { ...content, stored }, matcher),
    headers,
    profile,
    isBare,
    base,
  );
}

/** The scope's own cassettes come first, and then those at the top of the folder. */
async function fitsFor(call: Call, scope: Scope, cassettes: Cassettes): Promise<Fit[]> {
  const { folder, match } = scope.settings;
  const matcher = cassettes.finder.matcherFor(match);
  const sent = sentRequestOf(call, matcher, cassettes);
  await cassettes.store.scan();
  const fits = [...cassettes.store.known()].flatMap((file) => {
    // Format 1 took the handshake for a plain GET, and holds the refusal that this got.
    const isOld = file.version === 1 && file.request.method === "GET";
    const agreement =
      (file.request.upgrade || isOld) && matcher.compare(file, sent, ([field]) => field === "upgrade");
    return agreement ? fitOf(file, agreement) : [];
  });
  try {
    // This is what finds damage among a file's takes.
    for (const { file } of fits) void file.facts;
  } catch (error) {
    if (error instanceof StaleCassette) return fitsFor(call, scope, cassettes);
    throw error;
  }
  const rank = ({ file }: Fit): number => (file.folder === folder ? 0 : file.folder === "" ? 1 : 2);
  return fits.sort((one, other) => rank(one) - rank(other) || (one.file.path < other.file.path ? -1 : 1));
}

function hasReplies({ rules }: Scope): boolean {
  return (
    rules.override !== undefined ||
    [...rules.own, ...rules.inherited].some(({ rule }) => rule.reply ?? rule.script)
  );
}

/** First match wins: a rule's reply, the live provider, a recorded session or refusal, a miss. */
function sourceFor(
  arrival: SocketArrival & { readonly response: OpenResponse },
  reply: Rule["reply"],
  fits: readonly Fit[],
  services: Services,
): Source {
  const { call, scope, response } = arrival;
  const { cassettes } = services;
  const onMiss = (message: string): void => {
    response.entry.rawMessage = message;
  };
  if (!reply && cassettes) {
    const { finder, here } = cassettes;
    const matcher = new MessageMatcher(
      finder.matcherFor(scope.settings.match),
      call.content.stored,
      call.operation,
      here,
      speaksResponses(call),
    );
    const session = { ...arrival, services, cassettes, matcher, fits };
    const recorder = recorderFor(call, scope, services);
    const source = recorder ? liveSession(session, recorder) : replayedSession(session);
    if (source) return source;
  }
  const problems = Array.from(cassettes?.store.unreadable.values() ?? [], ({ problem }) => problem);
  const lookup = problems.length > 0 ? ({ kind: "unreadable", problems } as const) : NO_CASSETTE;
  return whoAnswers({ ...arrival, reply, lookup, onMiss }, services);
}

/** A WebSocket's way through. It is one exchange, whose reply's events are the server's messages. */
export async function serveSocket(given: SocketArrival, services: Services): Promise<void> {
  const { scope, sink } = given;
  const call = upgraded(given.call, services, scope);
  const fits = services.cassettes ? await fitsFor(call, scope, services.cassettes) : [];
  if (sink.isClosed) return;
  const isTaped = recorderFor(call, scope, services) || fits.some(({ file }) => file.request.upgrade);
  if (speaksResponses(call) && (!isTaped || hasReplies(scope)))
    return new ResponsesSocket(given, services).open();

  const response = new OpenResponse({ ...given, call }, services);
  const arrival = { ...given, call, response };
  sink.onMessage((message) =>
    response.sent({ bytes: encodeMessage(message), frameCount: 0, events: 0, tokens: 0 }),
  );
  const answer = async (offer?: Offer): Promise<void> => {
    if (response.isOver) return;
    const rules = scope.rules.select(call, scope.settings.seed);
    const source = sourceFor(arrival, rules.reply, fits, services);
    response.entry.noteSource(source);
    const admission = admit(arrival, source, rules, offer);
    if (admission instanceof Promise) return withOffer(admission, answer);
    response.admitted(admission);
    response.play(
      needsSource(response.entry.planned) ? await source.open(response) : { reply: plainReply(200, "") },
    );
  };
  try {
    response.announce();
    await answer();
  } catch (error) {
    response.failed(error);
  }
}
