import type { Binder } from "../matching/binder.js";
import type { Matcher, Recorded } from "../matching/matcher.js";
import type { SentRequest } from "../matching/sent-request.js";
import type { Template } from "../matching/template.js";
import { mapStrings } from "../support/json.js";
import { stringsIn } from "../support/strings-in.js";
import { escaped } from "../surroundings/folders.js";

/** How much of a text, after the word that leads to a variable, may hold its value. */
const LONGEST_VALUE = 4096;
const MOST_PLACES = 20;

/** The values that a request has for the variables of a recording that it does not match. */
export class Variables {
  private readonly binder: Binder;

  constructor(
    private readonly recorded: Recorded,
    sent: SentRequest,
    private readonly matcher: Matcher,
  ) {
    this.binder = matcher.binderFor(recorded, sent);
  }

  /** Whether a text is the recorded one, but for its variables. */
  fits(recorded: string, sent: string): boolean {
    const template = this.templateOf(recorded);
    return template.variables.length > 0 && this.binder.bind(template, sent) === true;
  }

  /** Binds the variables of a text that has changed, each by the word before it. */
  bindWithin(recorded: string, sent: string): void {
    const { literals, variables } = this.templateOf(recorded);
    for (const [index, variable] of variables.entries()) {
      if (this.binder.bindings.has(variable.text) || sent.includes(variable.text)) continue;
      const lead = /\S*\s*$/.exec((literals[index] as string).slice(-40))?.[0] as string;
      const [end = "\n"] = literals[index + 1] as string;
      const template = { literals: [lead, ""], variables: [variable] };
      const bindsAt = (start: number): boolean => {
        const stretch = `${sent.slice(start, start + LONGEST_VALUE)}\n`;
        for (let at = stretch.indexOf(end, lead.length + 1), left = MOST_PLACES; at !== -1 && left-- > 0; ) {
          if (this.binder.bind(template, stretch.slice(0, at)) === true) return true;
          at = stretch.indexOf(end, at + 1);
        }
        return false;
      };
      for (let at = sent.indexOf(lead), left = MOST_PLACES; at !== -1 && left-- > 0 && !bindsAt(at); )
        at = sent.indexOf(lead, at + 1);
    }
  }

  /** A value of the request as it would have been sent where the recording was made. */
  asRecorded<Value>(value: Value): Value {
    const names = new Map(Array.from(this.binder.bindings.values(), (one) => [one.value, one.variable.text]));
    names.delete("");
    if (names.size === 0) return value;
    const longestFirst = [...names.keys()].sort((one, other) => other.length - one.length);
    const values = new RegExp(
      String.raw`(?:(?<!\w)|(?<=\\[nrt]))(?:${longestFirst.map(escaped).join("|")})(?!\w)`,
      "g",
    );
    const unchanged = new Set(stringsIn(this.recorded.request));
    const restore = (text: string): string =>
      unchanged.has(text) ? text : text.replace(values, (found) => names.get(found) as string);
    return mapStrings(value, restore) as Value;
  }

  private templateOf(text: string): Template {
    return this.matcher.templatesOf(this.recorded).of(text, "");
  }
}
