import { Ajv2020 } from "ajv/dist/2020.js";
import supertest from "supertest";
import { expect, test } from "vitest";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";

async function controlled(options = {}) {
  const tape = await tapeFor(options);
  const scope = { url: `${tape.url}/s/one` };
  return { tape, scope, api: supertest(`${scope.url}/_tokentape`) };
}

test("rules are added, listed and removed, for one scope", async () => {
  const { tape, scope, api } = await controlled();
  const { body: first } = await api
    .post("/rules")
    .send({ when: { prompt: "a" }, reply: { text: "first" } })
    .expect(201);
  await api
    .post("/rules")
    .send([{ reply: { text: "second" } }])
    .expect(201);
  expect(await answerOf(chat(scope, ask("a")))).toBe("first");
  expect(await answerOf(chat(tape, ask("a")))).not.toBe("first");
  expect((await api.get("/rules")).body).toMatchObject([{ id: first.id, uses: 1 }, { uses: 0 }]);
  await api.delete(`/rules/${first.id}`).expect(204);
  expect(await answerOf(chat(scope, ask("a")))).toBe("second");
  await api.delete("/rules").expect(204);
  await api.get("/rules").expect(200, []);
});

test("a bad rule is refused with the valid choices, and none of its batch is added", async () => {
  const { api } = await controlled();
  const { body } = await api
    .post("/rules")
    .send([{}, { faults: [{ type: "explode" }] }])
    .expect(400);
  expect(body.error.message).toMatch(/rules\[1\].*one of .*stall/);
  expect((await api.post("/rules").type("json").send("{").expect(400)).body.error.message).toContain(
    "not valid JSON",
  );
  await api.get("/rules").expect(200, []);
});

test("settings change one scope, and reset takes all back but the server's own", async () => {
  const { tape, scope, api } = await controlled({ rules: [{ when: "config", reply: "from config" }] });
  expect((await api.patch("/settings").send({ strict: true }).expect(200)).body).toMatchObject({
    strict: true,
    speed: "max",
  });
  expect([(await chat(scope, ask("Hi"))).status, (await chat(tape, ask("Hi"))).status]).toEqual([404, 200]);
  await api.post("/reset").expect(204);
  await supertest(tape.url).post("/_tokentape/reset").expect(204);
  await api.get("/requests").expect(200, []);
  expect((await chat(scope, ask("Hi"))).status).toBe(200);
  expect(await answerOf(chat(scope, ask("config")))).toBe("from config");
});

test("a change to the server's settings reaches the scopes that exist", async () => {
  const { tape, scope, api } = await controlled();
  await api.get("/settings").expect(200);
  tape.configure({ providers: { openai: { anyModel: false } } });
  expect((await chat(scope, ask("Hi"))).status).toBe(404);
});

test("the log agrees with its OpenAPI description, and the metrics with the log", async () => {
  const { scope, api } = await controlled();
  const headers = { "x-tokentape-fault": '{"type":"truncate","after":3}' };
  await (await chat(scope, ask("Hi", { stream: true }), { headers })).text();
  const { body: log } = await api.get("/requests");
  expect(log).toMatchObject([
    {
      scope: "one",
      source: "generated",
      status: 200,
      events: 3,
      outcome: "faulted",
      faults: [{ type: "truncate" }],
    },
  ]);
  expect(log[0].request).toMatchObject({ body: ask("Hi"), headers: { authorization: "[REDACTED]" } });
  const { schemas } = (await api.get("/openapi.json")).body.components;
  expect(new Ajv2020({ strict: false }).validate(schemas.Request, log[0])).toBe(true);

  const { text } = await api.get("/metrics").expect("content-type", /text\/plain/);
  expect(text).toContain(
    'tokentape_requests_total{provider="openai",source="generated",status="200",outcome="faulted"} 1',
  );
  expect(text).toContain('tokentape_faults_total{type="truncate"} 1');
});

test("a scope can be closed, and its name used anew", async () => {
  const { api } = await controlled();
  await api.post("/rules").send({}).expect(201);
  await api.delete("/scope").expect(200, { ok: true, problems: [] });
  await api.get("/rules").expect(200, []);
});
