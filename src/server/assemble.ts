import { CassetteStore } from "../cassettes/store.js";
import { nearMissReporter, usageReporter } from "../cassettes/usage.js";
import { systemClock } from "../core/clock.js";
import { ContentCache } from "../exchange/content-cache.js";
import type { Services } from "../exchange/services.js";
import { hostsOfAll } from "../ingress/fixed-hosts.js";
import { providerOf } from "../ingress/hosts.js";
import { RequestLog } from "../log/request-log.js";
import { Totals } from "../log/totals.js";
import { Finder } from "../matching/finder.js";
import { Matcher } from "../matching/matcher.js";
import { genericProfile } from "../providers/generic.js";
import { providerNameSchema } from "../providers/index.js";
import { upstreamOf } from "../providers/profile.js";
import { Registry } from "../providers/registry.js";
import { Redactor } from "../redaction/redactor.js";
import { Scopes } from "../scopes/scopes.js";
import { COMMON_SETTINGS, DEFAULT_SETTINGS, mergeSettings } from "../scopes/settings.js";
import { Replays } from "../sources/cassette/replays.js";
import type { Recorder } from "../sources/live/recorder.js";
import { OwnUrls } from "../sources/own-urls.js";
import { RunNotes } from "../summary/run-notes.js";
import { TapeError } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { validate } from "../support/validate.js";
import { surroundingsOf } from "../surroundings/surroundings.js";
import type { Config, ServerOptions } from "./options.js";

const DEFAULT_IDLE_MS = 30 * 60_000;

/** The profiles, with a host for each provider that is to be called. */
export function profilesFor(
  { providers, upstream }: Config,
  called: readonly string[],
  environment: NodeJS.ProcessEnv = process.env,
): Registry {
  const profiles = new Registry(providers);
  if (upstream && called.length > 1) {
    throw new TapeError(
      "--upstream serves one provider; for several, set providers.NAME.upstream in the config file",
    );
  }
  for (const name of called) {
    const profile =
      profiles.get(name) ?? genericProfile(validate(providerNameSchema, name, `provider "${name}"`));
    if (!upstream && !upstreamOf(profile, environment)) {
      const known = [...profiles.values()]
        .flatMap((other) => (upstreamOf(other, environment) ? [other.name] : []))
        .join(", ");
      throw new TapeError(`no host is known for "${name}": give --upstream URL, or name one of ${known}`);
    }
    profiles.set(name, { ...profile, upstream: upstream ?? profile.upstream });
  }
  return profiles;
}

function updateModeOf({ TOKENTAPE_UPDATE: given = "" }: NodeJS.ProcessEnv): "setup" | "wording" | undefined {
  if (/^(?:0|false|)$/i.test(given)) return undefined;
  if (/^(?:1|true)$/i.test(given)) return "setup";
  if (given === "wording") return given;
  throw new TapeError(`TOKENTAPE_UPDATE must be 1, wording or 0, and not "${given}"`);
}

/** Wires the parts of one server together. */
export async function assemble(options: ServerOptions): Promise<Services> {
  const { record = [], environment, clock = systemClock, rules } = options;
  const profiles = profilesFor(options, record, environment);
  if (record.length > 0 && !options.cassettes) throw new TapeError("recording needs a cassette folder");
  const update = updateModeOf(environment);
  if (update && record.length > 0)
    throw new TapeError("an update calls no provider, so it cannot go with recording");
  const redactor = Redactor.create(options.redact, environment);
  const notify = (message: string): void => options.notify(redactor.text(message));
  const log = new RequestLog(redactor);
  const given = Object.entries(options).filter(([name]) => name in COMMON_SETTINGS || name === "match");
  const settings = mergeSettings(DEFAULT_SETTINGS, Object.fromEntries(given));
  const matcher = new Matcher(settings.match);
  const hosts = lazy(() => hostsOfAll(profiles.values()));
  const ownUrls = new OwnUrls((url) => providerOf(hosts(), url));
  const store = options.cassettes ? new CassetteStore(options.cassettes, profiles, notify) : undefined;
  const recordedProviders = (): Iterable<string> => store?.providers() ?? [];
  const sharedWindows = options.redis
    ? new (await import("../scopes/redis/redis-windows.js")).RedisWindows(options.redis, notify)
    : undefined;
  const onlyReplayed = (mayRecord: boolean): CassetteStore | undefined =>
    update || (mayRecord && record.length > 0) ? undefined : store;
  const scopes = new Scopes(
    { settings, profiles, recordedProviders, onlyReplayed, rules, clock, log, sharedWindows },
    options.scopeIdleMs ?? DEFAULT_IDLE_MS,
  );
  const shared = {
    clock,
    environment,
    redactor,
    profiles,
    scopes,
    sharedWindows,
    log,
    totals: new Totals(),
    notes: new RunNotes(environment),
    contents: new ContentCache(matcher, ownUrls),
  };
  if (!store) return { ...shared, listeners: new Set(), cassettes: undefined, recorder: undefined };

  const startedAt = Date.now();
  const onUse = usageReporter(store.root, environment);
  let recorder: Recorder | undefined;
  if (record.length > 0) {
    const { overwrite = false } = options;
    const recording = await import("../sources/live/recorder.js");
    const context = { store, redactor, clock, environment, notify, onUse, ownUrls };
    recorder = new recording.Recorder({ providers: record, overwrite, ...context });
    await recorder.keeper.prepare().catch((error: unknown) => {
      store.close();
      throw error;
    });
  }
  const cassettes = {
    store,
    finder: new Finder(store, matcher),
    replays: new Replays({ store, ownUrls, clock, notify, onUse }),
    here: surroundingsOf(environment),
    startedAt,
    onNearMiss: nearMissReporter(store.root, environment),
  };
  const updater =
    update &&
    new (await import("../update/updater.js")).Updater({
      ...shared,
      cassettes,
      takesWording: update === "wording",
    });
  return { ...shared, listeners: new Set(), cassettes, recorder, updater };
}
