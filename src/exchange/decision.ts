import { StaleCassette } from "../cassettes/store.js";
import { giveWay } from "../core/slices.js";
import { NO_CASSETTE } from "../matching/finder.js";
import type { Selection } from "../scopes/rulebook.js";
import type { Source } from "../sources/source.js";
import { lookUp } from "./look-up.js";
import type { Services } from "./services.js";
import { type Question, whoAnswers } from "./who-answers.js";

const LONG_LOOKUP_MS = 15;

/**
 * Finds the rules that apply to a request, and its source. `use` is called in the same tick as they are chosen,
 * so that no other request can take them first.
 */
export async function decide<Result>(
  question: Omit<Question, "reply" | "lookup">,
  services: Services,
  use: (source: Source, rules: Selection) => Promise<Result>,
): Promise<Result> {
  const { call, scope, authorizeLive, onMiss } = question;
  for (let hasGivenWay = false; ; ) {
    const rules = scope.rules.select(call, scope.settings.seed);
    const startedAt = performance.now();
    const lookup = rules.reply ? NO_CASSETTE : lookUp(call, scope, services);
    try {
      // Other requests may use the rules up during a wait, or start to record this one.
      if (lookup instanceof Promise) await lookup;
      // Laying a long take out costs as much again as reading it did.
      else if (!hasGivenWay && performance.now() - startedAt > LONG_LOOKUP_MS) {
        hasGivenWay = true;
        await giveWay();
      } else
        return use(
          whoAnswers({ call, scope, authorizeLive, onMiss, reply: rules.reply, lookup }, services),
          rules,
        );
    } catch (error) {
      if (!(error instanceof StaleCassette)) throw error;
    }
  }
}
