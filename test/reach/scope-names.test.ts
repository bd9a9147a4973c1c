import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cassetteFiles, scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";

const WAYS = {
  header: (name) => ({ "x-tokentape-scope": name }),
  baggage: (name) => ({ baggage: `user=1;p=2, tokentape-scope = ${name} ;ttl=1,region=eu` }),
  "bearer key": (name) => ({ authorization: `Bearer tokentape-scope-${name}` }),
  "x-api-key": (name) => ({ "x-api-key": `tokentape-scope-${name}` }),
  "AWS access key": (name) => ({
    authorization: `AWS4-HMAC-SHA256 Credential=tokentape-scope-${name}/20270101/us-east-1/bedrock/aws4_request`,
  }),
};

test("any name reaches its scope in each way, percent-encoded", async () => {
  const tape = await tapeFor();
  const names = fc.string({ unit: "grapheme", minLength: 1, maxLength: 12 });
  const reaches = async (name, way) => {
    await using scope = tape.scope({ name, folder: "any" }).reply("mine");
    const headers = way(encodeURIComponent(name));
    expect(await answerOf(chat(tape, ask("Hi"), { headers }))).toBe("mine");
    expect(scope.requests).toHaveLength(1);
  };
  await fc.assert(fc.asyncProperty(names, fc.constantFrom(...Object.values(WAYS)), reaches), {
    seed: 1,
    numRuns: 50,
  });
  expect(tape.requests).toEqual([]);
});

test.for(Object.entries(WAYS))("a name in the %s is not sent on, logged or stored", async ([, way]) => {
  const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end("{}"));
  const cassettes = scratchFolder();
  const env = { OPENAI_API_KEY: "sk-made-up-for-the-recorder" };
  const tape = await tapeFor({ cassettes, record: "openai", upstream: upstream.url, env });
  const scope = tape.scope({ name: "marker", folder: "own" });
  await (await chat(tape, ask("Hi"), { headers: way("marker") })).text();
  const logged = scope.requests[0].request;
  await tape.close();
  const [file] = cassetteFiles(cassettes);
  expect(file).toMatch(/^own\//);
  const seen = [upstream.requests[0].headers, logged, readFileSync(join(cassettes, file), "utf8")];
  expect(JSON.stringify(seen)).not.toMatch(/marker|tokentape-scope/);
});

test("the other members of baggage go on as they were", async () => {
  const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end("{}"));
  const tape = await tapeFor({ cassettes: scratchFolder(), record: "openai", upstream: upstream.url });
  const sent = ["a=1;p, tokentape-scope=x,b=%20", "tokentape-scope=x", "my-tokentape-scope=x"];
  for (const baggage of sent) await (await chat(tape, ask(baggage), { headers: { baggage } })).text();
  expect(upstream.requests.map(({ headers }) => headers.baggage)).toEqual([
    "a=1;p,b=%20",
    undefined,
    sent[2],
  ]);
});

test("a key in the query names a scope too", async () => {
  const tape = await tapeFor();
  const scope = tape.scope("marker").reply("mine");
  const url = `${tape.url}/openai/v1/chat/completions?key=tokentape-scope-marker`;
  expect(await answerOf(post(url, ask("Hi")))).toBe("mine");
  expect(JSON.stringify(scope.requests[0].request)).not.toContain("marker");
});

test("the URL comes first, then the header, the baggage and the key", async () => {
  const tape = await tapeFor();
  const [inUrl] = ["url", "header", "baggage", "key"].map((name) => tape.scope(name).reply(name));
  const key = WAYS["bearer key"]("key");
  const baggage = { ...key, ...WAYS.baggage("baggage") };
  const all = { ...baggage, ...WAYS.header("header") };
  const asked = [
    [inUrl, all],
    [tape, all],
    [tape, baggage],
    [tape, key],
  ];
  const answers = asked.map(([to, headers]) => answerOf(chat(to, ask("Hi"), { headers })));
  expect(await Promise.all(answers)).toEqual(["url", "header", "baggage", "key"]);
});

test("a closed scope is refused in the provider's own shape", async () => {
  const tape = await tapeFor();
  const scope = tape.scope();
  await scope.close();
  const response = await post(`${tape.url}/anthropic/v1/messages`, {}, { headers: WAYS.header(scope.name) });
  expect([response.status, (await response.json()).type]).toEqual([410, "error"]);
});
