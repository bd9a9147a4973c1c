import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, rawRequest, tapeFor } from "../support/http.js";

const OVER_THE_LIMIT = Buffer.alloc(64 * 1024 * 1024 + 1, " ");

test.each([{}, { strict: true }])("malformed JSON is a 400 in the provider's shape (%o)", async (options) => {
  const tape = await tapeFor({ cassettes: scratchFolder(), strict: false, ...options });
  const openai = await chat(tape, '{"model": ');
  const anthropic = await post(`${tape.url}/anthropic/v1/messages`, "nope", {
    headers: { "content-type": "text/plain" },
  });
  expect([openai.status, anthropic.status]).toEqual([400, 400]);
  expect(await openai.json()).toMatchObject({
    error: { type: "invalid_request_error", message: expect.stringContaining("JSON") },
  });
  expect(await anthropic.json()).toMatchObject({ type: "error", error: { type: "invalid_request_error" } });
});

test.each([
  ["declared", OVER_THE_LIMIT, {}],
  ["chunked", OVER_THE_LIMIT, { "transfer-encoding": "chunked" }],
  ["compressed", gzipSync(OVER_THE_LIMIT), { "content-encoding": "gzip" }],
])("a %s body over 64 MB is a 413 in the provider's shape", async (_name, body, headers) => {
  const tape = await tapeFor();
  const options = { method: "POST", body, headers: { ...headers, connection: "keep-alive" } };
  const { status, text } = await rawRequest(`${tape.url}/anthropic/v1/messages`, options);
  expect([status, JSON.parse(text).error.type]).toEqual([413, "request_too_large"]);
});

test.each([
  ["nested more than 200 levels", `${"[".repeat(1e6)}${"]".repeat(1e6)}`],
  ["more than 1000000 values", `[${"[],".repeat(1e6)}1]`],
])("a body that is %s is refused", async (reason, body) => {
  expect(await answerOf(chat(await tapeFor(), body))).toContain(reason);
});

test("a compressed body is read, and a JSON prototype key is only data", async () => {
  const tape = (await tapeFor()).reply("fine");
  const body = `{"__proto__":{"stream":true},${JSON.stringify(ask("Hi")).slice(1)}`;
  expect(await answerOf(chat(tape, gzipSync(body), { headers: { "content-encoding": "gzip" } }))).toBe(
    "fine",
  );
});

test.each(["/", "/favicon.ico", "/nobody/v1/chat/completions", "/s/", "/s/%zz/x"])(
  "%s is a 404 that names the providers",
  async (path) => {
    const response = await fetch((await tapeFor()).url + path);
    expect(response.status).toBe(404);
    expect(await answerOf(response)).toContain("leiolai");
  },
);

test.each([
  [{ sped: 2 }, /sped: unknown key; the valid ones are .*speed/],
  [{ speed: 0 }, /speed: /],
  [{ speed: "fast" }, /speed: must be a number above 0, or "max"/],
  [{ rules: [{ when: { modle: "x" } }] }, /rules\[0\]: when\.modle: unknown key/],
  [{ rules: [{ faults: ["explode"] }] }, /rules\[0\]: faults\[0\].*one of .*truncate/],
  [{ redact: ["("] }, /redact\[0\]: Invalid regular expression/],
  [{ providers: { Bad: {} } }, /providers\.Bad: a provider's name is lower-case/],
  [{ record: "acme", cassettes: "x" }, /no host is known for "acme"/],
])("the options %o are refused where they are given", async (options, message) => {
  await expect(tapeFor(options)).rejects.toThrow(message);
});
