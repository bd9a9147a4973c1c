import type { Summary } from "../cassettes/store.js";
import { shellWord } from "../core/printable.js";
import { giveWay } from "../core/slices.js";
import { describeDifferences, findNearest, type Nearest } from "../matching/nearest.js";
import { upstreamOf } from "../providers/profile.js";
import type { Settings } from "../scopes/settings.js";
import type { Call } from "../sources/call.js";
import { sentRequestOf } from "./look-up.js";
import type { Services } from "./services.js";

const NAMES_SHOWN = 3;

export async function nearestTo(
  call: Call,
  { cassettes, redactor }: Services,
  settings?: Settings,
): Promise<Nearest | undefined> {
  if (!cassettes) return undefined;
  const matcher = cassettes.finder.matcherFor(settings?.match);
  const sent = sentRequestOf(call, matcher, cassettes);
  return findNearest(
    cassettes.store,
    { sent, matcher, folder: settings?.folder ?? "" },
    call.redactorFrom(redactor),
  );
}

function describeCall({ content }: Call): string {
  const { method, provider, path } = content.stored;
  return `${method} /${provider}${path.slice(0, 200)}`;
}

function someOf(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? `; and ${names.length - NAMES_SHOWN} more` : "";
  return names.slice(0, NAMES_SHOWN).join("; ") + more;
}

/** The way to record, for the way that this server was started. */
function howToRecord(
  { profile }: Call,
  { record, recordHint }: Settings,
  { cassettes, environment, recorder }: Services,
): string {
  if (!record && recorder) return "To record it, let this scope record: it has record: false.";
  if (recordHint) return recordHint.replaceAll("{provider}", profile.name);
  const upstream = upstreamOf(profile, environment) ? "" : " --upstream URL";
  const folder = cassettes ? ` --cassettes ${shellWord(cassettes.store.label())}` : "";
  return `To record it: tokentape record ${profile.name}${upstream}${folder}`;
}

function* describeNearest(
  nearest: Nearest | undefined,
  settings: Settings,
  services: Services,
): Generator<string> {
  const store = services.cassettes?.store;
  if (!store) return;
  if (settings.match?.by === "order") {
    yield `Takes play in order, and ${store.label(settings.folder)} has no more for this path.`;
    return;
  }
  if (!nearest) {
    yield `There are no cassettes in ${store.label()}.`;
    return;
  }
  if (settings.folder && !nearest.isOwn) yield `There are no cassettes in ${store.label(settings.folder)}.`;
  yield `The nearest is ${store.label(nearest.file)}, which differs in ${describeDifferences(nearest)}.`;
  if (nearest.suggestion) yield `It would match with ${nearest.suggestion}.`;
  if (nearest.nearer) yield `Outside this scope's folder, ${store.label(nearest.nearer)} is nearer.`;
}

/** Says what came nearest, how it differs, and what to do. Not yet redacted. */
export async function explainMiss(
  call: Call,
  settings: Settings,
  services: Services,
  isStrict: boolean,
): Promise<string> {
  const { profile } = call;
  const nearest = await nearestTo(call, services, settings);
  // On a long prompt, finding its secrets and trying a suggestion out each take tens of milliseconds.
  await giveWay();
  const sentences = [
    `tokentape has no cassette or rule for ${describeCall(call)}.`,
    ...describeNearest(nearest, settings, services),
  ];
  if (!isStrict) {
    const routes = Object.keys(profile.routes);
    sentences.push(
      routes.length > 0
        ? `For ${profile.name} it emulates ${routes.join(", ")}.`
        : `It emulates the providers ${[...services.profiles.keys()].join(", ")}.`,
      "A rule answers any path with reply: { http: { status, headers, body } }.",
    );
  }
  return [...sentences, howToRecord(call, settings, services)].join(" ");
}

export function explainUnreadable(call: Call, problems: readonly string[]): string {
  return `tokentape cannot answer ${describeCall(call)} while a cassette is unreadable. Mend or remove ${someOf(problems)}`;
}

export function explainDispute(call: Call, files: readonly Summary[], { cassettes }: Services): string {
  const names = someOf(files.map(({ path }) => cassettes?.store.label(path) ?? path));
  return `tokentape cannot tell which answer to give to ${describeCall(call)}, as several folders hold it with different ones: ${names}. Give the scope one of those folders, serve that folder alone, or move the file that is right to the top of the cassette folder.`;
}
