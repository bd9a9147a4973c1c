import { plainReply } from "../core/reply.js";
import { needsSource } from "../faults/index.js";
import { NO_CASSETTE } from "../matching/finder.js";
import type { LineResult } from "../protocols/protocol.js";
import { type Offer, offerPermit } from "../scopes/rate-limiter.js";
import type { Selection } from "../scopes/rulebook.js";
import type { Call } from "../sources/call.js";
import { OldTakes } from "../sources/cassette/old-takes.js";
import { lookUp } from "../sources/look-up.js";
import { isEmulatedSource, type Opened, type Source } from "../sources/source.js";
import type { JsonObject } from "../support/json.js";
import { admit, faultsFor, rateLimitFor } from "./admit.js";
import { type Arrival, innerCall, storageFor } from "./arrival.js";
import { InnerSink } from "./inner-sink.js";
import { OpenResponse } from "./open-response.js";
import type { Services } from "./services.js";
import { whoAnswers } from "./who-answers.js";

/** Every request's way through, whatever carried it: recall, decide, admit, open, remember, play. It never rejects. */
export async function answer(arrival: Arrival, services: Services): Promise<void> {
  const { call, scope, refusal } = arrival;
  const { action, body } = call.operation;
  const response = new OpenResponse(arrival, services);
  const respond = async (source: Source, rules: Selection): Promise<void> => {
    if (response.isOver) return;
    response.entry.noteSource(source);
    response.admitted(admit(arrival, source, rules, offer));
    if (!needsSource(response.entry.planned)) return response.play({ reply: plainReply(200, "") });
    // Awaited even when ready, so that all of this tick's requests are worked out before the first is written.
    response.play(remembered(call, source, await source.open(response)));
  };
  let offer: Offer | undefined;
  try {
    call.recalled = action?.recall?.(body, storageFor(arrival, services));
    // Only where a handler can need it: the log keeps each call, and this would keep its whole connection.
    if (!action?.codec) call.send = (path, line) => answerBatchLine(path, line, arrival, services);
    response.announce();
    if (refusal) throw refusal;
    const limit = rateLimitFor(arrival);
    const shared = limit && services.sharedWindows?.of(scope.name);
    // Nothing can be reserved across the wait for Redis, so the request is decided before it, and again after.
    if (shared) {
      offer = await decide(arrival, services, async (source, rules) => {
        response.entry.noteSource(source);
        if (response.isOver || source.name === "miss") return undefined;
        faultsFor(arrival, source, rules);
        return offerPermit(shared, call, limit);
      });
    }
    await decide(arrival, services, respond);
  } catch (error) {
    response.failed(error);
  }
  offer?.withdraw();
}

/** `use` is called in the same tick as the rules and the source are chosen, so that no other request takes them first. */
function decide<Result>(
  arrival: Arrival,
  services: Services,
  use: (source: Source, rules: Selection) => Promise<Result>,
): Promise<Result> {
  const { call, scope } = arrival;
  const select = (): Selection => scope.rules.select(call, scope.settings.seed);
  const first = select();
  if (first.reply)
    return use(whoAnswers({ arrival, services, reply: first.reply, lookup: NO_CASSETTE }), first);
  return (services.updater?.lookUp ?? lookUp)(call, scope, services, (lookup, hasWaited) => {
    const rules = hasWaited ? select() : first;
    if (services.recorder && services.cassettes && scope.settings.record) {
      const oldTakes = OldTakes.of(scope, services.cassettes.store);
      if ("file" in lookup) oldTakes.noteMatch(lookup.file);
    }
    return use(whoAnswers({ arrival, services, reply: rules.reply, lookup }), rules);
  });
}

function answerBatchLine(
  target: string,
  body: JsonObject,
  batch: Arrival,
  services: Services,
): Promise<LineResult> {
  const { "x-tokentape-fault": _, ...headers } = batch.call.headers;
  const call = innerCall(batch.call, { target, body, headers }, services);
  const sink = new InnerSink();
  void answer({ ...batch, call, sink, headers: {}, isBatchLine: true }, services);
  return sink.result();
}

/** Stores a success where its provider would. */
function remembered({ recalled, content }: Call, source: Source, opened: Opened): Opened {
  if (!recalled || opened.reply.status >= 300) return opened;
  const origin = { isEmulated: isEmulatedSource(source.name), requestBytes: content.size };
  const { reply, forget, isResumable } = recalled.remember(opened.reply, origin);
  const giveBack = (): void => {
    forget?.();
    opened.giveBack?.();
  };
  return { ...opened, reply, giveBack, isResumable };
}
