import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket, WebSocketServer } from "ws";
import { readCassette } from "../../src/cassettes/reader.js";
import { hashOf } from "../../src/cassettes/request.js";
import type { TurnContent } from "../../src/cassettes/turn.js";
import { Random } from "../../src/support/random.js";
import { figure, row, table, verdict } from "../harness/report.js";
import { type Running, recorder, start, tokentape, withServer } from "../harness/servers.js";
import { newFolder, PATH, profiles, questionOf } from "../harness/workload.js";

const TURNS = 3;
const KILLS = 200;
const NORMAL_CLOSE = 1000;

function startRecorder(folder: string, upstream: Pick<Running, "url">): Promise<Running> {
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

/** Whether a session was closed in good order: an even one by the provider, and an odd one by the client. */
function isSessionFinished({ port, prefix }: Running, index: number, finished: number[]): Promise<boolean> {
  // Three sessions open at each URL, and so share a file.
  const url = `ws://127.0.0.1:${port}${prefix}/v1/realtime?model=m${Math.floor(index / 3)}`;
  const socket = new WebSocket(url, { headers: { authorization: "Bearer test" } });
  return new Promise((resolve) => {
    socket
      .on("open", () => socket.send(String(index)))
      .on("message", () => index % 2 === 1 && socket.close(NORMAL_CLOSE))
      .on("error", () => {})
      .on("close", (code) => {
        if (code === NORMAL_CLOSE) finished.push(index);
        resolve(code === NORMAL_CLOSE);
      });
  });
}

/** How to tell which of a trial's requests or sessions are stored. */
interface Keys {
  sent(index: number): string;
  /** One for each take. */
  stored(turn: TurnContent): unknown[];
}

const REQUEST_KEYS: Keys = {
  sent: (index) => hashOf(turnOf(index)),
  stored: ({ request, takes }) => takes.map(() => hashOf(request.body)),
};
const SESSION_KEYS: Keys = {
  sent: String,
  stored: ({ takes }) => takes.map(({ socket }) => socket?.close && socket.messages[0]?.[2]),
};

/** Throws on a damaged file. `finished` has the number of each request whose client saw its response end. */
function audit(folder: string, finished: readonly number[], keys: Keys): { lost: number; leftovers: number } {
  const names = readdirSync(folder);
  const stored = new Map<unknown, number>();
  for (const name of names.filter((each) => each.endsWith(".json"))) {
    for (const key of readCassette(join(folder, name), profiles).turns.flatMap((turn) =>
      keys.stored(turn.content()),
    ))
      stored.set(key, (stored.get(key) ?? 0) + 1);
  }
  const lost = finished.map(keys.sent).filter((key) => {
    const left = stored.get(key) ?? 0;
    stored.set(key, left - 1);
    return left <= 0;
  });
  return { lost: lost.length, leftovers: names.filter((name) => !name.endsWith(".json")).length };
}

function report(name: string, folder: string, finished: readonly number[], keys = REQUEST_KEYS): void {
  const { lost, leftovers } = audit(folder, finished, keys);
  row(
    name,
    figure(finished.length),
    String(lost),
    String(leftovers),
    verdict("none", lost + leftovers === 0),
  );
}

/** Kills one recorder after another while four clients `send` to it, and then lets one run to its end. */
async function killRepeatedly(
  upstream: Pick<Running, "url">,
  send: (server: Running, count: number, finished: number[]) => Promise<boolean>,
): Promise<{ folder: string; finished: number[] }> {
  const folder = newFolder();
  const random = new Random("kill");
  const finished: number[] = [];
  let next = 0;
  for (let round = 0; round < KILLS; round++) {
    const server = await startRecorder(folder, upstream);
    const record = async (): Promise<void> => {
      for (let sent = 0; sent < 1000; sent++) if (!(await send(server, next++, finished))) return;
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
  return { folder, finished };
}

async function killed(upstream: Running): Promise<void> {
  // Each request is sent three times, so that some kills strike a file that holds takes already.
  const { folder, finished } = await killRepeatedly(upstream, (server, count, done) =>
    isFinished(server, Math.floor(count / 3), done),
  );
  report(`\`kill -9\` at ${KILLS} random moments, then one clean run`, folder, finished);
}

async function killedInSessions(): Promise<void> {
  const provider = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", (socket) => {
    socket
      .on("error", () => {})
      .on("message", (index) => {
        socket.send("Some answer. ".repeat(100));
        if (Number(index) % 2 === 0) socket.close(NORMAL_CLOSE);
      });
  });
  try {
    await once(provider, "listening");
    const url = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`;
    const { folder, finished } = await killRepeatedly({ url }, isSessionFinished);
    report("The same, while WebSocket sessions are recorded", folder, finished, SESSION_KEYS);
  } finally {
    provider.close();
  }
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
    for (let index = 0; index < 300; index++) await isFinished(server, index % 8);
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
    for (const trial of [killed, killedInSessions, shared, fullDisk]) await trial(upstream);
  });
}
