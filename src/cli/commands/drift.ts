import { Readable } from "node:stream";
import * as z from "zod";
import { CassetteWriter } from "../../cassettes/writer.js";
import { TapeError } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { validate } from "../../core/validate.js";
import { environmentPrefix } from "../../providers/index.js";
import type { Profile } from "../../providers/profile.js";
import { profilesFor } from "../../server/assemble.js";
import { Connections } from "../../sources/live/connection.js";
import { outboundFor } from "../../sources/live/target.js";
import { type Probe, probe, reasonToSkip, type Verdict } from "../../upkeep/drift/prober.js";
import { inboundFor } from "../../upkeep/drift/resendable.js";
import { confirm } from "../confirm.js";
import { Progress } from "../progress.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface DriftFlags extends WorkspaceFlags {
  readonly update?: boolean;
  readonly yes?: boolean;
  readonly timeout: string;
}

type Result = Verdict & { readonly file: string };

/** Few enough for the lowest paid rate limits. */
const REQUESTS_AT_ONCE = 4;
const secondsSchema = z.coerce.number({ error: "must be a number of seconds" }).positive().max(86_400);

/** The keys to send. A host given by the flag may be a local one that wants none, or takes any. */
function keysFor(called: readonly Profile[], flags: DriftFlags): NodeJS.ProcessEnv {
  const keys = called.map(({ name, requireKey }) => {
    const variable = `${environmentPrefix(name)}_API_KEY`;
    const key = process.env[variable]?.trim();
    if (!key && requireKey && !flags.upstream) throw new TapeError(`no key for ${name}: set ${variable}`);
    return [variable, key || (requireKey ? "tokentape-placeholder" : undefined)];
  });
  return Object.fromEntries(keys);
}

function plan(
  called: readonly Profile[],
  keys: NodeJS.ProcessEnv,
  workspace: Workspace,
): { probes: Probe[]; unsent: Result[] } {
  const probes: Probe[] = [];
  const unsent: Result[] = [];
  const unseen = new Set(called);
  for (const { path, file, cassette, problem } of workspace.entries("reading")) {
    if (!cassette) {
      unsent.push({ file, outcome: "unchecked", changes: [], reason: problem });
      continue;
    }
    const profile = called.find(({ name }) => name === cassette.request.provider);
    if (!profile) continue;
    unseen.delete(profile);
    const reason = reasonToSkip(cassette);
    if (reason) unsent.push({ file, outcome: "skipped", changes: [], reason });
    else
      probes.push({
        path,
        cassette,
        profile,
        outbound: outboundFor(profile, inboundFor(cassette.request), keys),
      });
  }
  const [absent] = unseen;
  if (absent) throw new TapeError(`${workspace.label()} holds no readable cassette for ${absent.name}`);
  return { probes, unsent };
}

async function probeAll(
  probes: readonly Probe[],
  flags: DriftFlags,
  workspace: Workspace,
): Promise<Result[]> {
  const options = {
    connections: new Connections(process.env),
    redactor: workspace.redactor,
    timeoutMs: Number(flags.timeout) * 1000,
    writer: flags.update ? new CassetteWriter(workspace.root) : undefined,
  };
  const progress = new Progress("asking", probes.length);
  const run = async (one: Probe): Promise<Result> => {
    const verdict = await probe(one, options);
    progress.step();
    return { file: workspace.label(one.path), ...verdict };
  };
  try {
    await options.writer?.checkWritable();
    return await Readable.from(probes).map(run, { concurrency: REQUESTS_AT_ONCE }).toArray();
  } finally {
    progress.clear();
    await options.connections.close();
  }
}

function* linesOf(results: readonly Result[]): Generator<string> {
  const wording = (outcome: Verdict["outcome"]): string => outcome.replace("unchecked", "could not check");
  for (const { file, outcome, changes, reason } of results) {
    if (outcome === "same") continue;
    yield `${file}: ${wording(outcome)}${reason ? `${changes.length > 0 ? ", and not updated" : ""}: ${reason}` : ""}`;
    for (const { kind, message } of changes) yield `  ${kind}: ${message}`;
  }
  const counts = (["same", "changed", "updated", "unchecked", "skipped"] as const).flatMap((outcome) => {
    const { length } = results.filter((result) => result.outcome === outcome);
    return length > 0 ? [`${length} ${outcome}`] : [];
  });
  yield `${plural(results.length, "cassette")}: ${counts.join(", ")}.`;
}

export function drift(names: string[], flags: DriftFlags): Promise<void> {
  validate(secondsSchema, flags.timeout, "--timeout");
  return Workspace.run(flags, async (workspace) => {
    workspace.requireFolder();
    const unique = [...new Set(names)];
    const profiles = profilesFor(workspace.config, unique);
    const called = unique.map((name) => profiles.get(name) as Profile);
    const { probes, unsent } = plan(called, keysFor(called, flags), workspace);
    for (const profile of called) {
      const { length } = probes.filter((one) => one.profile === profile);
      workspace.say(`${plural(length, "request")} to send to ${profile.name} at ${profile.upstream}`);
    }
    if (probes.length > 0 && !flags.yes && !(await confirm("The provider may charge for them. Send?")))
      throw new TapeError("nothing was sent");
    const results = [...(await probeAll(probes, flags, workspace)), ...unsent];
    workspace.report({ sent: probes.length, results }, () => linesOf(results));
    return results.every(({ outcome }) => outcome !== "changed" && outcome !== "unchecked");
  });
}
