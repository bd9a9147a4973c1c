// Sweeps real agents through a round of tool calls, on a script and then on cassettes, and prints each report.
// Usage: npm run agents:sweep [-- NAME…], with a name such as codex, ai-sdk or pydantic-ai/chat.
// It fails if a run is unjudged, or if the two sweeps of a client disagree.
import assert from "node:assert/strict";
import { join } from "node:path";
import { type SweepReport, startTape, type Tape } from "../../src/index.js";
import { CLIENTS, type Client } from "./clients.js";
import { scratch } from "./install.js";

const ANSWER = "It is sleeting in Oslo, so take a warm coat.";

function sweep(tape: Tape, client: Client): Promise<SweepReport> {
  return tape.sweep(
    (scope, signal) => {
      // A request that leaves the clean run gets this, so that no agent runs a generated call.
      scope.reply(
        () => scope.requests.some(({ faults }) => faults.length > 0),
        "That was not in the script.",
      );
      return client.run(scope.baseURL(client.provider), signal);
    },
    { concurrency: 4 },
  );
}

const findingsIn = (report: SweepReport): string[] =>
  report.findings.map(({ request, fault, outcome }) => `${request} ${JSON.stringify(fault)} ${outcome}`);

async function sweepBothWays(name: string, client: Client): Promise<void> {
  const { provider, answerTool } = client;
  const scripted = await startTape({ env: {} });
  const toolCalls = ["Oslo Norway", "Bergen Norway"].map(client.call);
  const answer = answerTool ? { toolCalls: [{ name: answerTool, arguments: { text: ANSWER } }] } : ANSWER;
  scripted.script([{ reasoning: "Two cities.", text: "I will look it up.", toolCalls }, answer]);
  const onScript = await sweep(scripted, client);
  console.log(`\n${name}, on a script: ${onScript}`);

  const cassettes = join(scratch, name);
  const upstream = scripted.baseURL(provider).replace(/\/v1$/, "");
  const recorder = await startTape({ env: {}, cassettes, record: provider, upstream });
  await client.run(recorder.baseURL(provider));
  await Promise.all([recorder.close(), scripted.close()]);
  const player = await startTape({ env: {}, cassettes });
  const onCassettes = await sweep(player, client);
  await player.close();

  const agrees = String(findingsIn(onScript)) === String(findingsIn(onCassettes));
  console.log(`\n${name}, on cassettes: ${agrees ? "the same findings" : onCassettes}`);
  if (!agrees || onScript.unjudged.length + onCassettes.unjudged.length > 0) process.exitCode = 1;
}

const wanted = process.argv.slice(2);
const chosen = Object.entries(CLIENTS).filter(
  ([name]) => wanted.length === 0 || wanted.some((start) => name.startsWith(start)),
);
assert.ok(chosen.length > 0, `the clients are ${Object.keys(CLIENTS).join(", ")}`);
for (const [name, client] of chosen) await sweepBothWays(name, client);
// Python is still waiting for work.
process.exit();
