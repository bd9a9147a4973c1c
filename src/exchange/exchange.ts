import type { MissCause } from "../changes/miss-cause.js";
import type { Refusal } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { stringifyExact } from "../core/json-text.js";
import { JSON_TYPE, plainReply } from "../core/reply.js";
import { needsSource } from "../faults/index.js";
import type { LineResult } from "../protocols/protocol.js";
import type { Storage } from "../protocols/state.js";
import type { Offer } from "../scopes/rate-limiter.js";
import { Call } from "../sources/call.js";
import { isEmulatedSource, type Opened, type Source } from "../sources/source.js";
import { admit, withOffer } from "./admission.js";
import { decide } from "./decision.js";
import { storageFor } from "./emulation.js";
import { MemorySink } from "./memory-sink.js";
import { type Destination, OpenResponse } from "./open-response.js";
import type { Services } from "./services.js";

export interface Arrival extends Destination {
  readonly response?: unknown;
  /** Throws a `Refusal` if this caller may not spend the recorder's key. */
  readonly authorizeLive: () => void;
  /** Set if the request was refused before it could be read. */
  readonly refusal?: Refusal | undefined;
  /** Set if it came as a message on a WebSocket. */
  readonly connection?: Storage["connection"];
}

/** One request's way through, from top to bottom: recall, decide, admit, open, remember, play. */
export class Exchange {
  constructor(
    private readonly arrival: Arrival,
    private readonly services: Services,
  ) {}

  async run(): Promise<void> {
    const { arrival, services } = this;
    const { call, scope, refusal } = arrival;
    const response = new OpenResponse(arrival, services);
    try {
      const { action, body } = call.operation;
      call.recalled = action?.recall?.(body, {
        ...storageFor(call, scope, services),
        connection: arrival.connection,
      });
      // Only where a handler can need it: the log keeps each call, and this would keep its whole connection.
      if (!action?.codec) call.send = (path, line) => this.runLine(path, line);
      response.announce();
      if (refusal) throw refusal;
      await this.answer(response);
    } catch (error) {
      response.failed(error);
    }
  }

  private answer(response: OpenResponse, offer?: Offer): Promise<void> {
    const { arrival, services } = this;
    const { call, scope, authorizeLive } = arrival;
    const { entry } = response;
    const onMiss = (message: string, cause?: MissCause): void => {
      entry.rawMessage = message;
      entry.miss = cause;
    };
    return decide({ call, scope, authorizeLive, onMiss }, services, async (source, rules) => {
      if (response.isOver) return;
      entry.noteSource(source);
      const admission = admit(arrival, source, rules, offer);
      if (admission instanceof Promise) return withOffer(admission, (made) => this.answer(response, made));
      response.admitted(admission);
      if (!needsSource(entry.planned)) return response.play({ reply: plainReply(200, "") });
      // Awaited even when ready, so that all of this turn's requests are worked out before the first is written.
      response.play(remembered(call, source, await source.open(response)));
    });
  }

  /** A line of a batch goes the same way as the request that made the batch. */
  private runLine(target: string, body: JsonObject): Promise<LineResult> {
    const { arrival, services } = this;
    const {
      profile,
      headers: { "x-tokentape-fault": _, ...headers },
      base,
    } = arrival.call;
    const bytes = Buffer.from(stringifyExact(body));
    const content = services.contents.contentOf({
      provider: profile.name,
      method: "POST",
      target,
      contentType: JSON_TYPE,
      bytes,
    });
    const sink = new MemorySink();
    const call = new Call(content, headers, profile, false, base);
    void new Exchange({ ...arrival, call, sink, headers: {}, isBatchLine: true }, services).run();
    return sink.result();
  }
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
