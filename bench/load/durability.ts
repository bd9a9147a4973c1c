import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readCassette } from "../../src/cassettes/reader.js";
import { hashOf } from "../../src/cassettes/request.js";
import { Random } from "../../src/core/random.js";
import { figure, row, table, verdict } from "../harness/report.js";
import { type Running, recorder, start, tokentape, withServer } from "../harness/servers.js";
import { newFolder, PATH, questionOf } from "../harness/workload.js";

const TURNS = 3;

function startRecorder(folder: string, upstream: Running): Promise<Running> {
  return start(recorder(folder, `${upstream.url}/openai`));
}

/** Each run of three requests is one conversation, so most files continue another. */
function turnOf(index: number): object {
  const first = index - (index % TURNS);
  const messages = Array.from({ length: index - first + 1 }, (_, turn) => ({
    role: "user",
    content: `${"Some history. ".repeat(100)}${questionOf(first + turn)}`,
  }));
  return { model: "gpt-4o", stream: true, messages };
}

/** Whether the response came whole. One that came from the provider, and not from a take, is added to `finished`. */
async function isFinished(
  { url, prefix }: Running,
  index: number,
  finished: number[] = [],
): Promise<boolean> {
  const headers = { "content-type": "application/json", authorization: "Bearer test" };
  try {
    const response = await fetch(url + prefix + PATH, {
      method: "POST",
      headers,
      body: JSON.stringify(turnOf(index)),
    });
    const isWhole = (await response.text()).includes("[DONE]");
    if (isWhole && response.headers.get("x-tokentape-source") === "live") finished.push(index);
    return isWhole;
  } catch {
    return false;
  }
}

/** Throws on a damaged file. `finished` has the number of each request whose client saw its response end. */
function audit(folder: string, finished: readonly number[]): { lost: number; leftovers: number } {
  const names = readdirSync(folder);
  const stored = new Map<string, number>();
  for (const name of names.filter((each) => each.endsWith(".json"))) {
    const { request, takes } = readCassette(join(folder, name));
    stored.set(hashOf(request.body), takes.length);
  }
  const lost = finished.filter((index) => {
    const left = stored.get(hashOf(turnOf(index))) ?? 0;
    stored.set(hashOf(turnOf(index)), left - 1);
    return left <= 0;
  });
  return { lost: lost.length, leftovers: names.filter((name) => !name.endsWith(".json")).length };
}

function report(name: string, folder: string, finished: readonly number[]): void {
  const { lost, leftovers } = audit(folder, finished);
  row(
    name,
    figure(finished.length),
    String(lost),
    String(leftovers),
    verdict("none", lost + leftovers === 0),
  );
}

async function killed(upstream: Running): Promise<void> {
  const folder = newFolder();
  const random = new Random("kill");
  const finished: number[] = [];
  let next = 0;
  for (let round = 0; round < 200; round++) {
    const server = await startRecorder(folder, upstream);
    // Each request is sent three times, so that some kills strike a file that holds takes already.
    const record = async (): Promise<void> => {
      for (let sent = 0; sent < 1000; sent++) {
        const index = Math.floor(next++ / 3);
        if (!(await isFinished(server, index, finished))) return;
      }
    };
    const before = finished.length;
    const clients = Promise.all([record(), record(), record(), record()]);
    for (let waited = 0; finished.length === before && waited < 10_000; waited++) await sleep(1);
    await sleep(random.integer(0, 80));
    await server.stop("SIGKILL");
    await clients;
    next += 3 - (next % 3);
  }
  assert.equal(await (await startRecorder(folder, upstream)).stop("SIGTERM"), 0);
  report("`kill -9` at 200 random moments, then one clean run", folder, finished);
}

async function shared(upstream: Running): Promise<void> {
  const folder = newFolder();
  const recorders = await Promise.all([1, 2, 3, 4].map(() => startRecorder(folder, upstream)));
  const finished: number[] = [];
  const record = async (server: Running): Promise<void> => {
    for (let sent = 0; sent < 100; sent++) {
      assert(await isFinished(server, sent % 10, finished));
    }
    assert.equal(await server.stop("SIGTERM"), 0);
  };
  await Promise.all(recorders.map(record));
  report("Four recorders, ten requests, one folder", folder, finished);
}

async function fullDisk(upstream: Running): Promise<void> {
  const folder = newFolder();
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=256k", "tmpfs", folder]).status !== 0) {
    row("A full disk", "skipped: it needs the right to mount a tmpfs", "", "", "");
    return;
  }
  try {
    const server = await startRecorder(folder, upstream);
    for (let index = 0; index < 10; index++) assert(await isFinished(server, index % 5));
    for (let index = 0; index < 40; index++) await isFinished(server, index % 8);
    assert.equal(await server.stop("SIGTERM"), 1);
    report("A disk that fills up (the run exits with 1)", folder, [0, 1, 2, 3, 4]);
  } finally {
    spawnSync("umount", [folder]);
  }
}

export async function durability(): Promise<void> {
  table(
    "Recording through faults: every file is read back",
    "Fault",
    "Finished takes",
    "Lost",
    "Locks and temporary files left",
    "Target",
  );
  await withServer(tokentape(newFolder()), async (upstream) => {
    for (const trial of [killed, shared, fullDisk]) await trial(upstream);
  });
}
