import { NO_CASSETTE } from "../cassettes/finder.js";
import { StaleCassette } from "../cassettes/store.js";
import type { Selection } from "../scopes/rulebook.js";
import type { Source } from "../sources/source.js";
import { lookUp } from "./look-up.js";
import type { Services } from "./services.js";
import { type Question, whoAnswers } from "./who-answers.js";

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
  for (;;) {
    const rules = scope.rules.select(call, scope.settings.seed);
    const lookup = rules.reply ? NO_CASSETTE : lookUp(call, scope, services);
    try {
      // Other requests may use the rules up during a wait, or start to record this one.
      if (lookup instanceof Promise) await lookup;
      else
        return use(
          whoAnswers({ call, scope, authorizeLive, onMiss, reply: rules.reply, lookup }, services),
          rules,
        );
    } catch (error) {
      if (!(error instanceof StaleCassette)) throw error;
    }
  }
}
