import type { Refusal } from "../core/errors.js";
import { plainReply } from "../core/reply.js";
import { needsSource } from "../faults/index.js";
import { admit } from "./admission.js";
import { decide } from "./decision.js";
import { type Destination, OpenResponse } from "./open-response.js";
import type { Services } from "./services.js";

export interface Arrival extends Destination {
  readonly response?: unknown;
  /** Throws a `Refusal` if this caller may not spend the recorder's key. */
  readonly authorizeLive: () => void;
  /** Set if the request was refused before it could be read. */
  readonly refusal?: Refusal | undefined;
}

/** One request's way through, from top to bottom. */
export class Exchange {
  constructor(
    private readonly arrival: Arrival,
    private readonly services: Services,
  ) {}

  async run(): Promise<void> {
    const { arrival, services } = this;
    const { call, scope, refusal, authorizeLive } = arrival;
    const response = new OpenResponse(arrival, services);
    const { entry } = response;
    try {
      scope.faults.count(call);
      if (refusal) throw refusal;
      const onMiss = (message: string): void => {
        entry.rawMessage = message;
      };
      await decide({ call, scope, authorizeLive, onMiss }, services, async (source, rules) => {
        if (response.isOver) return;
        entry.noteSource(source);
        response.admitted(admit(call, scope, source, rules));
        // Awaited even when ready, so that all of this turn's requests are worked out before the first is written.
        response.play(
          await (needsSource(entry.planned) ? source.open(response) : { reply: plainReply(200, "") }),
        );
      });
    } catch (error) {
      response.failed(error);
    }
  }
}
