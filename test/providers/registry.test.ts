import { expect, test } from "vitest";
import { connectTape, startTape } from "../../src/index.js";
import { cassetteFiles, cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, post, tapeFor } from "../support/http.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";

const providers = { acme: { extends: "openai", routes: { "/v1/generate": "chat" } } };

test.each(["/v1/chat/completions", "/v1/generate"])(
  "an error body under status 200 at %s is asked again while recording",
  async (path) => {
    const bodies = [{ error: { message: "out of credit" } }, { choices: [{ message: { content: "Hi" } }] }];
    const upstream = await startUpstream((response) => {
      response.writeHead(200, JSON_TYPE).end(JSON.stringify(bodies[upstream.requests.length - 1]));
    });
    const cassettes = scratchFolder();
    for (const body of bodies) {
      const tape = await tapeFor({ cassettes, providers, record: "acme", upstream: upstream.url });
      expect(await (await post(`${tape.url}/acme${path}`, ask("Hello"))).json()).toEqual(body);
      await tape.close();
    }
    expect(cassetteFiles(cassettes)).toEqual([expect.stringMatching(/acme\.hello\./)]);
  },
);

const UNKNOWN = /when\.provider: unknown provider "opnai"; there are .*openai/;

test.each([
  ["reply", (scope) => scope.reply({ provider: "opnai" }, "Hi")],
  ["script", (scope) => scope.script({ provider: "opnai" }, ["Hi"])],
  ["fail", (scope) => scope.fail("reset", { provider: "opnai" })],
  ["fail with nth", (scope) => scope.fail("reset", { provider: "opnai", nth: 2 })],
])("%s refuses a misspelt provider, locally and remotely", async (_name, use) => {
  const tape = await tapeFor();
  expect(() => use(tape)).toThrow(UNKNOWN);
  const remote = await connectTape(tape.url);
  await expect((async () => use(remote))()).rejects.toThrow(UNKNOWN);
  await remote.close();
});

test("config refuses a misspelt provider", async () => {
  await expect(startTape({ rules: [{ when: { provider: "opnai" }, reply: "Hi" }] })).rejects.toThrow(UNKNOWN);
});

test("a rule may name a provider that has only cassettes, or a profile in its scope", async () => {
  const cassettes = scratchFolder();
  const cassette = cassetteOf(ask("Hello"), "Hi");
  writeFile(cassettes, "one.json", { ...cassette, request: { ...cassette.request, provider: "search" } });
  const tape = await tapeFor({ cassettes, rules: [{ when: { provider: "search" }, reply: "Found" }] });
  const scope = tape.scope({ providers: { acme: { routes: { "/generate": "chat" } } } }).scope();
  scope.reply({ provider: "acme" }, "Made");
  expect(await (await post(`${scope.url}/acme/generate`, ask("Hello"))).text()).toContain("Made");
  expect(await (await post(`${scope.url}/search/v1/chat/completions`, ask("Hi"))).text()).toContain("Found");
});
