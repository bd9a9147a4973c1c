import { describeDifferences, findNearest, type Nearest } from "../cassettes/nearest.js";
import { shellWord } from "../core/printable.js";
import type { Call } from "../sources/call.js";
import type { Services } from "./services.js";

const PROBLEMS_SHOWN = 3;

export async function nearestTo(call: Call, { cassettes, redactor }: Services): Promise<Nearest | undefined> {
  return cassettes && findNearest(cassettes.store, call.content.stored, call.redactorFrom(redactor));
}

function describeCall({ content }: Call): string {
  const { method, provider, path } = content.stored;
  return `${method} /${provider}${path.slice(0, 200)}`;
}

/** Says what came nearest, how it differs, and what to do. Not yet redacted. */
export async function explainMiss(call: Call, services: Services, isStrict: boolean): Promise<string> {
  const { profile } = call;
  const store = services.cassettes?.store;
  const nearest = await nearestTo(call, services);
  const sentences = [`tokentape has no cassette or rule for ${describeCall(call)}.`];
  if (nearest && store) {
    sentences.push(
      `The nearest is ${store.label(nearest.file)}, which differs in ${describeDifferences(nearest)}.`,
    );
  } else if (store) {
    sentences.push(`There are no cassettes in ${store.label()}.`);
  }
  const routes = Object.keys(profile.routes);
  if (!isStrict && routes.length > 0) sentences.push(`For ${profile.name} it emulates ${routes.join(", ")}.`);
  else if (!isStrict)
    sentences.push(`It emulates the providers ${[...services.profiles.keys()].join(", ")}.`);
  const upstream = profile.upstream ? "" : " --upstream URL";
  const folder = store ? ` --cassettes ${shellWord(store.label())}` : "";
  sentences.push(`To record it: tokentape record ${profile.name}${upstream}${folder}`);
  return sentences.join(" ");
}

export function explainUnreadable(call: Call, problems: readonly string[]): string {
  const more = problems.length > PROBLEMS_SHOWN ? `; and ${problems.length - PROBLEMS_SHOWN} more` : "";
  const listed = problems.slice(0, PROBLEMS_SHOWN).join("; ");
  return `tokentape cannot answer ${describeCall(call)} while a cassette is unreadable. Mend or remove ${listed}${more}`;
}
