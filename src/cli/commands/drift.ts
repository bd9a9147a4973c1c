import { Readable } from "node:stream";
import * as z from "zod";
import { environmentPrefix } from "../../providers/index.js";
import { PLACEHOLDER_KEY, type Profile, upstreamOf } from "../../providers/profile.js";
import { profilesFor } from "../../server/assemble.js";
import { Connections } from "../../sources/live/connection.js";
import { credentialOf, credentialVariables } from "../../sources/live/credentials.js";
import { RedactionQueue } from "../../sources/live/redaction-queue.js";
import { TapeError } from "../../support/errors.js";
import { plural } from "../../support/printable.js";
import { validate } from "../../support/validate.js";
import { type Probe, type ProbeResult, probe, reasonToSkip } from "../../upkeep/drift/prober.js";
import { Renewer } from "../../upkeep/drift/renewer.js";
import { LaterTurns } from "../../upkeep/later-turns.js";

import { confirm } from "../confirm.js";
import { Progress } from "../progress.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface DriftFlags extends WorkspaceFlags {
  readonly update?: boolean;
  readonly yes?: boolean;
  readonly timeout: string;
}

type Result = ProbeResult & { readonly file: string };

/** Few enough for the lowest paid rate limits. */
const REQUESTS_AT_ONCE = 4;
const secondsSchema = z.coerce.number({ error: "must be a number of seconds" }).positive().max(86_400);

/** With the credentials to send. A host given by the flag may be a local one that wants none, or takes any. */
function environmentFor(called: readonly Profile[], flags: DriftFlags): NodeJS.ProcessEnv {
  const environment = { ...process.env };
  for (const profile of called) {
    if (!profile.requireKey || credentialOf(profile, process.env)) continue;
    if (!flags.upstream)
      throw new TapeError(`no key for ${profile.name}: set ${credentialVariables(profile)}`);
    environment[`${environmentPrefix(profile.name)}_API_KEY`] = PLACEHOLDER_KEY;
  }
  return environment;
}

interface Plan {
  readonly probes: Probe[];
  readonly unsent: Result[];
  /** Filled only under `--update`. */
  readonly laterTurns: LaterTurns;
}

function plan(called: readonly Profile[], flags: DriftFlags, workspace: Workspace): Plan {
  const probes: Probe[] = [];
  const unsent: Result[] = [];
  const laterTurns = new LaterTurns();
  const unseen = new Set(called);
  for (const { file, cassette, problem } of workspace.entries("reading")) {
    if (!cassette) unsent.push({ file, outcome: "unchecked", changes: [], reason: problem });
    for (const turn of cassette?.turns ?? []) {
      if (flags.update) laterTurns.add(turn.path, turn);
      const profile = called.find(({ name }) => name === turn.request.provider);
      if (!profile) continue;
      unseen.delete(profile);
      const one = { turn, cassette: turn.content(), profile };
      const reason = reasonToSkip(one);
      if (reason) unsent.push({ file: workspace.label(turn.path), outcome: "skipped", changes: [], reason });
      else probes.push(one);
    }
  }
  const [absent] = unseen;
  if (absent) throw new TapeError(`${workspace.label()} holds no readable cassette for ${absent.name}`);
  return { probes, unsent, laterTurns };
}

async function probeAll(
  { probes, laterTurns }: Plan,
  environment: NodeJS.ProcessEnv,
  flags: DriftFlags,
  workspace: Workspace,
): Promise<Result[]> {
  const writer = flags.update ? workspace.writer : undefined;
  const updater = writer && new Renewer(writer, laterTurns, (path) => workspace.label(path));
  const options = {
    connections: new Connections(environment),
    redaction: new RedactionQueue(workspace.redactor),
    environment,
    timeoutMs: Number(flags.timeout) * 1000,
    update: updater?.replace.bind(updater),
  };
  const progress = new Progress("asking", probes.length);
  const run = async (one: Probe): Promise<Result> => {
    const verdict = await probe(one, options);
    progress.step();
    return { file: workspace.label(one.turn.path), ...verdict };
  };
  try {
    await writer?.checkWritable();
    return await Readable.from(probes).map(run, { concurrency: REQUESTS_AT_ONCE }).toArray();
  } finally {
    progress.clear();
    await options.connections.close();
  }
}

/** A provider with a host for each region may have several. */
function hostsOf(probes: readonly Probe[], profile: Profile): string {
  const heads = probes.map(({ cassette }) => ({ target: cassette.request.path, headers: {} }));
  const hosts = new Set(heads.map((head) => upstreamOf(profile, process.env, head)));
  return [...hosts].join(", ") || String(upstreamOf(profile, process.env));
}

function* linesOf(results: readonly Result[]): Generator<string> {
  const wording = (outcome: ProbeResult["outcome"]): string =>
    outcome.replace("unchecked", "could not check");
  for (const { file, outcome, changes, reason } of results) {
    if (outcome === "same") continue;
    yield `${file}: ${wording(outcome)}${reason ? `${changes.length > 0 ? ", and not updated" : ""}: ${reason}` : ""}`;
    for (const { kind, message } of changes) yield `  ${kind}: ${message}`;
  }
  const counts = (["same", "changed", "updated", "unchecked", "skipped"] as const).flatMap((outcome) => {
    const { length } = results.filter((result) => result.outcome === outcome);
    return length > 0 ? [`${length} ${outcome}`] : [];
  });
  yield `${plural(results.length, "turn")}: ${counts.join(", ")}.`;
}

export function drift(names: string[], flags: DriftFlags): Promise<void> {
  validate(secondsSchema, flags.timeout, "--timeout");
  return Workspace.run(flags, async (workspace) => {
    workspace.requireFolder();
    const unique = [...new Set(names)];
    const profiles = profilesFor(workspace.config, unique);
    const called = unique.map((name) => profiles.get(name) as Profile);
    const environment = environmentFor(called, flags);
    const planned = plan(called, flags, workspace);
    const { probes, unsent } = planned;
    for (const profile of called) {
      const own = probes.filter((one) => one.profile === profile);
      workspace.say(
        `${plural(own.length, "request")} to send to ${profile.name} at ${hostsOf(own, profile)}`,
      );
    }
    if (probes.length > 0 && !flags.yes && !(await confirm("The provider may charge for them. Send?")))
      throw new TapeError("nothing was sent");
    const results = [...(await probeAll(planned, environment, flags, workspace)), ...unsent];
    workspace.report({ sent: probes.length, results }, () => linesOf(results));
    return results.every(({ outcome }) => outcome !== "changed" && outcome !== "unchecked");
  });
}
