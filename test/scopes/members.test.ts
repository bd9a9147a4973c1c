import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { answerOf, ask, chat, post } from "../support/http.js";
import { failureOf, INTERFACES } from "./interfaces.js";

const asking = (tape, prompt = "Hi") => answerOf(chat(tape, ask(prompt)));

/** What each member of a scope must do, the same in this process and from another. */
const MEMBERS = {
  async name(tape) {
    expect((await tape.scope("mine")).name).toBe("mine");
  },
  async url(tape, server) {
    expect(tape.url).toBe(`${server.url}/s/${tape.name}`);
  },
  async env(tape) {
    expect(tape.env).toMatchObject({ TOKENTAPE_URL: tape.url, OPENAI_BASE_URL: tape.baseURL("openai") });
  },
  async baseURL(tape) {
    expect([tape.baseURL("leiolai"), tape.baseURL("leiolai", "messages")]).toEqual([
      `${tape.url}/leiolai/v1`,
      `${tape.url}/leiolai`,
    ]);
  },
  async requests(tape, server) {
    await Promise.all([asking(tape, "Mine"), asking(server, "Another's")]);
    expect((await tape.requests).map(({ prompt }) => prompt)).toEqual(["Mine"]);
  },
  async reply(tape) {
    await tape.reply(/^a/, "Matched.");
    await tape.reply("Any.");
    expect([await asking(tape, "apple"), await asking(tape, "pear")]).toEqual(["Matched.", "Any."]);
    expect(await failureOf(() => tape.reply({ provider: "opnai" }, "Never."))).toContain(
      'unknown provider "opnai"',
    );
  },
  async script(tape) {
    await tape.script("pear", ["Pear."]);
    await tape.script(["One.", "Two."]);
    expect([await asking(tape), await asking(tape, "pear"), await asking(tape)]).toEqual([
      "One.",
      "Pear.",
      "Two.",
    ]);
  },
  async fail(tape) {
    await tape.fail({ type: "status", message: "Not now." }, { prompt: "pear" });
    await tape.reply("Fine.");
    expect([await asking(tape), await asking(tape, "pear"), await asking(tape, "pear")]).toEqual([
      "Fine.",
      "Not now.",
      "Fine.",
    ]);
    expect(await failureOf(() => tape.fail("reset", { provider: "opnai" }))).toContain(
      'unknown provider "opnai"',
    );
  },
  async rule(tape) {
    await tape.rule({ reply: { http: { body: Buffer.from([0, 255]) } }, times: 1 });
    expect([...new Uint8Array(await (await chat(tape, ask("Hi"))).arrayBuffer())]).toEqual([0, 255]);
    expect(await asking(tape)).toEqual(expect.any(String));
  },
  async configure(tape) {
    await tape.configure({ strict: true });
    expect((await chat(await tape.scope(), ask("Hi"))).status).toBe(404);
    expect(await failureOf(() => tape.configure({ sped: 1 }))).toContain("sped: unknown key");
  },
  async intercept(tape) {
    await tape.reply("Intercepted.");
    tape.intercept();
    try {
      expect(await answerOf(post("https://llm.test/v1/chat/completions", ask("Hi")))).toBe("Intercepted.");
    } finally {
      await tape.close();
    }
  },
  async nextRequest(tape) {
    const [request] = await Promise.all([tape.nextRequest(), asking(tape, "Awaited")]);
    expect(await request.ended).toMatchObject({ prompt: "Awaited", outcome: "completed" });
  },
  async verify(tape) {
    expect(await failureOf(() => tape.verify())).toBeUndefined();
    await tape.script(["Unused."]);
    expect(await failureOf(() => tape.verify())).toContain("1 unused");
  },
  async sweep(tape) {
    await tape.reply("Whole.");
    const careless = async (scope) => (await chat(scope, ask("Hi"))).status;
    const { findings } = await tape.sweep(careless, { faults: [{ type: "status", status: 500 }] });
    expect(findings).toMatchObject([{ result: 500 }]);
  },
  async reset(tape) {
    await tape.reply("Before.");
    await asking(tape);
    await tape.reset();
    expect(await tape.requests).toEqual([]);
    expect(await asking(tape)).not.toBe("Before.");
  },
  async scope(tape) {
    await tape.script(["First.", "Second."]);
    const below = [await tape.scope(), await tape.scope({ name: "named" })];
    expect([await asking(below[0]), await asking(below[1]), below[1].name]).toEqual([
      "First.",
      "First.",
      "named",
    ]);
  },
  async close(tape) {
    await tape.fail("stall");
    const open = await chat(tape, ask("Hi", { stream: true }));
    await tape.close();
    await expect(open.text()).rejects.toThrow();
  },
};

describe.each(INTERFACES)("through $name", ({ open }) => {
  test.each(Object.keys(MEMBERS))("%s", async (member) => {
    const { server, tape } = await open({ providers: { openai: { hosts: ["llm.test"] } } });
    await MEMBERS[member](tape, server);
  });
});

test("every member of the interface is tried", () => {
  const [declaration] = /interface AnyScope.*?\n\}/s.exec(readFileSync("src/api/tape-scope.ts", "utf8"));
  const declared = Array.from(declaration.matchAll(/^ {2}(?:readonly )?(\w+)[:(<]/gm), ([, name]) => name);
  expect(Object.keys(MEMBERS).sort()).toEqual([...new Set(declared)].sort());
});
