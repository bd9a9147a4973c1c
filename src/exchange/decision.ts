import type { Selection } from "../scopes/rulebook.js";
import type { Source } from "../sources/source.js";
import type { Services } from "./services.js";
import { lookUp, NO_CASSETTE, type Question, whoAnswers } from "./who-answers.js";

/**
 * Finds the rules that apply to a request, and its source. `use` is called in the same tick as they are chosen,
 * so that no other request can take them first.
 */
export async function decide<Result>(
  question: Omit<Question, "reply" | "lookup">,
  services: Services,
  use: (source: Source, rules: Selection) => Promise<Result>,
): Promise<Result> {
  const { call, scope } = question;
  let rules = scope.rules.select(call, scope.settings.seed);
  let lookup = rules.reply ? NO_CASSETTE : lookUp(call, scope, services);
  if (lookup instanceof Promise) {
    lookup = await lookup;
    // Other requests may have used the rules up meanwhile.
    rules = scope.rules.select(call, scope.settings.seed);
  }
  return use(whoAnswers({ ...question, reply: rules.reply, lookup }, services), rules);
}
