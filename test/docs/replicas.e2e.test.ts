import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { startCli } from "../support/cli.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post, rawRequest, readerOf, tapeFor } from "../support/http.js";
import { freePort } from "../support/ports.js";
import { hasProgram, startRedis } from "../support/programs.js";

const hasNginx = hasProgram("nginx", "the load balancer tests");
const hasRedis = hasProgram("redis-server", "the tests of replicas that share a limit");
const PATIENCE = { timeout: 20_000 };

async function startBalancer(replicas) {
  const address = `127.0.0.1:${await freePort()}`;
  const folder = scratchFolder();
  const config = readFileSync("deploy/nginx.conf", "utf8")
    .replaceAll("/tmp/", `${folder}/`)
    .replace("listen 8273", `listen ${address}`)
    .replace(/replica-(\d):8273/g, (_all, number) => new URL(replicas[number - 1].url).host);
  const file = writeFile(folder, "nginx.conf", config);
  const nginx = spawn("nginx", ["-p", folder, "-c", file, "-g", "daemon off; master_process off;"], {
    stdio: "ignore",
  });
  onTestFinished(() => void nginx.kill());
  await vi.waitFor(() => fetch(`http://${address}/_tokentape/health`), PATIENCE);
  return { url: `http://${address}` };
}

async function firstEventOverSocket({ url }) {
  const socket = new WebSocket(`${url}/openai/v1/responses`, { headers: { authorization: "Bearer test" } });
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "response.create", model: "gpt-test", input: "Hi" }));
  const [message] = await once(socket, "message");
  socket.close();
  return JSON.parse(message).type;
}

test.skipIf(!hasNginx || !hasRedis)(
  "three replicas behind nginx admit exactly the limit, and one that dies frees its places",
  async () => {
    const redis = await startRedis();
    const words = ["serve", "--config", "deploy/tokentape.config.yaml", "--redis", redis.url];
    const replicas = await Promise.all(
      [1, 2, 3].map(() => startCli([...words, "--speed", "max"], { cwd: process.cwd() })),
    );
    const balancer = await startBalancer(replicas);
    const limitTo = async (rateLimit) => {
      for (const { url } of replicas) {
        await post(`${url}/_tokentape/reset`, {});
        await post(`${url}/_tokentape/settings`, { rateLimit }, { method: "PATCH" });
      }
    };
    const stall = { headers: { "x-tokentape-fault": '{"type":"stall","after":1}' } };
    const burst = async (target, count, options = {}) => {
      const responses = await Promise.all(
        Array.from({ length: count }, () => chat(target, ask("Hi", { stream: true }), options)),
      );
      const admitted = responses.filter(({ status }) => status !== 429);
      expect(admitted.filter(({ ok }) => !ok)).toEqual([]);
      return admitted;
    };
    const remaining = (responses, kind) =>
      responses.map(({ headers }) => Number(headers.get(`x-ratelimit-remaining-${kind}`)));
    const hangUp = (responses) => Promise.all(responses.map(({ body }) => body.cancel()));

    expect(remaining(await burst(balancer, 1), "requests")).toEqual([599]);

    await limitTo({ requests: 50 });
    const counted = remaining(await burst(balancer, 150), "requests");
    expect(counted.sort((a, b) => a - b)).toEqual([...Array(50).keys()]);
    for (const { url } of replicas)
      expect(await (await fetch(`${url}/_tokentape/requests`)).text()).toContain("Rate limit reached");

    // Stalled streams are not yet charged for their output, so the sum is of inputs alone.
    await limitTo({ tokens: 10_000 });
    const cost = 10_000 - remaining(await burst(balancer, 1), "tokens")[0];
    await limitTo({ tokens: cost * 20 });
    const charged = await burst(balancer, 90, stall);
    expect(charged).toHaveLength(20);
    await hangUp(charged);

    await limitTo({ concurrent: 12 });
    const open = await burst(balancer, 90, stall);
    expect(open).toHaveLength(12);
    await hangUp(open);

    await limitTo({ concurrent: 1 });
    for (let index = 0; index < 150; index++) {
      const body = JSON.stringify(ask("One after another"));
      const headers = { authorization: "Bearer test", "content-type": "application/json" };
      const url = `${replicas[index % 3].url}/openai/v1/chat/completions`;
      expect((await rawRequest(url, { method: "POST", headers, body })).status).toBe(200);
    }

    await limitTo({ requests: 4 });
    const overSockets = await Promise.all(Array.from({ length: 12 }, () => firstEventOverSocket(balancer)));
    expect(overSockets.sort()).toEqual([...Array(8).fill("error"), ...Array(4).fill("response.created")]);

    await limitTo({ concurrent: 5 });
    const [doomed, living, other] = replicas;
    const held = [...(await burst(living, 2, stall)), ...(await burst(doomed, 9, stall))];
    expect(held).toHaveLength(5);
    await doomed.stop("SIGKILL");
    const freed = [];
    await vi.waitUntil(async () => freed.push(...(await burst(other, 3, stall))) >= 3, {
      ...PATIENCE,
      interval: 250,
    });
    // The two older places are still held, by a replica that lives.
    expect([...freed, ...(await burst(other, 3, stall))]).toHaveLength(3);
    await hangUp([...held.slice(0, 2), ...freed]);
    expect((await living.stop()).stderr).toBe("");
  },
  60_000,
);

test.skipIf(!hasNginx)(
  "the nginx config spreads load, keeps a scope together however it is named, and hides nothing",
  async () => {
    const cassettes = scratchFolder();
    const takes = ["URL", "header", "baggage", "bearer", "key"];
    writeFile(cassettes, "a.json", cassetteOf(ask("Taped"), ...takes));
    const replicas = await Promise.all([1, 2, 3].map(() => tapeFor({ cassettes, strict: false })));
    const balancer = await startBalancer(replicas);

    const answers = await Promise.all(
      Array.from({ length: 60 }, () => answerOf(chat(balancer, ask("Generated")))),
    );
    expect(new Set(answers).size).toBe(1);
    expect(replicas.map(({ requests }) => requests.length > 0)).toEqual([true, true, true]);
    for (let index = 0; index < 10; index++) {
      const name = `test-${index}`;
      const played = [await answerOf(chat({ url: `${balancer.url}/s/${name}` }, ask("Taped")))];
      for (const headers of [
        { "x-tokentape-scope": name, baggage: "tokentape-scope=other" },
        { baggage: `user=1, tokentape-scope=${name};ttl=1` },
        { authorization: `Bearer tokentape-scope-${name}` },
        { "x-api-key": `tokentape-scope-${name}` },
      ])
        played.push(await answerOf(chat(balancer, ask("Taped"), { headers })));
      expect(played).toEqual(takes);
    }

    const faulted = (fault) =>
      chat(balancer, ask("Hi", { stream: true }), { headers: { "x-tokentape-fault": fault } });
    const stalled = readerOf(await faulted('{"type":"stall","after":1}'));
    expect(await stalled.until("\n\n")).toContain("assistant");
    await stalled.cancel();
    await expect((await faulted("reset")).text()).rejects.toThrow("terminated");
    const rebound = await rawRequest(`${balancer.url}/_tokentape/requests`, {
      headers: { host: "evil.example" },
    });
    expect(rebound.status).toBe(403);
  },
);
