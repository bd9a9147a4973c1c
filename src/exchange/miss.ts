import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import type { Unmatched } from "../changes/contrast.js";
import { type DescribedChange, describeChanges, listChanges } from "../changes/description.js";
import { gistOf } from "../changes/gist.js";
import type { MissCause } from "../changes/miss-cause.js";
import { findNearest, type NearestInStore, workingSuggestion } from "../changes/nearest.js";
import { upstreamOf } from "../providers/profile.js";
import type { Settings } from "../scopes/settings.js";
import type { Call } from "../sources/call.js";
import { type Cassettes, sentRequestOf } from "../sources/look-up.js";
import type { Explanation, SessionAccount } from "../sources/source.js";
import { shellWord } from "../support/printable.js";
import { yieldToRequests } from "../support/slices.js";
import type { Judgement } from "../update/carry.js";
import type { Services } from "./services.js";

const NAMES_SHOWN = 3;

function unmatchedOf(call: Call, settings: Settings | undefined, cassettes: Cassettes): Unmatched {
  const matcher = cassettes.finder.matcherFor(settings?.match);
  return {
    matcher,
    sent: sentRequestOf(call, matcher, cassettes),
    gist: gistOf(call.content.stored, call.operation),
  };
}

export async function nearestTo(
  call: Call,
  { cassettes }: Services,
  settings?: Settings,
): Promise<NearestInStore | undefined> {
  return (
    cassettes && findNearest(cassettes.store, unmatchedOf(call, settings, cassettes), settings?.folder ?? "")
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
  { cassettes, environment, recorder, notes }: Services,
): string {
  if (!record && recorder) return "To record it, let this scope record: it has record: false.";
  if (recordHint) return recordHint.replaceAll("{provider}", profile.name);
  const upstream = upstreamOf(profile, environment) ? "" : " --upstream URL";
  const folder = cassettes ? ` --cassettes ${shellWord(cassettes.store.label())}` : "";
  return `To record it: tokentape record ${profile.name}${upstream}${notes.again ? ` ${notes.again}` : folder}`;
}

function howToUpdate(
  judgement: Judgement | undefined,
  { updateHint, folder }: Settings,
  { notes }: Services,
): string | undefined {
  if (!judgement || judgement.remedy === "record") return undefined;
  const { remedy, contrast } = judgement;
  const [flag, value] = remedy === "wording" ? ["--wording ", "wording"] : ["", "1"];
  const how = notes.again
    ? `run tokentape update ${flag}${notes.again}`
    : `run it with TOKENTAPE_UPDATE=${value}`;
  const isAnothers = folder !== "" && ![folder, ""].includes(contrast.turn.folder);
  const plain = isAnothers ? "If the test was renamed, to" : "To";
  const condition = remedy === "wording" ? "If the new words ask the same, to" : plain;
  return `${condition} keep the recorded answer, with no key, ${updateHint?.[remedy] ?? how}`;
}

function* describeNearest(
  nearest: Omit<NearestInStore, "distance"> | undefined,
  changes: readonly DescribedChange[],
  settings: Settings,
  store: CassetteStore,
): Generator<string> {
  if (settings.match?.by === "order") {
    yield `Takes play in order, and ${store.label(settings.folder)} has no more for this path.`;
    return;
  }
  if (!nearest) {
    yield `There are no cassettes in ${store.label()}.`;
    return;
  }
  if (settings.folder && !nearest.isOwn) yield `There are no cassettes in ${store.label(settings.folder)}.`;
  const shown = nearest.isNear ? changes : changes.slice(0, 1);
  yield `The nearest is ${store.label(nearest.contrast.turn.path)}, but ${listChanges(shown) || "it differs"}.`;
  if (nearest.nearer) yield `Outside this scope's folder, ${store.label(nearest.nearer.path)} is nearer.`;
}

/** What an update has made, or would make, of a call. */
async function judgementOf(
  call: Call,
  settings: Settings,
  { updater, cassettes }: Services,
): Promise<Judgement | undefined> {
  if (updater) return updater.judgementOf(call);
  return cassettes && (await import("../update/advice.js")).wouldUpdate(call, settings, cassettes);
}

/** Says what came nearest, what has changed since, and what to do. */
export async function explainMiss(
  call: Call,
  settings: Settings,
  services: Services,
  isStrict: boolean,
): Promise<Explanation> {
  const { profile } = call;
  const store = services.cassettes?.store;
  const redactor = call.redactorFrom(services.redactor);
  const judgement = isStrict ? await judgementOf(call, settings, services) : undefined;
  const nearest = judgement
    ? { contrast: judgement.contrast, isNear: true, isOwn: store?.turnsIn(settings.folder).length !== 0 }
    : await nearestTo(call, services, settings);
  const { remedy = "record", refusal: reason } = judgement ?? {};
  const refusal = reason && redactor.text(reason);
  // On a long prompt, finding its secrets and trying a suggestion out each take tens of milliseconds.
  await yieldToRequests();
  const changes = nearest ? describeChanges(nearest.contrast.changes(), redactor) : [];
  const suggestion =
    nearest && store && workingSuggestion(nearest.contrast, store.turnsIn(nearest.contrast.turn.folder));
  const sentences = [
    `tokentape has no cassette or rule for ${describeCall(call)}.`,
    ...(store ? describeNearest(nearest, changes, settings, store) : []),
    ...(refusal ? [`An update cannot keep its answer: ${refusal}.`] : []),
    ...(suggestion ? [`If that value cannot change the answer, set ${suggestion}.`] : []),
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
  const meant = nearest?.isNear ? nearest.contrast.turn : undefined;
  const toUpdate = howToUpdate(judgement, settings, services);
  const toRecord = redactor.text(howToRecord(call, settings, services));
  const cause: MissCause = {
    id: crypto.randomUUID(),
    request: redactor.text(describeCall(call)),
    provider: profile.name,
    folder: settings.folder,
    nearest: meant?.path,
    changes: meant ? changes : [],
    remedy,
    refusal,
    toUpdate,
    toRecord,
    suggestion: suggestion && redactor.text(suggestion),
  };
  services.notes.missed(cause);
  return { message: [...sentences, ...(toUpdate ? [`${toUpdate}.`] : []), toRecord].join(" "), cause };
}

/** No update can mend a session, since its messages are not a request. */
export function explainSessionMiss(
  call: Call,
  settings: Settings,
  services: Services,
  { sentences, suggestion, ...found }: SessionAccount,
): Explanation {
  const redactor = call.redactorFrom(services.redactor);
  const toRecord = redactor.text(howToRecord(call, settings, services));
  const cause: MissCause = {
    id: crypto.randomUUID(),
    request: redactor.text(describeCall(call)),
    provider: call.profile.name,
    folder: settings.folder,
    ...found,
    remedy: "record",
    toRecord,
    suggestion: suggestion && redactor.text(suggestion),
  };
  services.notes.missed(cause);
  return { message: [...sentences, toRecord].join(" "), cause };
}

export function explainUnreadable(call: Call, problems: readonly string[]): Explanation {
  const message = `tokentape cannot answer ${describeCall(call)} while a cassette is unreadable. Mend or remove ${someOf(problems)}`;
  return { message };
}

export function explainDispute(call: Call, files: readonly Turn[], { cassettes }: Services): Explanation {
  const names = someOf(files.map(({ path }) => cassettes?.store.label(path) ?? path));
  const cannotTell = `tokentape cannot tell which answer to give to ${describeCall(call)}`;
  if (files.every(({ folder }) => folder === files[0]?.folder))
    return {
      message: `${cannotTell}, as these are equally near to it in what match.ignore leaves out: ${names}. Record it again.`,
    };
  const message = `${cannotTell}, as several folders hold it with different ones: ${names}. Give the scope one of those folders, serve that folder alone, or move the file that is right to the top of the cassette folder.`;
  return { message };
}
