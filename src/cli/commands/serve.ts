import { existsSync } from "node:fs";
import { CONTROL_PREFIX } from "../../ingress/route.js";
import { basePathOf } from "../../providers/index.js";
import { upstreamOf } from "../../providers/profile.js";
import { startServer, type TapeServer } from "../../server/server.js";
import { credentialOf, credentialVariables } from "../../sources/live/credentials.js";
import { summarise, withoutMisses } from "../../summary/summary.js";
import { messageOf, TapeError } from "../../support/errors.js";
import { plural } from "../../support/printable.js";
import { configFrom, type Flags } from "../flags.js";
import { optimiseLater } from "../optimiser.js";
import { logRequests } from "../request-lines.js";
import { STOP_SIGNALS } from "../signals.js";
import { say, tell, warn } from "../terminal.js";

function describeRecording({ services }: TapeServer, print: (line: string) => void): void {
  for (const [name, profile] of services.profiles) {
    if (!services.recorder?.records(name)) continue;
    const credential = credentialOf(profile, process.env);
    const key = credential
      ? `the key in ${credential.variable}`
      : `the client's own key (${credentialVariables(profile)} is not set)`;
    print(
      services.redactor.text(`  recording  ${name} from ${upstreamOf(profile, process.env)}, with ${key}`),
    );
  }
}

function describeServer({ url, services, trust }: TapeServer, print: (line: string) => void): void {
  const store = services.cassettes?.store;
  if (store) {
    const contents = existsSync(store.root) ? plural(store.size, "file") : "no such folder yet";
    print(`  cassettes  ${store.label()} (${contents})`);
  }
  print(`  inspector  ${url}/${CONTROL_PREFIX}/`);
  if (trust) print(`  proxy      ${url}, trusting ${trust.variables.SSL_CERT_FILE}`);
  const others: string[] = [];
  for (const profile of services.profiles.values()) {
    if (profile.withheldVariables && !services.recorder?.records(profile.name)) others.push(profile.name);
    else print(`  ${profile.name.padEnd(9)}  ${url}${basePathOf(profile)}`);
  }
  if (others.length > 0) print(`  others     ${url}/NAME, for ${others.join(", ")}`);
}

/** `serve`, and `record` when providers are named. */
export async function serve(flags: Flags, record: string[], command: string[] | undefined): Promise<void> {
  if (command?.length === 0) throw new TapeError("a command must follow --");
  // The handlers stay, so that a second signal cannot cut a write short.
  const stopped = new Promise<number>((resolve) => {
    for (const signal of STOP_SIGNALS) process.on(signal, () => resolve(0));
  });
  const config = await configFrom(flags);
  const upstream = record.length > 0 ? config.upstream : undefined;
  const server = await startServer({ ...config, upstream, record, environment: process.env, notify: warn });
  const { services } = server;
  // Standard output belongs to the command.
  const print = command ? tell : say;
  print(`tokentape is listening on ${server.url}`);
  describeRecording(server, print);
  if (!config.quiet && !command) describeServer(server, print);
  if (!config.quiet) logRequests(services, print);

  // A recorder times what it relays, so it is better off fast than thrifty.
  if (!services.recorder) optimiseLater(services);

  let status = 2;
  try {
    if (command) {
      const { runServed } = await import("../served-command.js");
      const run = await runServed(server, command, { quiet: config.quiet, flags });
      status = run.status || Math.min(run.misses + run.failures, 1);
    } else {
      status = await stopped;
    }
  } finally {
    await server.close().catch((error: unknown) => {
      warn(messageOf(error));
      status ||= 1;
    });
  }
  // Under a command, nothing is left.
  for (const line of summarise([withoutMisses(services.notes.take())])) tell(line);
  if (services.recorder && !config.quiet)
    print(`Stored ${plural(services.recorder.keeper.takesWritten, "take")}.`);
  process.exitCode = status;
}
