import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { freePort } from "../support/ports.js";
import { hasProgram, startRedis } from "../support/programs.js";

const PATIENCE = { timeout: 20_000 };
const STALL = { headers: { "x-tokentape-fault": '{"type":"stall","after":1}' } };

async function replicasOf(options) {
  const redis = await startRedis();
  const [one, two] = await Promise.all([1, 2].map(() => tapeFor({ redis: redis.url, ...options })));
  return { redis, one, two };
}

function clientOf({ url }) {
  const client = new Redis(url);
  onTestFinished(() => client.disconnect());
  return client;
}

async function statusOf(target, options = {}) {
  const response = await chat(target, ask("Hi"), options);
  await response.text();
  return response.status;
}

test("a server does not start without its Redis, and shows no password", async () => {
  const port = await freePort();
  await expect(tapeFor({ redis: `redis://:made-up@127.0.0.1:${port}` })).rejects.toThrow(
    new RegExp(`^Redis at 127.0.0.1:${port} is unavailable \\(connect ECONNREFUSED [\\d.:]+\\)$`),
  );
  for (const redis of ["http://:made-up@127.0.0.1", "127.0.0.1:6379", ""]) {
    await expect(tapeFor({ redis })).rejects.toThrow(
      /^startTape: redis: must be a URL such as redis:..127.0.0.1:6379$/,
    );
  }
});

describe.skipIf(!hasProgram("redis-server", "the tests of shared rate limits"))("through Redis", () => {
  test("a wrong password or database stops the start", async () => {
    const { url, port } = await startRedis();
    await expect(tapeFor({ redis: `redis://:wrong@127.0.0.1:${port}` })).rejects.toThrow("WRONGPASS");
    await expect(tapeFor({ redis: `redis://127.0.0.1:${port}` })).rejects.toThrow("NOAUTH");
    await expect(tapeFor({ redis: `${url}/99` })).rejects.toThrow("DB index is out of range");
  });

  test.each([{ requests: 3 }, { tokens: 400 }, { tokens: 1 }, { requests: 0 }, { concurrent: 0 }])(
    "%j answers as it does without Redis",
    async (rateLimit) => {
      const { one } = await replicasOf({ rateLimit });
      const trace = async (tape) => {
        const seen = [];
        for (let index = 0; index < 12; index++) {
          const response = await chat(tape, ask("Hi"));
          const headers = [...response.headers].filter(([name]) => /limit-(limit|rem)|should/.test(name));
          seen.push([response.status, headers, (await answerOf(response)).replace(/again in .*/, "")]);
        }
        return seen;
      };
      const shared = await trace(one);
      expect(shared).toEqual(await trace(await tapeFor({ rateLimit })));
      expect(shared.at(-1)[0]).toBe(429);
    },
  );

  test("a retry at the advised time passes on another replica, and Redis is left empty", async () => {
    const { redis, one, two } = await replicasOf({ rateLimit: { requests: 1, windowMs: 700.5 } });
    const responses = await Promise.all([one, two].map((tape) => chat(tape, ask("Hi"))));
    const { headers } = responses.find(({ status }) => status === 429);
    await new Promise((resolve) => setTimeout(resolve, Number(headers.get("retry-after-ms"))));
    expect(await statusOf(two)).toBe(200);
    const client = clientOf(redis);
    const lives = await Promise.all((await client.keys("*")).map((key) => client.pttl(key)));
    expect(lives.filter((ms) => ms === -1 || ms > 5000)).toEqual([]);
  });

  test("scopes and keys count apart, unseen by Redis, and a reset clears only its own scope", async () => {
    const { redis, one, two } = await replicasOf({ rateLimit: { requests: 1 } });
    const monitor = await clientOf(redis).monitor();
    onTestFinished(() => monitor.disconnect());
    let commands = "";
    monitor.on("monitor", (_time, words) => {
      commands += words.join(" ");
    });
    const scoped = ({ url }) => ({ url: `${url}/s/checkout` });
    const keyed = { headers: { authorization: "Bearer sk-made-up" } };
    const statuses = (tape) => Promise.all([statusOf(tape), statusOf(tape, keyed), statusOf(scoped(tape))]);

    expect(await statuses(one)).toEqual([200, 200, 200]);
    expect(await statuses(two)).toEqual([429, 429, 429]);
    await post(`${scoped(one).url}/_tokentape/reset`, {});
    expect(await statuses(two)).toEqual([429, 429, 200]);
    await fetch(`${scoped(two).url}/_tokentape/scope`, { method: "DELETE" });
    one.reset();
    expect(await statuses(one)).toEqual([200, 200, 200]);
    await one.close();
    expect(await statuses(await tapeFor({ redis: redis.url, rateLimit: { requests: 1 } }))).toEqual([
      429, 429, 429,
    ]);
    expect(commands).toContain("tokentape:");
    expect(commands).not.toMatch(/sk-made-up|checkout/);
  });

  test("requests that wait together get a rule each, and those left without one cost nothing", async () => {
    const rules = ["a", "b", "c"].map((reply) => ({ reply, times: 1 }));
    const { one } = await replicasOf({ rules, strict: true, rateLimit: { requests: 30, tokens: 9000 } });
    const responses = await Promise.all(Array.from({ length: 20 }, () => chat(one, ask("Hi"))));
    const answers = await Promise.all(responses.filter(({ ok }) => ok).map(answerOf));
    expect(answers.sort()).toEqual(["a", "b", "c"]);
    await post(`${one.url}/_tokentape/rules`, { reply: "d" });
    expect((await chat(one, ask("Hi"))).headers.get("x-ratelimit-remaining-requests")).toBe("26");
  });

  test("a refused request uses up no rule", async () => {
    const rules = ["a", "b"].map((reply) => ({ reply, times: 1 }));
    const { one } = await replicasOf({ rules, rateLimit: { requests: 1 } });
    expect([await statusOf(one), await statusOf(one)]).toEqual([200, 429]);
    expect(await answerOf(chat(one, ask("Hi"), { headers: { authorization: "Bearer other" } }))).toBe("b");
  });

  test("requests fail while Redis is down, and open responses keep their places when it is back", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const { redis, one, two } = await replicasOf({ quiet: false, rateLimit: { concurrent: 1 } });
    const open = await chat(one, ask("Hi", { stream: true }), STALL);
    await redis.stop();
    await vi.waitUntil(() => warn.mock.calls.length === 2, PATIENCE);
    const failed = await chat(two, ask("Hi"));
    expect(failed.status).toBe(500);
    expect(await answerOf(failed)).toContain(`Redis at 127.0.0.1:${redis.port} is unavailable`);
    expect((await post(`${two.url}/s/a/_tokentape/reset`, {})).status).toBe(500);

    await redis.start();
    await vi.waitUntil(() => warn.mock.calls.length === 4, PATIENCE);
    expect(await statusOf(two)).toBe(429);
    await open.body.cancel();
    await vi.waitUntil(async () => (await statusOf(two)) === 200, PATIENCE);
    expect(warn.mock.calls.join("\n")).toMatch(/unavailable.*is back/s);
    expect(warn.mock.calls.join("\n")).not.toContain("made-up");
  });

  test("a request that Redis does not answer in time fails, and costs nothing", async () => {
    const { redis, one } = await replicasOf({ rateLimit: { requests: 2 } });
    expect(await statusOf(one)).toBe(200);
    redis.signal("SIGSTOP");
    expect(await statusOf(one)).toBe(500);
    redis.signal("SIGCONT");
    await vi.waitUntil(async () => (await statusOf(one)) === 200, PATIENCE);
    expect(await statusOf(one)).toBe(429);
  }, 30_000);
});
