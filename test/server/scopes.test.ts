import { inspect } from "node:util";
import express from "express";
import supertest from "supertest";
import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post, readerOf, tapeFor } from "../support/http.js";

function twoTakes(options = {}) {
  const cassettes = scratchFolder();
  writeFile(cassettes, "a.json", cassetteOf(ask("Taped"), "one", "two", "three"));
  return tapeFor({ cassettes, ...options });
}

test("200 concurrent tests never see each other's rules, takes, limits or logs", async () => {
  const tape = await twoTakes({
    rateLimit: { requests: 4 },
    rules: [{ when: "Shared", reply: "shared", times: 1 }],
  });
  const run = async (_, index) => {
    const scope = tape
      .scope()
      .reply("Mine", `own ${index}`)
      .fail({ type: "status", body: { error: { message: `fault ${index}` } } });
    const answers = [];
    for (const prompt of ["Taped", "Taped", "Mine", "Shared", "Taped"])
      answers.push(await answerOf(chat(scope, ask(prompt))));
    expect(answers).toEqual([
      `fault ${index}`,
      "one",
      `own ${index}`,
      "shared",
      expect.stringContaining("Rate limit"),
    ]);
    expect(scope.requests.map(({ status }) => status)).toEqual([500, 200, 200, 200, 429]);
  };
  await Promise.all(Array.from({ length: 200 }, run));
  expect(tape.requests).toEqual([]);
});

test("the same seed gives the same faults, whatever the order of arrival, and a retry gets a new draw", async () => {
  const prompts = Array.from({ length: 40 }, (_, index) => `Question ${index}`);
  const failing = async (seed, order, rounds = 1) => {
    const tape = await tapeFor({ seed, rules: [{ faults: ["status"], chance: 0.5 }] });
    let failed = order;
    for (let round = 0; round < rounds; round++) {
      const responses = await Promise.all(failed.map((prompt) => chat(tape, ask(prompt))));
      failed = failed.filter((_prompt, index) => !responses[index].ok);
    }
    return failed.toSorted();
  };
  const first = await failing(7, prompts);
  expect(first.length).toBeGreaterThan(8);
  expect(await failing(7, prompts.toReversed())).toEqual(first);
  expect(await failing(8, prompts)).not.toEqual(first);
  expect((await failing(7, prompts, 3)).length).toBeLessThan(first.length);
});

test("a take or a reply that a fault kept from the client goes to the retry; a harmless fault keeps none", async () => {
  const tape = await twoTakes({ rules: [{ when: "Ruled", reply: "once", times: 1 }] });
  await (await chat(tape.fail("truncate"), ask("Taped"))).text();
  expect(await answerOf(chat(tape.fail("split"), ask("Taped")))).toBe("one");
  expect(await answerOf(chat(tape, ask("Taped")))).toBe("two");
  await (await chat(tape.fail("status"), ask("Ruled"))).text();
  expect(await answerOf(chat(tape, ask("Ruled")))).toBe("once");
  expect(tape.requests.map(({ outcome }) => outcome)).toEqual([
    "faulted",
    "completed",
    "completed",
    "faulted",
    "completed",
  ]);
});

test("fail() calls queue up, one request each, and stay in their scope", async () => {
  const tape = (await tapeFor()).fail({ type: "status", status: 429 }).fail({ type: "status", status: 503 });
  const statuses = [];
  for (const server of [tape.scope(), tape, tape, tape])
    statuses.push((await chat(server, ask("Hi"))).status);
  expect(statuses).toEqual([200, 429, 503, 200]);
});

test("a test can await an abort, and read what had been sent", async () => {
  const tape = (await tapeFor())
    .reply({ chunks: ["abcd", "efgh", "ijkl"] })
    .fail({ type: "stall", after: 3 });
  const arriving = tape.nextRequest();
  const reader = readerOf(await chat(tape, ask("Hi", { stream: true })));
  await reader.until("efgh");
  const entry = await arriving;
  expect(entry.outcome).toBe("streaming");
  await reader.cancel();
  expect(await entry.ended).toMatchObject({
    outcome: "aborted",
    events: 3,
    tokens: 2,
    faults: [{ type: "stall" }],
  });
});

test("verify fails for a fault that was never reached, or never met", async () => {
  const tape = await tapeFor();
  const late = tape.scope().fail({ type: "error", after: 5000 });
  await (await chat(late, ask("Hi", { stream: true }))).text();
  expect(late.requests[0]).toMatchObject({ outcome: "completed", faults: [], unreached: [{ after: 5000 }] });
  expect(() => late.verify()).toThrow("never reached");
  expect(() => tape.scope().fail("reset").verify()).toThrow("No request met");
});

test("close returns with streams open, and a closed scope does not come back", async () => {
  const tape = await tapeFor({ faults: [{ type: "stall", after: 1 }] });
  const scope = tape.scope();
  const streams = await Promise.all([scope, tape].map((server) => chat(server, ask("Hi", { stream: true }))));
  await scope.close();
  await expect(streams[0].text()).rejects.toThrow("terminated");
  expect((await chat(scope, ask("Hi"))).status).toBe(410);
  await tape[Symbol.asyncDispose]();
  await expect(streams[1].text()).rejects.toThrow("terminated");
});

test("an idle scope is freed and answers 410, but not a held or a busy one", async () => {
  const clock = manualClock();
  const tape = await tapeFor({ clock, scopeIdleMs: 1000 });
  const [idle, busy, held] = [{ url: `${tape.url}/s/idle` }, { url: `${tape.url}/s/busy` }, tape.scope()];
  await answerOf(chat(idle, ask("Hi")));
  await chat(busy, ask("Hi", { stream: true }), { headers: { "x-tokentape-fault": "stall" } });
  clock.advance(1000);
  const statuses = await Promise.all(
    [idle, busy, held].map(async (scope) => (await chat(scope, ask("Hi"))).status),
  );
  expect(statuses).toEqual([410, 200, 200]);
  await post(`${idle.url}/_tokentape/reset`, "");
  expect((await chat(idle, ask("Hi"))).status).toBe(200);
});

test("scopes have a limit", async () => {
  const tape = await tapeFor();
  const scopes = Array.from({ length: 20_000 }, () => tape.scope());
  expect(await answerOf(chat({ url: `${tape.url}/s/more` }, ask("Hi")))).toContain("20000 scopes");
  await scopes[0].close();
  expect((await chat({ url: `${tape.url}/s/more` }, ask("Hi"))).status).toBe(200);
});

test("the log is bounded in entries and in bytes, keeps the newest, and prints no key", async () => {
  const tape = (await tapeFor()).reply("ok");
  for (let batch = 0; batch < 21; batch++) {
    await Promise.all(Array.from({ length: 50 }, () => answerOf(chat(tape, ask("Hi")))));
  }
  expect(tape.requests).toHaveLength(1000);
  const headers = { authorization: "Bearer made-up-key-77" };
  for (let count = 0; count < 8; count++)
    await answerOf(chat(tape, ask("x ".repeat(2_000_000)), { headers }));
  expect(tape.requests.length).toBeLessThan(8);
  expect(tape.requests.at(-1).id).toBe(1058);
  expect(inspect(tape.requests.at(-1), { depth: 9, showHidden: true })).not.toContain("made-up-key");
});

test("a request larger than the whole log is still in it", async () => {
  const tape = (await tapeFor()).reply("ok");
  await answerOf(chat(tape, ask("x ".repeat(10_000_000))));
  expect(tape.requests).toHaveLength(1);
});

test("it mounts in an Express app, behind a body parser, and works with supertest", async () => {
  const tape = (await tapeFor()).reply("mounted");
  const app = express().use(express.json()).use("/fake", tape.handler);
  app.get("/fake/mine", (_request, response) => response.send("the app's own"));
  for (const [target, prefix] of [
    [app, "/fake"],
    [tape.handler, ""],
  ]) {
    const { body } = await supertest(target)
      .post(`${prefix}/openai/v1/chat/completions`)
      .auth("test", { type: "bearer" })
      .send(ask("Hi"));
    expect(body.choices[0].message.content).toBe("mounted");
    await supertest(target)
      .post(`${prefix}/s/x/_tokentape/rules`)
      .send({ reply: { text: "x" } })
      .expect(201);
  }
  await supertest(app).get("/fake/mine").expect(200, "the app's own");
});

test("a rule's function that throws fails the request and the test, and not the server", async () => {
  const tape = (await tapeFor()).reply("Bad", () => Promise.reject(new Error("my bug")));
  expect(await answerOf(chat(tape, ask("Bad")))).toContain("my bug");
  expect((await chat(tape, ask("Good"))).status).toBe(200);
  expect(() => tape.verify()).toThrow("my bug");
});
